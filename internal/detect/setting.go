package detect

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
)

// setting is a value in an app's configuration: a variable with its default, or
// a value alone.
type setting struct{ variable, value string }

const literal = `(?:["']([^"'\n]*)["']|(\d+))`

var (
	// envRead has the name and the default in ENV.fetch("A") { 1 }, os.getenv("A", 1),
	// env("A", default=1), process.env.A ?? 1, the Go tags env:"A" envDefault:"1" and their like.
	envRead = regexp.MustCompile(`(?:(?:[Ee]nv|ENV|config)\w*(?:\.\w+)?[\[(:]\s*["']|\benv\.)([A-Z][A-Z\d_]+)\b["']?` +
		`(?:\s*(?:,\s*(?:default\s*=\s*)?|[\w-]*[Dd]efault:|[\])]*\s*(?:\|\||\?\?|or|\{)\s*)` + literal + `)?`)
	literalStart = regexp.MustCompile(`^\s*` + literal)
)

// settingOf reads the expression at the start of some code.
func settingOf(code string) setting {
	if m := literalStart.FindStringSubmatch(code); m != nil {
		return setting{value: m[1] + m[2]}
	}
	// The read may be inside a call, as in int(os.getenv("A")), but not after a comma.
	if at := envRead.FindStringIndex(code); at != nil && !strings.ContainsAny(code[:at[0]], ",\n") {
		m := envRead.FindStringSubmatch(code)
		return setting{m[1], m[2] + m[3]}
	}
	return setting{}
}

// valueOf returns what a setting comes to on this machine.
func (a *app) valueOf(s setting) string { return cmp.Or(a.dotenv.Lookup(s.variable).Value, s.value) }

// reference returns a setting as the URL of a dependency takes it.
func (s setting) reference() string {
	switch {
	case s.variable == "":
		return s.value
	case s.value == "":
		return "${" + s.variable + "}"
	}
	return "${" + s.variable + ":-" + s.value + "}"
}

// or gives a default to a setting that has none.
func (s setting) or(value string) setting { return setting{s.variable, cmp.Or(s.value, value)} }

// server is a store whose address and login are separate settings.
type server struct {
	scheme                               string
	user, password, host, port, database setting
}

var usualPorts = map[string]string{"postgres": "5432", "mysql": "3306", "redis": "6379", "amqp": "5672"}

// urlOf returns a server's URL for the dependency of that name, and claims its variables.
func (a *app) urlOf(name string, s server) string {
	a.claim(name, s.host.variable, s.port.variable)
	login := s.user.reference()
	if s.user.variable == "" {
		login = url.User(login).String()
	}
	if password := a.passwordOf(name, s.password); password != "" {
		login += ":" + password
	}
	if login != "" {
		login += "@"
	}
	if s.scheme == "postgres" && s.host == (setting{}) && s.password == (setting{}) {
		a.Steps = append(a.Steps, "A check reaches PostgreSQL over TCP, not its socket. If that takes a password, put PGPASSWORD in the environment.")
	}
	address := s.host.or("localhost").reference() + ":" + s.port.or(usualPorts[s.scheme]).reference()
	return s.scheme + "://" + login + address + "/" + s.database.reference()
}

// passwordOf returns a reference to a password. The project file is shared, so
// one that stands in the app's code goes into a variable: its own, if it has one.
func (a *app) passwordOf(dependency string, password setting) string {
	if password.value == "" || a.dotenv.Lookup(password.variable).Value != "" {
		return setting{variable: password.variable}.reference()
	}
	store := strings.TrimSuffix(strings.TrimSuffix(dependency, "_URL"), "PORT")
	name := cmp.Or(password.variable, "SURSA_"+strings.TrimSuffix(store, "_")+"_PASSWORD")
	a.Passwords[name] = password.value
	return setting{variable: name}.reference()
}

// withPassword cuts a URL, or Go's USER:PASSWORD@tcp(HOST), around its password.
var withPassword = regexp.MustCompile(`^((?:[\w+:]+://)?[^:/@]*:)([^/]+)(@.*)`)

// dependOn adds the store in a variable, which is at address while that is unset.
func (a *app) dependOn(name, address string) {
	a.claim(name)
	if path, isFile := sqlitePath(cmp.Or(a.dotenv.Lookup(name).Value, address)); isFile {
		a.dependOnFile(path)
		return
	}
	if a.dotenv.Lookup(name).Value != "" || address == "" {
		a.Dependencies.add(name)
		return
	}
	if m := withPassword.FindStringSubmatch(address); m != nil {
		password, err := url.PathUnescape(m[2])
		if err != nil {
			password = m[2]
		}
		address = m[1] + a.passwordOf(name, setting{value: password}) + m[3]
	}
	a.Dependencies.add(name + "=" + address)
}

func (a *app) dependOnFile(path string) {
	if path != "" && !strings.Contains(path, ":memory:") {
		a.Dependencies.add("sqlite:" + path)
	}
}

// sqliteURL has the path in sqlite:///app.db, as Python writes a relative one, and in sqlite3:db/app.db.
var sqliteURL = regexp.MustCompile(`^(?:jdbc:)?sqlite3?(?:\+\w+)?:(?:///?)?([^?]*)`)

func sqlitePath(address string) (path string, isFile bool) {
	m := sqliteURL.FindStringSubmatch(address)
	if m == nil {
		return "", false
	}
	return m[1], true
}

// mailBy adds the stand-in for a mail server, if the app lets us change its port.
// If not, advice says how it could.
func (a *app) mailBy(host, port setting, advice string) {
	a.claim(host.variable, port.variable)
	if port.variable == "" || host.variable == "" && !isLocal(host.value) {
		a.Real = append(a.Real, "the mail server at "+cmp.Or(a.valueOf(host), "localhost")+":"+cmp.Or(a.valueOf(port), "25")+" ("+advice+")")
		return
	}
	a.Outbound.add("smtp:" + port.variable)
	// A check takes a service whose variable is unset, and that gets no call, for a typing error.
	if a.dotenv.Lookup(port.variable).Value == "" {
		a.Env.add(port.variable + "=" + cmp.Or(port.value, "25"))
	}
	if host.variable != "" && host.variable != strings.TrimSuffix(port.variable, "PORT")+"HOST" {
		a.Env.add(host.variable + "=127.0.0.1")
	}
}

func isLocal(host string) bool {
	return host == "" || host == "localhost" || host == "::1" || strings.HasPrefix(host, "127.")
}
