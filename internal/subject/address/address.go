// Package address finds a server and its login in a variable, and writes the
// variable again with a port on loopback. Its errors never quote a value, which
// may hold a password.
//
// The value goes back to a client in any language, so all but its host and port
// must stay as written. That is why URLs and keywords are cut up here, and not
// by a driver, which would also read our own environment and not the receiver's.
package address

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"strconv"
	"strings"
)

// loopback is not written as localhost, which MySQL takes for its Unix socket.
const loopback = "127.0.0.1"

// Kind is the protocol of a server, as far as its address tells.
type Kind string

// The kinds of server.
const (
	Other    Kind = ""
	Postgres Kind = "postgres"
	MySQL    Kind = "mysql"
	Redis    Kind = "redis"
)

// Server is where a variable points, and how its client logs in.
type Server struct {
	Kind                     Kind
	Host, Port               string
	User, Password, Database string
	TLS                      TLS
	// Remote is set by Locate for a server on another machine.
	Remote bool
	// Passwords are all that the value holds, as written and decoded.
	Passwords []string
	// Variables are those that hold the address, with their values.
	Variables map[string]string
	// PortOnly is set if the port has a variable of its own.
	PortOnly bool

	// onLoopback is set by Locate if Host is a name for 127.0.0.1.
	onLoopback bool
	// takesHostaddr is set for a value that libpq may read, which can dial one
	// address and check the certificate of another.
	takesHostaddr bool
	redirect      func(route) map[string]string
}

// route is what a client is told in place of its server.
type route struct {
	host, port string
	// hostaddr, if set, is dialled in place of the host.
	hostaddr string
}

// Address returns HOST:PORT.
func (s Server) Address() string { return net.JoinHostPort(s.Host, s.Port) }

// SameAs reports whether two servers that were located are one dependency: the same
// database and login at one address, of which one may give only the port.
func (s Server) SameAs(other Server) bool {
	sameHost := strings.EqualFold(s.Host, other.Host) || s.onLoopback && other.onLoopback
	sameLogin := s.Kind != Other && s.Kind == other.Kind && s.Database == other.Database && s.User == other.User
	return sameHost && s.Port == other.Port && (sameLogin || s.PortOnly != other.PortOnly || s.PortOnly && maps.Equal(s.Variables, other.Variables))
}

// Redirect returns the variables with a port on loopback in place of the server.
// The host keeps its name if a certificate may be checked and the name can lead to us.
func (s Server) Redirect(port string) map[string]string {
	r := route{host: loopback, port: port}
	switch name := cmp.Or(s.TLS.Name, s.Host); {
	case s.TLS.required() && s.onLoopback:
		r.host = name
	case s.TLS.Mode == verifyFull && s.takesHostaddr:
		r.host, r.hostaddr = name, loopback
	}
	return s.redirect(r)
}

// LosesName reports whether a client that checks the name in the server's
// certificate may fail behind the proxy.
func (s Server) LosesName() bool { return s.TLS.required() && !s.onLoopback }

// Lookup returns a variable's value, or "" if it is unset.
type Lookup func(name string) (string, error)

// variables reads through a Lookup, and keeps its first error for the end.
type variables struct {
	lookup Lookup
	err    error
}

// first returns the first of the variables that is set, and its value.
func (v *variables) first(names ...string) (name, value string) {
	for _, name := range names {
		if name == "" {
			continue
		}
		value, err := v.lookup(name)
		v.err = cmp.Or(v.err, err)
		if value = strings.TrimSpace(value); value != "" {
			return name, value
		}
	}
	return "", ""
}

func (v *variables) get(names ...string) string {
	_, value := v.first(names...)
	return value
}

// These errors continue a sentence that starts with the variable's name.
var (
	errNoAddress = errors.New("holds no address that we can read: give a URL, a connection string, HOST:PORT or a port")
	errSocket    = errors.New("names a Unix socket, or no host: give it a TCP address, such as 127.0.0.1")
	errFile      = errors.New("names a file, which has no connection to break: for SQLite, give --dependency sqlite:PATH")
	errSeveral   = errors.New("names several servers, or one that sends its clients on to others, so they would go round the proxy: give it one plain server, or use --hook break=COMMAND and --hook mend=COMMAND")
	errNoPort    = errors.New("has no port, and its usual one is not known: add it")
	errBadPort   = errors.New("has no valid port after its host: a port is from 1 to 65535, and a password in a URL must be percent-encoded")
)

var (
	digits   = regexp.MustCompile(`^\d+$`)
	hostName = regexp.MustCompile(`^([\w.-]+|[0-9a-fA-F:.]+(%\w+)?)$`)
	// A client of these asks the server where to connect next.
	sendsOn = regexp.MustCompile(`(?i)sentinel|kafka`)
)

// Find reads the address in a variable. A port alone goes with the host in its
// sibling, as PGPORT does with PGHOST, and the login may be in siblings too.
func Find(name string, lookup Lookup) (Server, error) { return FindOr(name, "", lookup) }

// FindOr is Find with a URL that gives the server if the variable is unset, or
// holds only a port or a host. The $VARIABLES in that URL are filled in.
func FindOr(name, url string, lookup Lookup) (Server, error) {
	v := &variables{lookup: lookup}
	s, err := v.find(name, url)
	if err = cmp.Or(v.err, err); err != nil {
		return Server{}, err
	}
	return s, nil
}

func (v *variables) find(name, url string) (Server, error) {
	value := v.get(name)
	if pair, ok := v.pairOf(name, value); ok {
		return v.findPair(pair, url)
	}
	if value == "" && url == "" {
		return Server{}, fmt.Errorf("%s is not set, in the environment, in .env or by --env: set it, or give %[1]s=URL", name)
	}
	var err error
	if value == "" {
		value, err = v.fillIn(url)
	}
	if err != nil {
		return Server{}, fmt.Errorf("%s %w", name, err)
	}
	p, err := v.read(name, value)
	if err != nil {
		return Server{}, fmt.Errorf("%s %w", name, err)
	}
	p.Variables = map[string]string{name: value}
	p.redirect = func(r route) map[string]string {
		redirected := map[string]string{name: p.with(r)}
		if p.hostaddrVariable {
			redirected["PGHOSTADDR"] = loopback
		}
		return redirected
	}
	return p.Server, nil
}

// read parses a value, and adds what its client would take from other variables.
func (v *variables) read(name, value string) (place, error) {
	p, err := parse(value)
	if err != nil {
		return p, err
	}
	if sendsOn.MatchString(name) {
		return p, errSeveral
	}
	v.addLogin(&p.Server, familyOf(name, "JDBC_URL", "URL", "URI", "DSN", "ADDRESS", "ADDR"))
	if p.Kind == Postgres && !p.takesHostaddr { // JDBC and Npgsql do not read PGPORT
		p.Port = cmp.Or(p.Port, "5432")
	}
	if p.Kind == Postgres {
		err = v.addLibpqDefaults(&p)
	}
	p.Port = cmp.Or(p.Port, p.usualPort)
	p.Kind = cmp.Or(p.Kind, p.guessKind(name))
	return p, cmp.Or(err, p.check(), p.checkRedirect())
}

// checkRedirect refuses a value so odd that it would not lead to us once we had changed it.
func (p place) checkRedirect() error {
	again, err := parse(p.with(route{host: loopback, port: "1"}))
	if err != nil || again.Host != loopback || again.Port != "1" {
		return errNoAddress
	}
	return nil
}

func (s Server) check() error {
	port, _ := strconv.Atoi(s.Port) // what is no number is out of range
	switch {
	case s.Host == "" || strings.ContainsAny(s.Host[:1], "/@"):
		return errSocket
	case strings.Contains(s.Host+s.Port, ","):
		return errSeveral
	case !hostName.MatchString(s.Host):
		return errNoAddress
	case s.Port == "":
		return errNoPort
	case port < 1 || port > 65535:
		return errBadPort
	}
	return nil
}
