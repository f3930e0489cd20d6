package detect

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// composeService is a service of a Compose file. Several of its keys have two forms.
type composeService struct {
	Image       string
	Ports       []any
	Environment any
}

var (
	storeImage = regexp.MustCompile(`(^|/)(postgres|postgresql|postgis|pgvector|mysql|mariadb|redis|valkey|mongo|rabbitmq|nats)(:|@|$)`)
	// composeReference has the name and the default of ${NAME:-default}.
	composeReference = regexp.MustCompile(`\$\{(\w+)(?::?-([^}]*))?\}`)
)

// readCompose notes the services that hold stores. The addresses that the app's
// own container is given become defaults, as they look from outside.
func (a *app) readCompose() {
	name := a.first("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
	if name == "" {
		return
	}
	source := composeReference.ReplaceAllStringFunc(a.read(name), func(written string) string {
		m := composeReference.FindStringSubmatch(written)
		return a.valueOf(setting{m[1], m[2]})
	})
	var compose struct{ Services map[string]composeService }
	if err := yaml.Unmarshal([]byte(source), &compose); err != nil {
		a.skip(name, "it is not a Compose file that we can read")
		return
	}
	for _, service := range slices.Sorted(maps.Keys(compose.Services)) {
		s := compose.Services[service]
		if storeImage.MatchString(s.Image) {
			a.Compose = append(a.Compose, service)
			if len(s.Ports) == 0 {
				a.Steps = append(a.Steps, "Publish the port of "+service+" in "+name+", since the app will run outside Compose.")
			}
		}
		for _, variable := range s.variables() {
			name, value, _ := strings.Cut(variable, "=")
			address, err := url.Parse(value)
			if err != nil || !storeValue.MatchString(value) {
				continue
			}
			if port := compose.Services[address.Hostname()].published(cmp.Or(address.Port(), usualPorts[schemeOf(address.Scheme)])); port != "" {
				address.Host = "localhost:" + port
				a.noteRead(setting{name, address.String()})
			}
		}
	}
}

// variables returns NAME=VALUE for each variable of the container.
func (s composeService) variables() []string {
	var entries []string
	switch environment := s.Environment.(type) {
	case []any:
		for _, entry := range environment {
			entries = append(entries, fmt.Sprint(entry))
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(environment)) {
			entries = append(entries, fmt.Sprint(name, "=", environment[name]))
		}
	}
	return entries
}

// published returns the host's port for one of the container's, or "".
func (s composeService) published(port string) string {
	for _, mapping := range s.Ports {
		if long, ok := mapping.(map[string]any); ok {
			mapping = fmt.Sprint(long["published"], ":", long["target"])
		}
		if outside := last(`(\d+):`+regexp.QuoteMeta(port)+`(/tcp)?$`, fmt.Sprint(mapping)); outside != "" {
			return outside
		}
	}
	return ""
}
