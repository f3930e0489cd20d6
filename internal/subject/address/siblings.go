package address

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// family makes the names of variables that start alike, as DB_HOST and DB_PORT do.
// It is nil for a variable that has no siblings.
type family func(endings ...string) []string

// familyOf returns the family of a name with one of the endings.
func familyOf(name string, endings ...string) family {
	for _, ending := range endings {
		for _, inCase := range []func(string) string{strings.ToUpper, strings.ToLower} {
			start, found := strings.CutSuffix(name, inCase(ending))
			if !found || start == "" {
				continue
			}
			return func(endings ...string) (names []string) {
				for _, ending := range endings {
					names = append(names, start+inCase(ending))
				}
				return names
			}
		}
	}
	return nil
}

var (
	hostEndings = []string{"HOST", "HOSTNAME", "SERVER"}
	// portName leaves out a word such as TRANSPORT.
	portName = regexp.MustCompile(`(?i)(_|pg|db|mysql|redis)port$`)
)

// pair names a host and a port that have a variable each. The host may have none.
type pair struct {
	host, port string
	family     family
}

// pairOf reports whether a variable holds only a port or a host, or would if it were set.
func (v *variables) pairOf(name, value string) (pair, bool) {
	ofPort, ofHost := familyOf(name, "PORT"), familyOf(name, hostEndings...)
	switch {
	case ofPort != nil && (value == "" && portName.MatchString(name) || digits.MatchString(value)):
		host, _ := v.first(ofPort(hostEndings...)...)
		return pair{host: cmp.Or(host, ofPort("HOST")[0]), port: name, family: ofPort}, true
	case digits.MatchString(value):
		return pair{port: name}, true
	case ofHost != nil && (value == "" || hostName.MatchString(value) && !hostAndPort.MatchString(value)):
		return pair{host: name, port: ofHost("PORT")[0], family: ofHost}, true
	}
	return pair{}, false
}

// findPair reads a pair of variables. A URL, if there is one, knows better.
func (v *variables) findPair(names pair, url string) (Server, error) {
	host, port := v.get(names.host), v.get(names.port)
	p := place{schemeless: true}
	p.Host, p.Port = cmp.Or(host, "localhost"), port
	var client string
	if names.family != nil {
		client = v.get(names.family("CONNECTION", "ENGINE", "DRIVER", "DIALECT", "ADAPTER", "CLIENT", "TYPE")...)
	}
	p.Kind = cmp.Or(kindOf(client), p.guessKind(names.port))
	if url != "" {
		text, err := v.fillIn(url)
		if err == nil {
			p, err = parse(text)
		}
		if err != nil {
			return Server{}, fmt.Errorf("the URL for %s %w", names.port, err)
		}
		p.Port = cmp.Or(p.Port, port, p.usualPort)
	}
	switch {
	case url == "" && strings.Contains(client, "sqlite"):
		return Server{}, fmt.Errorf("%s is not used, since the app's database is SQLite: give --dependency sqlite:PATH", names.port)
	case url == "" && host+port == "":
		return Server{}, fmt.Errorf("%s is not set, in the environment, in .env or by --env: set it, or give %[1]s=URL", names.port)
	case sendsOn.MatchString(names.port):
		return Server{}, fmt.Errorf("%s %w", names.port, errSeveral)
	}
	v.addLogin(&p.Server, names.family)
	if p.Kind == Postgres {
		if err := v.addLibpqDefaults(&p); err != nil {
			return Server{}, fmt.Errorf("%s %w", names.port, err)
		}
	}
	p.Port = cmp.Or(p.Port, usualPorts[string(p.Kind)])
	switch err := p.check(); {
	case errors.Is(err, errNoPort), errors.Is(err, errBadPort):
		return Server{}, fmt.Errorf("%s has to be set to the server's port, from 1 to 65535", names.port)
	case err != nil:
		return Server{}, fmt.Errorf("%s %w", cmp.Or(names.host, names.port), err)
	}
	p.PortOnly, p.takesHostaddr = true, names.port == "PGPORT"
	p.redirect = func(r route) map[string]string {
		variables := map[string]string{names.host: r.host, names.port: r.port}
		delete(variables, "")
		if r.hostaddr != "" || p.hostaddrVariable {
			variables["PGHOSTADDR"] = loopback
		}
		return variables
	}
	p.Variables = map[string]string{names.port: p.Port}
	if names.host != "" && host+url != "" {
		p.Variables[names.host] = p.Host
	}
	return p.Server, nil
}

// addLogin fills in what the address left out, from variables such as DB_USERNAME.
func (v *variables) addLogin(s *Server, siblings family) {
	if siblings == nil {
		return
	}
	get := func(endings ...string) string {
		value := v.get(siblings(endings...)...)
		if value == "null" { // Laravel's word for unset
			return ""
		}
		return value
	}
	s.User = cmp.Or(s.User, get("USERNAME", "USER"))
	s.Password = cmp.Or(s.Password, get("PASSWORD", "PASS", "PWD"))
	s.Database = cmp.Or(s.Database, get("DATABASE", "DB", "DBNAME", "NAME"))
	s.TLS.Mode = cmp.Or(s.TLS.Mode, tlsMode(get("SSLMODE", "SSL_MODE", "SSL", "TLS")))
}

// addLibpqDefaults fills in what PostgreSQL's clients take from a service file, from
// PGHOST and its siblings, and from a password file, in that order.
func (v *variables) addLibpqDefaults(p *place) error {
	if service := cmp.Or(p.service, v.get("PGSERVICE")); service != "" {
		config, err := askDriver("service", service, "servicefile", v.get("PGSERVICEFILE"))
		if err != nil {
			return errors.New("names a service that PostgreSQL's service file does not have")
		}
		if len(config.Fallbacks) > 0 {
			return errSeveral
		}
		p.Host, p.Port = cmp.Or(p.Host, config.Host), cmp.Or(p.Port, strconv.Itoa(int(config.Port)))
		p.User, p.Password, p.Database = cmp.Or(p.User, config.User), cmp.Or(p.Password, config.Password), cmp.Or(p.Database, config.Database)
	}
	for variable, field := range map[string]*string{
		"PGHOST": &p.Host, "PGPORT": &p.Port, "PGUSER": &p.User, "PGPASSWORD": &p.Password, "PGDATABASE": &p.Database,
		"PGSSLMODE": &p.TLS.Mode, "PGSSLROOTCERT": &p.TLS.RootCert, "PGSSLCERT": &p.TLS.Cert, "PGSSLKEY": &p.TLS.Key,
	} {
		*field = cmp.Or(*field, v.get(variable))
	}
	p.Port = cmp.Or(p.Port, p.usualPort, "5432")
	if p.Password == "" && p.Host != "" {
		config, err := askDriver("host", p.Host, "port", p.Port, "user", p.User, "dbname", p.Database, "passfile", v.get("PGPASSFILE"))
		if err == nil { // check explains a bad host or port
			p.Password = config.Password
		}
	}
	p.hostaddrVariable = p.hostaddr == "" && v.get("PGHOSTADDR") != ""
	if hostaddr := cmp.Or(p.hostaddr, v.get("PGHOSTADDR")); hostaddr != "" {
		p.TLS.Name, p.Host = p.Host, hostaddr
	}
	return nil
}

// askDriver has PostgreSQL's driver complete settings from its files. They come as
// keys and values in turn.
func askDriver(settings ...string) (*pgconn.Config, error) {
	text := "sslmode=disable sslrootcert=''"
	for i := 0; i < len(settings); i += 2 {
		if value := settings[i+1]; value != "" {
			text += " " + settings[i] + "='" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value) + "'"
		}
	}
	return pgconn.ParseConfig(text)
}

var kindWords = []struct {
	kind  Kind
	words *regexp.Regexp
	port  string
}{
	{Postgres, regexp.MustCompile(`(?i)postg|(^|_)pg|psql|^ecto$|cockroach`), "5432"},
	{MySQL, regexp.MustCompile(`(?i)mysql|maria|trilogy`), "3306"},
	{Redis, regexp.MustCompile(`(?i)redis|valkey`), "6379"},
}

// kindOf reads the name of a scheme, a driver or a variable.
func kindOf(word string) Kind {
	for _, k := range kindWords {
		if k.words.MatchString(word) {
			return k.kind
		}
	}
	return Other
}

// guessKind goes by the variable's name and the port, where the value has no scheme.
func (p place) guessKind(variable string) Kind {
	if !p.schemeless {
		return Other
	}
	kind := kindOf(variable)
	for _, k := range kindWords {
		if kind == Other && p.Port == k.port {
			kind = k.kind
		}
	}
	return kind
}
