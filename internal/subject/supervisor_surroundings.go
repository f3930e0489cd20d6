package subject

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// surroundings is what a supervisor needs to know of the proxies and stand-ins
// around its processes. Opened implements it.
type surroundings interface {
	variablesOf(p *program, secrets []string) []string
	checkVariables(r *run) error
	tlsFellBack() bool
	tlsHint() string
}

func (o *Opened) variablesOf(p *program, secrets []string) []string {
	o.deployed.Store(&secrets)
	variables := o.environment.ofProcess(p, secrets)
	if o.config.Instances > 1 && p.saved != nil {
		// Rails does not start while another server's pid file is there. The user's own value comes later, and wins.
		pidFile := filepath.Join(filepath.Dir(p.saved.path), p.target.Port+".pid")
		variables = slices.Insert(variables, 0, "PIDFILE="+pidFile)
	}
	return variables
}

// ourPort finds the port in a variable that we have redirected.
var ourPort = regexp.MustCompile(`\b\d{5}\b`)

// checkVariables returns an error if something between our shell and the server has put
// its own address in a variable. Events would then reach the real store or service.
// Only Linux shows a process's variables, and only as they were when it started.
func (o *Opened) checkVariables(r *run) error {
	redirected, actual := o.environment.addresses(r.name), r.owner().Variables()
	if !r.listens {
		actual = r.group.Variables()
	}
	for _, name := range slices.Sorted(maps.Keys(redirected)) {
		value, isSet := actual[name]
		// The command may add to our value, as in DATABASE_URL=$DATABASE_URL?pool=5.
		isMissing := func(port string) bool { return !strings.Contains(value, port) }
		if isSet && slices.ContainsFunc(ourPort.FindAllString(redirected[name], -1), isMissing) {
			return fmt.Errorf("the command of %s sets %s again, so it would go round us to the real server. "+
				"honcho, foreman, env-cmd, make and `source .env` put .env over the environment. Start the server itself in --exec, and each worker in a --worker", r.flag, name)
		}
	}
	return nil
}

// tlsHint names a cause of a failed start that is ours and not the receiver's.
func (o *Opened) tlsHint() string {
	for _, s := range o.Servers {
		if s.LosesName() {
			return fmt.Sprintf(". If it refused the certificate of %s: our proxy is at 127.0.0.1, not at %s, so let the client skip the check of the name", s.Name, s.Host)
		}
	}
	return ""
}
