package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// key is a flag as the project file sees it. All of it is read from the flag's
// definition and help, so a new flag or command needs nothing here.
type key struct {
	name, help string
	// word stands for the value in the help, such as FILE or NAME=COMMAND.
	word             string
	isSwitch, isList bool
	// commas is set for a list whose items may also be joined by commas.
	commas bool
	// separator stands between the name and the value of an entry. It is empty
	// for a key that is no map.
	separator string
	// variable is the one that stands for the flag in the environment, if any.
	variable string
	// commands are those that have the flag.
	commands []string
}

var (
	entryWord      = regexp.MustCompile(`^'?[A-Z]+(=|: )`)
	variableInHelp = regexp.MustCompile(`\(\$(\w+)\)$`)
)

func keyOf(flag *pflag.Flag) key {
	k := key{name: flag.Name, isSwitch: flag.Value.Type() == "bool", commas: flag.Value.Type() == "stringSlice"}
	k.word, k.help = pflag.UnquoteUsage(flag)
	_, k.isList = flag.Value.(pflag.SliceValue)
	if match := entryWord.FindStringSubmatch(k.word); match != nil && k.isList {
		k.separator = match[1]
	}
	if match := variableInHelp.FindStringSubmatch(k.help); match != nil {
		k.variable = match[1]
	}
	return k
}

// projectKeys returns the flags of all the commands that read the project file.
func projectKeys(root *cobra.Command) []key {
	var keys []key
	for _, cmd := range root.Commands() {
		if cmd.Flags().Lookup(configFlag) == nil {
			continue
		}
		add := func(flag *pflag.Flag) {
			if flag.Name == configFlag || flag.Name == "help" {
				return
			}
			at := slices.IndexFunc(keys, func(k key) bool { return k.name == flag.Name })
			if at < 0 {
				at, keys = len(keys), append(keys, keyOf(flag))
			}
			keys[at].commands = append(keys[at].commands, cmd.Name())
		}
		cmd.InheritedFlags().VisitAll(add)
		cmd.LocalFlags().VisitAll(add)
	}
	return keys
}

func (k key) isCredential() bool { return k.word == "SECRET" || k.word == "KEY" }

// entryName returns the name in an entry of a map.
func (k key) entryName(entry string) string {
	name, _, _ := strings.Cut(entry, strings.TrimSpace(k.separator))
	if k.word == "NAME=VALUE" { // variables differ by their case, unlike hooks and headers
		return name
	}
	return strings.ToLower(strings.TrimSpace(name))
}

// command returns the shell command in a value, if it has one.
func (k key) command(value string) (command string, found bool) {
	switch k.word {
	case "COMMAND":
		return value, true
	case "NAME=COMMAND":
		_, command, found = strings.Cut(value, "=")
		return command, found
	case "SOURCE":
		return strings.CutPrefix(value, "cmd:")
	}
	return "", false
}

func (k key) isPath() bool { return k.word == "FILE" || k.word == "DIR" }
