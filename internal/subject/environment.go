package subject

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	secretVariable   = "SURSA_WEBHOOK_SECRET"
	previousVariable = secretVariable + "_PREVIOUS"
	filledIn         = previousVariable + "|" + secretVariable + "|SURSA_API_URL|SURSA_API_KEY|PORT"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][\w.]*$`)
	reference    = regexp.MustCompile(`\$\{(?:` + filledIn + `)\}|\$(?:` + filledIn + `)\b`)
)

// environment makes the variables of the user's commands.
type environment struct {
	inherited map[string]string
	// set is --env, with its references still in it.
	set map[string]string
	// forReceiver and forTools hold the addresses of dependencies and outbound
	// services. The tools are the sources, the hooks and --reconcile.
	forReceiver, forTools map[string]string
}

func newEnvironment(inherited, set []string) (*environment, error) {
	e := &environment{inherited: map[string]string{}, set: map[string]string{}, forReceiver: map[string]string{}, forTools: map[string]string{}}
	for _, entry := range inherited {
		// Windows keeps each drive's folder under a name that starts with =.
		if at := strings.IndexByte(entry[min(1, len(entry)):], '=') + 1; at > 0 {
			e.inherited[entry[:at]] = entry[at+1:]
		}
	}
	delete(e.inherited, secretVariable)
	delete(e.inherited, previousVariable)
	for _, entry := range set {
		name, value, found := strings.Cut(entry, "=")
		if !found || !variableName.MatchString(name) {
			// The value is not quoted, since it may be a password.
			return nil, errors.New("--env takes NAME=VALUE, as in --env 'KB_SECRET=$SURSA_WEBHOOK_SECRET'")
		}
		e.set[name] = value
	}
	return e, nil
}

// variables returns what a command gets, but for the addresses.
func (e *environment) variables(secrets []string) map[string]string {
	ours := maps.Clone(e.inherited)
	for i, name := range []string{secretVariable, previousVariable} {
		if i < len(secrets) {
			ours[name] = secrets[i]
		}
	}
	named := func(ref string) string { return strings.Trim(ref, "${}") }
	all := maps.Clone(ours)
	for name, value := range e.set {
		all[name] = reference.ReplaceAllStringFunc(value, func(ref string) string { return ours[named(ref)] })
		// Another name for a variable that is unset is unset too.
		_, isSet := ours[named(value)]
		if value != "" && reference.FindString(value) == value && !isSet {
			delete(all, name)
		}
	}
	return all
}

func (e *environment) list(secrets []string, addresses map[string]string) []string {
	all := e.variables(secrets)
	maps.Copy(all, addresses)
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		entries = append(entries, name+"="+all[name])
	}
	return entries
}

func (e *environment) ofReceiver(secrets []string) []string { return e.list(secrets, e.forReceiver) }

func (e *environment) ofTools(secrets []string) []string { return e.list(secrets, e.forTools) }
