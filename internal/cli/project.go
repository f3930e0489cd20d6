package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/scenarios"
)

const (
	configFlag  = "config"
	projectName = scenarios.ProjectFile
)

// project is the project file, once its settings lie under a command's flags.
// Its zero value stands for no file.
type project struct {
	path string
	// dir is where its paths start and its commands run. Empty means here.
	dir string
	// used holds the settings that took effect, by their flags' names.
	used map[string]setting
}

// offerProject lets every command that talks to a receiver read the project file.
func offerProject(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		if cmd.Flags().Lookup("to") != nil && cmd.Name() != "init" { // init makes the file
			cmd.Flags().String(configFlag, "", "take the flags that are not given from `FILE`, or with '' from none (default ./"+projectName+")")
			setKind(cmd.Flags(), pathKind, configFlag)
		}
	}
}

// findProject returns the path of the command's project file, or "".
func findProject(flags *pflag.FlagSet) string {
	flag := flags.Lookup(configFlag)
	switch {
	case flag == nil:
		return ""
	case flag.Changed:
		return flag.Value.String()
	}
	return projectHere()
}

// projectHere returns the name of the working folder's project file, or "".
func projectHere() string {
	for _, name := range scenarios.ProjectFiles() {
		if _, err := os.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
			return name
		}
	}
	return ""
}

// useProject gives the command's flags the values of the project file, where
// nothing else has given them one. A flag's Changed still means that it was typed.
func (a *app) useProject(cmd *cobra.Command) error {
	path := findProject(cmd.Flags())
	if path == "" {
		return nil
	}
	settings, err := readProject(path, projectKeys(cmd.Root()))
	if err != nil {
		return err
	}
	dir, _ := filepath.Split(path)
	a.project = project{path: path, dir: dir, used: map[string]setting{}}
	for _, s := range a.attached(cmd.Flags(), settings) {
		flag := cmd.Flags().Lookup(s.key.name)
		if flag == nil {
			continue
		}
		if s.key.variable != "" && !flag.Changed {
			value, _, err := a.variable(s.key.variable)
			if err != nil {
				return err
			}
			if value != "" {
				continue
			}
		}
		if err := a.project.put(flag, s); err != nil {
			return fmt.Errorf("%s:%d: %s: %w", path, s.line, s.key.name, err)
		}
	}
	return nil
}

// put lays one setting under its flag. What was typed replaces the file's value or
// list, but of a map only the entries of the same names.
func (p *project) put(flag *pflag.Flag, s setting) error {
	var typed []string
	if flag.Changed {
		typed = valuesOf(flag)
	}
	var values []string
	for _, value := range s.values {
		replaces := func(other string) bool { return s.key.entryName(other) == s.key.entryName(value) }
		switch {
		case flag.Changed && (s.key.separator == "" || slices.ContainsFunc(typed, replaces)):
		case s.key.isPath() && value != "":
			values = append(values, below(p.dir, value))
		default:
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return nil
	}
	s.values = values
	p.used[flag.Name] = s
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return list.Replace(slices.Concat(values, typed))
	}
	return flag.Value.Set(values[0])
}

// typedCommands returns the commands and sources that were typed, which start
// from the working folder wherever the project file is.
func (a *app) typedCommands() []string {
	var typed []string
	a.flags.Visit(func(flag *pflag.Flag) {
		for _, value := range valuesOf(flag) {
			command, isCommand := keyOf(flag).command(value)
			switch {
			case a.project.gave(flag.Name, value):
			case isCommand:
				typed = append(typed, command)
			case keyOf(flag).kind == sourceKind:
				typed = append(typed, value)
			}
		}
	})
	return typed
}

// below returns where a path leads from dir.
func below(dir, path string) string {
	if dir == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// gave reports whether a flag has this value from the file.
func (p *project) gave(flag, value string) bool {
	return slices.Contains(p.used[flag].values, value)
}

// patternsFor leaves out those of the file's patterns that are meant for other
// runs, since it names probes and scenarios in one list. A slip stays, to be refused.
func (p *project) patternsFor(all []*scenarios.Scenario, flag string, patterns []string) []string {
	var names []string
	for _, sc := range all {
		topic, _, _ := strings.Cut(sc.ID, "/")
		names = append(names, sc.ID, topic)
	}
	return slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool {
		matches := func(sc *scenarios.Scenario) bool { return sc.Matches(pattern) }
		isProbe := slices.ContainsFunc(scenarios.ProbeIDs(), func(id string) bool { return matches(&scenarios.Scenario{ID: id}) })
		return p.gave(flag, pattern) && !slices.ContainsFunc(all, matches) && (isProbe || !text.Slip(pattern, names))
	})
}

var flagInMessage = regexp.MustCompile(`--([a-z][a-z-]*)`)

// origins says where the flags that a message speaks of were set, since the user
// never typed them.
func (p *project) origins(message string) string {
	var notes []string
	for _, match := range flagInMessage.FindAllStringSubmatch(message, -1) {
		s, used := p.used[match[1]]
		note := fmt.Sprintf("\n%s is set at %s:%d", match[0], p.path, s.line)
		if used && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return strings.Join(notes, "")
}
