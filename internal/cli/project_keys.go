package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// kind says what a flag's value is, where plain text does not say enough. A flag
// without one is a key of the project file all the same.
type kind string

const (
	pathKind       kind = "path"       // starts at the project file's folder
	commandKind    kind = "command"    // runs in that folder
	sourceKind     kind = "source"     // a path, a URL or cmd:COMMAND
	credentialKind kind = "credential" // is hidden, and refused in the project file
	// The project file takes these three as maps.
	variableKind kind = "variable" // NAME=VALUE
	hookKind     kind = "hook"     // NAME=COMMAND
	headerKind   kind = "header"   // NAME: VALUE
)

var separators = map[kind]string{variableKind: "=", hookKind: "=", headerKind: ": "}

// The names of our annotations of a flag.
const (
	kindAnnotation     = "sursa_kind"
	variableAnnotation = "sursa_variable"
)

// setKind gives a kind to flags that have been added.
func setKind(flags *pflag.FlagSet, k kind, names ...string) {
	for _, name := range names {
		annotate(flags, name, kindAnnotation, string(k))
	}
}

// setVariable names the variable that stands for a flag, also in its help.
func setVariable(flags *pflag.FlagSet, name, variable string) {
	annotate(flags, name, variableAnnotation, variable)
	flags.Lookup(name).Usage += " ($" + variable + ")"
}

func annotate(flags *pflag.FlagSet, name, annotation, value string) {
	if err := flags.SetAnnotation(name, annotation, []string{value}); err != nil {
		panic(err) // the flag was not added first
	}
}

// key is a flag as the project file sees it.
type key struct {
	name, help       string
	kind             kind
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

func keyOf(flag *pflag.Flag) key {
	k := key{
		name:     flag.Name,
		kind:     kind(cmp.Or(flag.Annotations[kindAnnotation]...)),
		variable: cmp.Or(flag.Annotations[variableAnnotation]...),
		isSwitch: flag.Value.Type() == "bool",
		commas:   flag.Value.Type() == "stringSlice",
	}
	k.separator = separators[k.kind]
	_, k.help = pflag.UnquoteUsage(flag)
	_, k.isList = flag.Value.(pflag.SliceValue)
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

func (k key) isCredential() bool { return k.kind == credentialKind }

// entryName returns the name in an entry of a map.
func (k key) entryName(entry string) string {
	name, _, _ := strings.Cut(entry, strings.TrimSpace(k.separator))
	if k.kind == variableKind { // variables differ by their case, unlike hooks and headers
		return name
	}
	return strings.ToLower(strings.TrimSpace(name))
}

// command returns the shell command in a value, if it has one.
func (k key) command(value string) (command string, found bool) {
	switch k.kind {
	case commandKind:
		return value, true
	case hookKind:
		_, command, found = strings.Cut(value, "=")
		return command, found
	case sourceKind:
		return strings.CutPrefix(value, "cmd:")
	default:
		return "", false
	}
}

func (k key) isPath() bool { return k.kind == pathKind }
