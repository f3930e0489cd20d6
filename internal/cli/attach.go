package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

const attachFlag = "attach"

// withoutVariable matches a dependency or a service that the receiver is not told of
// through its environment: a port that we listen on, or a file.
var withoutVariable = regexp.MustCompile(`^\s*(sqlite:|([^=]*:)?\d+\s*(=|$))`)

// attached returns the project file's settings without those that need exec, if
// --attach is given there or typed. It names the services that so lose their stand-ins.
func (a *app) attached(flags *pflag.FlagSet, settings []setting) []setting {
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
			if s.key.name == "outbound" {
				a.warnOfRealCalls(s.values)
			}
			s.values = slices.DeleteFunc(s.values, func(value string) bool { return !withoutVariable.MatchString(value) })
		}
		kept = append(kept, s)
	}
	return kept
}

func (a *app) warnOfRealCalls(services []string) {
	var names []string
	for _, service := range services {
		if !withoutVariable.MatchString(service) {
			name, _, _ := strings.Cut(service, "=") // a mock's URL may hold a login
			names = append(names, text.Safe(name))
		}
	}
	if names != nil {
		fmt.Fprintf(a.stderr, "--attach: there is no stand-in for %s, so the receiver's calls are real.\n", strings.Join(names, " or "))
	}
}

func (f *subjectFlags) checkAttach() error {
	if f.attach && f.exec != "" {
		return errors.New("--attach tests a receiver that is running, and --exec starts one: give only one of them")
	}
	return nil
}
