// Package dotenv reads an app's dotenv files as its own loader would.
//
// The files belong to the app, so a line in another dialect must not stop us, and
// a $ in a password must survive. godotenv and compose-go fail on both counts.
package dotenv

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

// MaxSize limits a file, and what the references of all files expand to.
const MaxSize = 1 << 20

// Layers returns those of a folder's files for development that exist. The first
// wins, as in Next.js, dotenv-rails and dotenv-flow.
func Layers(dir string) []string {
	var paths []string
	for _, name := range []string{".env.development.local", ".env.local", ".env.development", ".env"} {
		path := filepath.Join(dir, name)
		// A .env folder is a Python virtual environment.
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			paths = append(paths, path)
		}
	}
	return paths
}

// All returns a folder's dotenv files for any environment, without the examples.
func All(dir string) []string {
	entries, _ := os.ReadDir(cmp.Or(dir, ".")) // a folder that cannot be read has none
	var paths []string
	for _, entry := range entries {
		name := entry.Name()
		isDotenv := strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env")
		if !isDotenv || slices.Contains(Examples, name) {
			continue
		}
		// A pipe can be read only once, and may never end.
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// Examples are the files that show which variables an app has. No loader reads them.
var Examples = []string{".env.example", ".env.sample", ".env.template", ".env.dist"}

// Options say how files are read.
type Options struct {
	// Overrides lets the files win over the environment.
	Overrides bool
	// Literal names the variables in whose values a $ is no reference.
	Literal []string
}

// Variables are those of some files and of the environment.
type Variables struct {
	options Options
	// lines holds the assignments of each name. A later one wins.
	lines map[string][]*line
	names []string
	// changed holds values that win over all others in a reference.
	changed map[string]string
	// expanded counts the bytes that references have stood for.
	expanded int
}

// Variable is the value of a name.
type Variable struct {
	Value string
	// File is empty for a variable that is unset, or comes from the environment.
	File string
	// Err says why the value cannot be read, and never quotes it.
	Err error
}

// line is one assignment.
type line struct {
	Variable
	name, written string
	// layer and order rise from the weakest file's first line to the strongest file's last.
	layer, order int
	isRead       bool
}

// Read reads files, of which the first wins.
func Read(options Options, paths ...string) (*Variables, error) {
	v := &Variables{options: options, lines: map[string][]*line{}}
	var all []*line
	for i, path := range slices.Backward(paths) {
		source, err := text.ReadFile(path, MaxSize)
		if err != nil {
			return nil, err
		}
		for _, a := range Assignments(string(source)) {
			l := &line{Variable: Variable{File: path}, name: a.Name, written: a.Written, layer: -i, order: len(all)}
			if v.lines[a.Name] == nil {
				v.names = append(v.names, a.Name)
			}
			v.lines[a.Name] = append(v.lines[a.Name], l)
			all = append(all, l)
		}
	}
	for _, l := range all {
		v.read(l)
	}
	return v, nil
}

// Names returns the names that the files assign, in their order.
func (v *Variables) Names() []string { return v.names }

// Lookup returns a variable. An empty value in the environment or in the files
// does not hide a value in the other.
func (v *Variables) Lookup(name string) Variable {
	lines := v.lines[name]
	if len(lines) == 0 {
		return Variable{Value: os.Getenv(name)}
	}
	return v.winner(lines[len(lines)-1])
}

func (v *Variables) winner(l *line) Variable {
	exported := os.Getenv(l.name)
	if exported == "" || v.options.Overrides && (l.Value != "" || l.Err != nil) {
		return l.Variable
	}
	return Variable{Value: exported}
}

// Environ returns NAME=VALUE for each variable that gets its value from a file.
func (v *Variables) Environ() []string {
	var entries []string
	for _, name := range v.names {
		if found := v.Lookup(name); found.File != "" && found.Err == nil {
			entries = append(entries, name+"="+found.Value)
		}
	}
	return entries
}

// BuiltFrom returns the variables whose values refer to changed ones, as they then are.
func (v *Variables) BuiltFrom(changed map[string]string) map[string]string {
	again := &Variables{options: v.options, lines: map[string][]*line{}, changed: changed}
	for name, lines := range v.lines {
		for _, l := range lines {
			unread := *l
			unread.isRead = false
			again.lines[name] = append(again.lines[name], &unread)
		}
	}
	built := map[string]string{}
	for name, lines := range again.lines {
		again.read(lines[len(lines)-1])
		if _, isChanged := changed[name]; !isChanged && again.Lookup(name).Value != v.Lookup(name).Value {
			built[name] = again.Lookup(name).Value
		}
	}
	return built
}

// Everything returns NAME=VALUE for each line, also one that is overridden. It
// has each value as written too, which another loader may have left that way.
func (v *Variables) Everything() []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(v.lines)) {
		for _, l := range v.lines[name] {
			entries = append(entries, name+"="+l.Value, name+"="+unquoted(l.written))
		}
	}
	return slices.Compact(entries)
}

func (v *Variables) read(l *line) {
	if !l.isRead {
		l.isRead = true // a line that refers back to this one finds it empty
		l.Value, l.Err = v.parseValue(l)
	}
}

// referred returns what a reference in a line stands for: the value in a stronger
// file, or else the latest before that line.
func (v *Variables) referred(from *line, name string) (found Variable, isSet bool) {
	if value, isChanged := v.changed[name]; isChanged {
		return Variable{Value: value}, true
	}
	lines := v.lines[name]
	end := len(lines)
	if end > 0 && (name == from.name || lines[end-1].layer <= from.layer) {
		end, _ = slices.BinarySearchFunc(lines, from.order, func(l *line, order int) int { return l.order - order })
	}
	if end == 0 {
		found.Value, isSet = os.LookupEnv(name)
		return found, isSet
	}
	v.read(lines[end-1])
	return v.winner(lines[end-1]), true
}

// expand replaces the escapes and the references in the value of a line.
func (v *Variables) expand(l *line, value string, escapes map[string]string) (string, error) {
	var failed error
	value = escapeOrReference.ReplaceAllStringFunc(value, func(written string) string {
		parts := escapeOrReference.FindStringSubmatch(written)
		escaped, braced, fallback, bare := parts[1], parts[2], parts[3], parts[4]
		if escaped != "" || slices.Contains(v.options.Literal, l.name) {
			return cmp.Or(escapes[escaped], written)
		}
		other, isSet := v.referred(l, cmp.Or(braced, bare))
		v.expanded += len(other.Value)
		switch {
		case other.Err != nil:
			failed = other.Err
		case other.Value != "" && v.expanded > MaxSize:
			failed = fmt.Errorf("%s: its references expand to over the limit of %d MiB", l.File, MaxSize>>20)
		case fallback != "" && !isSet, strings.HasPrefix(fallback, ":") && other.Value == "":
			_, text, _ := strings.Cut(fallback, "-")
			return text
		case !isSet && bare != "":
			return written // likely part of a password
		case !isSet:
			failed = fmt.Errorf("%s: %s refers to ${%s}, which neither an earlier line nor the environment sets", l.File, l.name, braced)
		default:
			return other.Value
		}
		return ""
	})
	if failed != nil {
		return "", failed
	}
	return value, nil
}
