package subject

import (
	"cmp"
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
	// redirects give a process the addresses of our proxies and stand-ins.
	redirects []func(process string) map[string]string
	// forTools holds the addresses for the sources, the hooks and --reconcile.
	forTools map[string]string
	rebuild  func(changed map[string]string) map[string]string
}

func newEnvironment(c Config) (*environment, error) {
	e := &environment{inherited: map[string]string{}, set: map[string]string{}, forTools: map[string]string{}, rebuild: c.Rebuild}
	for _, entry := range c.Environment {
		// Windows keeps each drive's folder under a name that starts with =.
		if at := strings.IndexByte(entry[min(1, len(entry)):], '=') + 1; at > 0 {
			e.inherited[entry[:at]] = entry[at+1:]
		}
	}
	delete(e.inherited, secretVariable)
	delete(e.inherited, previousVariable)
	for _, entry := range c.Set {
		name, value, found := strings.Cut(entry, "=")
		if !found || !variableName.MatchString(name) {
			// The value is not quoted, since it may be a password.
			return nil, errors.New("--env takes NAME=VALUE, as in --env 'KB_SECRET=$SURSA_WEBHOOK_SECRET'")
		}
		e.set[name] = value
	}
	return e, nil
}

// variables returns what a command gets, but for the addresses. The port, if it is
// not empty, is what $PORT stands for in place of that of --to.
func (e *environment) variables(secrets []string, port string) map[string]string {
	ours := maps.Clone(e.inherited)
	if port != "" {
		ours["PORT"] = port
	}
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

func (e *environment) list(all, addresses map[string]string) []string {
	if e.rebuild != nil {
		built := e.rebuild(addresses)
		maps.DeleteFunc(built, func(name, _ string) bool { _, isSet := e.set[name]; return isSet })
		maps.Copy(all, built)
	}
	maps.Copy(all, addresses)
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		entries = append(entries, name+"="+all[name])
	}
	return entries
}

// redirect adds variables that lead each of the receiver's processes to us.
func (e *environment) redirect(variables func(process string) map[string]string) {
	e.redirects = append(e.redirects, variables)
}

func (e *environment) addresses(process string) map[string]string {
	all := map[string]string{}
	for _, variables := range e.redirects {
		maps.Copy(all, variables(process))
	}
	return all
}

// ofProcess gives a process its own PORT. In a worker's --env, $PORT is still the
// receiver's, so that it can be told where that is.
func (e *environment) ofProcess(p *program, secrets []string) []string {
	var listensOn string
	if p.listens {
		listensOn = p.target.Port
	}
	all, addresses := e.variables(secrets, listensOn), e.addresses(p.name)
	if _, isSet := e.set["PORT"]; !isSet {
		addresses["PORT"] = p.target.Port
	}
	// Python holds back what it writes to a pipe, and a kill would lose that.
	all["PYTHONUNBUFFERED"] = cmp.Or(all["PYTHONUNBUFFERED"], "1")
	return e.list(all, addresses)
}

func (e *environment) ofTools(secrets []string) []string {
	return e.list(e.variables(secrets, ""), e.forTools)
}
