package address

import (
	"cmp"
	"net"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// place is what one value says.
type place struct {
	Server
	// usualPort is the client's default, if that is known.
	usualPort string
	// hostaddr and service are libpq's settings of those names, and hostaddrVariable
	// says that the first came from the environment.
	hostaddr, service string
	hostaddrVariable  bool
	// schemeless is set if the form of the value says nothing of the protocol.
	schemeless bool
	// with returns the value with another address.
	with func(route) string
}

var (
	// Options may follow, as in StackExchange.Redis.
	hostAndPort  = regexp.MustCompile(`^([\w.-]*|\[[^\]]+\]):(\d+)([,/].*)?$`)
	databaseFile = regexp.MustCompile(`(?i)^(jdbc:)?(sqlite|file|h2:(file|mem))[\w+]*:|^[^@]*\.(db|sqlite3?)$`)
	// In jdbc:oracle:thin:USER/PASSWORD@//HOST:PORT/SERVICE, all but the host may be missing.
	oracleJDBC = regexp.MustCompile(`^(?i)(jdbc:oracle:\w+:(?:([^/@]*)/(.*))?@(?:tcps?:)?(?://)?)([\w.-]+|\[[^\]]+\])(?::(\d+))?([/:][\w.:/-]*(?:\?.*)?)$`)
	// Go's MySQL driver takes USER:PASSWORD@NETWORK(ADDRESS)/DATABASE?OPTIONS.
	mysqlWithAddress = regexp.MustCompile(`^(.*@)?(?:tcp[46]?|unix)\([^)]*\)(/[^?]*)(\?.*)?$`)
	mysqlWithout     = regexp.MustCompile(`^(.*@)(?:tcp)?(/[^/?]*)(\?.*)?$`)
)

// parse tells the forms of a value apart.
func parse(value string) (place, error) {
	lower := strings.ToLower(value)
	switch {
	case urlStart.MatchString(value) && !strings.HasPrefix(lower, "sqlite") && !strings.HasPrefix(lower, "file:"):
		return parseURL(value)
	case oracleJDBC.MatchString(value):
		return parseOracle(oracleJDBC.FindStringSubmatch(value)), nil
	case databaseFile.MatchString(value) && !hostKeyword.MatchString(value):
		return place{}, errFile
	case strings.HasPrefix(lower, "jdbc:"):
		return place{}, errNoAddress
	case mysqlWithAddress.MatchString(value):
		return parseMySQL(mysqlWithAddress.FindStringSubmatch(value))
	case hostAndPort.MatchString(value):
		return parseHostAndPort(hostAndPort.FindStringSubmatch(value))
	case keywordStart.MatchString(value):
		return parseKeywords(value)
	case mysqlWithout.MatchString(value):
		return parseMySQL(mysqlWithout.FindStringSubmatch(value))
	case strings.HasPrefix(value, "/"), strings.HasPrefix(value, "unix:"):
		return place{}, errSocket
	}
	return place{}, errNoAddress
}

// splitHost splits HOST:PORT, of which either may be missing.
func splitHost(address string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return strings.Trim(address, "[]"), ""
	}
	return host, port
}

func (r route) address() string { return net.JoinHostPort(r.host, r.port) }

func parseHostAndPort(match []string) (place, error) {
	rest := match[3]
	for _, option := range strings.Split(rest, ",")[1:] {
		if !strings.Contains(option, "=") {
			return place{}, errSeveral
		}
	}
	p := place{schemeless: true, with: func(r route) string { return r.address() + rest }}
	p.Host, p.Port = cmp.Or(strings.Trim(match[1], "[]"), "localhost"), match[2]
	options := findOptions(commaOption, rest, strings.TrimSpace)
	if options.get("servicename") != "" { // the master that a Redis Sentinel knows
		return place{}, errSeveral
	}
	return p, p.takeOptions(options)
}

func parseOracle(match []string) place {
	start, rest := match[1], match[6]
	p := place{usualPort: "1521", with: func(r route) string { return start + r.address() + rest }}
	p.User, p.Password, p.Passwords = match[2], match[3], spellings(match[3])
	p.Host, p.Port = strings.Trim(match[4], "[]"), match[5]
	return p
}

func parseMySQL(match []string) (place, error) {
	login, database, query := match[1], match[2], match[3]
	// Without its options, which may name a TLS setting that only the app has registered.
	config, err := mysql.ParseDSN(strings.TrimSuffix(match[0], query))
	if err != nil {
		return place{}, errNoAddress
	}
	if config.Net == "unix" {
		return place{}, errSocket
	}
	p := place{usualPort: usualPorts["mysql"], with: func(r route) string { return login + "tcp(" + r.address() + ")" + database + query }}
	p.Host, p.Port = splitHost(config.Addr)
	p.Kind, p.Host = MySQL, cmp.Or(p.Host, loopback)
	p.User, p.Password, p.Database, p.Passwords = config.User, config.Passwd, config.DBName, spellings(config.Passwd)
	return p, p.takeOptions(findOptions(queryOption, query, unescape))
}
