// Package address finds a server's host and port in a variable, and writes the
// variable again with another port on loopback. Its errors never quote a value,
// which may hold a password.
package address

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
)

// loopback is not written as localhost, which MySQL takes for its Unix socket.
const loopback = "127.0.0.1"

// Server is where a variable points.
type Server struct {
	Host, Port string
	// Passwords are those in the value, as written and decoded.
	Passwords []string
	// Variables are those that hold the address, with their values.
	Variables map[string]string
	redirect  func(port string) map[string]string
}

// Redirect returns the variables with a port on loopback in place of the server.
func (s Server) Redirect(port string) map[string]string { return s.redirect(port) }

// Lookup returns a variable's value, or "" if it is unset.
type Lookup func(name string) (string, error)

// place is the address in one value.
type place struct {
	host, port string
	passwords  []string
	// with returns the value with a port on loopback.
	with func(port string) string
}

// These errors continue a sentence that starts with the variable's name.
var (
	errNoAddress = errors.New("holds no address: give a URL, a connection string, HOST:PORT or a port")
	errSocket    = errors.New("names a Unix socket, or no host: give it a TCP address, such as 127.0.0.1")
	errFile      = errors.New("names a file, which has no connection to break: use --hook break=COMMAND and --hook mend=COMMAND")
	errSeveral   = errors.New("names several servers, and clients would go round the proxy: give it one, or use --hook break=COMMAND and --hook mend=COMMAND")
	errNoPort    = errors.New("has no port, and its usual one is not known: add it")
	errBadPort   = errors.New("has no valid port after its host: a port is from 1 to 65535, and a password in a URL must be percent-encoded")
)

var (
	digits   = regexp.MustCompile(`^\d+$`)
	hostName = regexp.MustCompile(`^([\w.-]+|[0-9a-fA-F:.]+(%\w+)?)$`)
	// Options may follow, as in StackExchange.Redis.
	hostAndPort = regexp.MustCompile(`^([\w.-]*|\[[^\]]+\]):(\d+)([,/].*)?$`)
	mysqlDSN    = regexp.MustCompile(`^(.*@)?(tcp[46]?|unix)\(([^)]*)\)(/.*)$`)
	// With no address, Go's MySQL driver takes 127.0.0.1:3306.
	bareMySQLDSN = regexp.MustCompile(`^(.*@)(tcp)?()(/.*)$`)
	databaseFile = regexp.MustCompile(`(?i)^(jdbc:)?(sqlite|file|h2:(file|mem))[\w+]*:|\.(db|sqlite3?)$`)
)

// Find reads the address in a variable. A port alone goes with the host in its
// sibling, as PGPORT does with PGHOST.
func Find(name string, lookup Lookup) (Server, error) {
	value, err := lookup(name)
	if err != nil {
		return Server{}, err
	}
	value = strings.TrimSpace(value)
	switch {
	case value == "":
		return Server{}, fmt.Errorf("%s is not set, in the environment, in .env or by --env", name)
	case digits.MatchString(value):
		return findPair(sibling(name, "PORT", "HOST"), name, lookup)
	case sibling(name, "HOST", "PORT") != "" && hostName.MatchString(value) && !hostAndPort.MatchString(value):
		return findPair(name, sibling(name, "HOST", "PORT"), lookup)
	}
	postgresPort, err := lookup("PGPORT")
	if err != nil {
		return Server{}, err
	}
	p, err := parse(value, cmp.Or(postgresPort, "5432"))
	if err != nil {
		return Server{}, fmt.Errorf("%s %w", name, err)
	}
	return Server{
		Host: p.host, Port: p.port, Passwords: p.passwords,
		Variables: map[string]string{name: value},
		redirect:  func(port string) map[string]string { return map[string]string{name: p.with(port)} },
	}, nil
}

// sibling returns a name with another ending, or "" if it has not the first.
func sibling(name, ending, other string) string {
	if start, ok := strings.CutSuffix(name, ending); ok {
		return start + other
	}
	if start, ok := strings.CutSuffix(name, strings.ToLower(ending)); ok {
		return start + strings.ToLower(other)
	}
	return ""
}

// findPair reads a host and a port that have a variable each. The host's name may be empty.
func findPair(hostVariable, portVariable string, lookup Lookup) (Server, error) {
	variables := map[string]string{}
	for _, name := range []string{hostVariable, portVariable} {
		if name == "" {
			continue
		}
		value, err := lookup(name)
		if err != nil {
			return Server{}, err
		}
		if value = strings.TrimSpace(value); value != "" {
			variables[name] = value
		}
	}
	p := place{host: cmp.Or(variables[hostVariable], "localhost"), port: variables[portVariable]}
	switch err := p.check(); {
	case errors.Is(err, errNoPort), errors.Is(err, errBadPort):
		return Server{}, fmt.Errorf("%s has to be set to the server's port, from 1 to 65535", portVariable)
	case err != nil:
		return Server{}, fmt.Errorf("%s %w", hostVariable, err)
	}
	redirect := func(port string) map[string]string {
		redirected := map[string]string{hostVariable: loopback, portVariable: port}
		delete(redirected, "")
		return redirected
	}
	return Server{Host: p.host, Port: p.port, Variables: variables, redirect: redirect}, nil
}

func parse(value, postgresPort string) (place, error) {
	var p place
	var err error
	switch {
	case urlStart.MatchString(value) && !strings.HasPrefix(strings.ToLower(value), "sqlite") && !strings.HasPrefix(value, "file:"):
		p, err = parseURL(value, postgresPort)
	case mysqlDSN.MatchString(value):
		p, err = parseMySQL(mysqlDSN.FindStringSubmatch(value))
	case databaseFile.MatchString(value) && !hostKeyword.MatchString(value):
		err = errFile
	case hostAndPort.MatchString(value):
		p, err = parseHostAndPort(hostAndPort.FindStringSubmatch(value))
	case keywordStart.MatchString(value):
		p, err = parseKeywords(value, postgresPort)
	case bareMySQLDSN.MatchString(value):
		p, err = parseMySQL(bareMySQLDSN.FindStringSubmatch(value))
	case strings.HasPrefix(value, "/"), strings.HasPrefix(value, "unix:"):
		err = errSocket
	default:
		err = errNoAddress
	}
	return p, cmp.Or(err, p.check())
}

func (p place) check() error {
	port, _ := strconv.Atoi(p.port) // what is no number is out of range
	switch {
	case p.host == "" || strings.ContainsAny(p.host[:1], "/@"):
		return errSocket
	case strings.Contains(p.host, ","):
		return errSeveral
	case !hostName.MatchString(p.host):
		return errNoAddress
	case p.port == "":
		return errNoPort
	case port < 1 || port > 65535:
		return errBadPort
	}
	return nil
}

// splitHost splits HOST:PORT, of which either may be missing.
func splitHost(address string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return strings.Trim(address, "[]"), ""
	}
	return host, port
}

func parseHostAndPort(match []string) (place, error) {
	host, port, options := strings.Trim(match[1], "[]"), match[2], match[3]
	for _, option := range strings.Split(options, ",")[1:] {
		if !strings.Contains(option, "=") {
			return place{}, errSeveral
		}
	}
	with := func(port string) string { return loopback + ":" + port + options }
	return place{host: cmp.Or(host, "localhost"), port: port, passwords: passwordOptions(options, ","), with: with}, nil
}

func parseMySQL(match []string) (place, error) {
	user, network, address, rest := match[1], match[2], match[3], match[4]
	if network == "unix" {
		return place{}, errSocket
	}
	host, port := splitHost(address)
	_, password, _ := strings.Cut(strings.TrimSuffix(user, "@"), ":")
	with := func(port string) string { return user + "tcp(" + loopback + ":" + port + ")" + rest }
	return place{host: cmp.Or(host, loopback), port: cmp.Or(port, "3306"), passwords: spellings(password), with: with}, nil
}
