package subject

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// ourPort finds the port in a variable that we have redirected.
var ourPort = regexp.MustCompile(`\b\d{5}\b`)

// checkVariables returns an error if something between our shell and the server has put
// its own address in a variable. Events would then reach the real store or service.
// Only Linux shows a process's variables, and only as they were when it started.
func (r *run) checkVariables(redirected map[string]string) error {
	actual := r.owner().Variables()
	for _, name := range slices.Sorted(maps.Keys(redirected)) {
		value, isSet := actual[name]
		// The command may add to our value, as in DATABASE_URL=$DATABASE_URL?pool=5.
		ports := ourPort.FindAllString(redirected[name], -1)
		if isSet && len(ports) > 0 && !slices.ContainsFunc(ports, func(port string) bool { return strings.Contains(value, port) }) {
			return fmt.Errorf("the %s has not got our %s, so it would go round us to the real server: the command of --exec sets that variable again. "+
				"honcho, foreman, env-cmd, make and `source .env` put .env over the environment. Start the server itself in --exec, and each worker in a --worker", r.name, name)
		}
	}
	return nil
}
