package cli

import (
	"errors"
	"regexp"
	"slices"

	"github.com/spf13/pflag"
)

const attachFlag = "attach"

// withoutVariable matches a dependency or a service that the receiver is not told of
// through its environment: a port that we listen on, or a file.
var withoutVariable = regexp.MustCompile(`^\s*(sqlite:|([^=]*:)?\d+\s*(=|$))`)

// attached returns the project file's settings without those that need exec, if
// --attach is given there or typed.
func attached(flags *pflag.FlagSet, settings []setting) []setting {
	flag := flags.Lookup(attachFlag)
	inFile := slices.ContainsFunc(settings, func(s setting) bool { return s.key.name == attachFlag && slices.Contains(s.values, "true") })
	if flag == nil || flag.Value.String() != "true" && (flag.Changed || !inFile) {
		return settings
	}
	var kept []setting
	for _, s := range settings {
		switch s.key.name {
		case "exec", "worker", "instances":
			continue
		case "dependency", "outbound", "allow-remote":
			s.values = slices.DeleteFunc(s.values, func(value string) bool { return !withoutVariable.MatchString(value) })
		}
		kept = append(kept, s)
	}
	return kept
}

func (f *subjectFlags) checkAttach() error {
	if f.attach && f.exec != "" {
		return errors.New("--attach tests a receiver that is running, and --exec starts one: give only one of them")
	}
	return nil
}
