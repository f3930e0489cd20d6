package address

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
)

var (
	// net/url refuses what drivers take: jdbc: in front, and a password that is not encoded.
	urlStart = regexp.MustCompile(`^(?i:jdbc:|r2dbc:)?([A-Za-z][\w+.-]*)://`)
	// parameter matches those by which a query overrides the host and the port.
	parameter   = regexp.MustCompile(`([?&])(host|hostaddr|port|socket|unix_socket|socketPath)=([^&#]*)`)
	passwordKey = regexp.MustCompile(`(?i)pass|pwd|secret|token`)
)

var usualPorts = map[string]string{
	"mysql": "3306", "mysql2": "3306", "mariadb": "3306", "trilogy": "3306",
	"redis": "6379", "rediss": "6379", "valkey": "6379", "valkeys": "6379",
	"amqp": "5672", "pyamqp": "5672", "amqps": "5671", "nats": "4222", "mqtt": "1883", "beanstalk": "11300",
	"mongodb": "27017", "memcache": "11211", "memcached": "11211", "sqlserver": "1433", "mssql": "1433",
	"cockroachdb": "26257", "http": "80", "https": "443", "smtp": "25",
}

func parseURL(value, postgresPort string) (place, error) {
	match := urlStart.FindStringSubmatch(value)
	start := match[0]
	scheme, variant, _ := strings.Cut(strings.ToLower(match[1]), "+")
	user, authority, rest := splitAuthority(value[len(start):])
	switch {
	case scheme == "unix" || variant == "unix" || variant == "socket":
		return place{}, errSocket
	case variant == "srv" || strings.Contains(authority, ","):
		return place{}, errSeveral
	}
	var p place
	p.host, p.port = splitHost(unescape(authority))
	for _, match := range parameter.FindAllStringSubmatch(rest, -1) {
		switch key, value := match[2], unescape(match[3]); key {
		case "host", "hostaddr":
			p.host = value
		case "port":
			p.port = value
		default:
			return place{}, errSocket
		}
	}
	if strings.HasPrefix(scheme, "postg") || scheme == "pgsql" || scheme == "ecto" {
		p.port = cmp.Or(p.port, postgresPort)
	} else if authority != "" || strings.HasPrefix(scheme, "redis") {
		p.host = cmp.Or(p.host, "localhost")
	}
	p.port = cmp.Or(p.port, usualPorts[scheme])

	name, password, hasPassword := strings.Cut(strings.TrimSuffix(user, "@"), ":")
	if !hasPassword && strings.HasPrefix(scheme, "redis") {
		password = name
	}
	p.passwords = append(spellings(password), passwordOptions(rest, "?&;")...)
	p.with = func(port string) string {
		rest := parameter.ReplaceAllStringFunc(rest, func(found string) string {
			key, _, _ := strings.Cut(found, "=")
			if key[1:] == "port" {
				return key + "=" + port
			}
			return key + "=" + loopback
		})
		return start + user + loopback + ":" + port + rest
	}
	return p, nil
}

// splitAuthority cuts what follows :// around the host and port. The user ends with its @.
func splitAuthority(text string) (user, authority, rest string) {
	// An @ after the first option is the option's. One before it ends a password,
	// whatever else that holds.
	options := len(text)
	if at := firstOption.FindStringIndex(text); at != nil {
		options = at[0]
	}
	if slash := strings.IndexAny(text, "/?"); slash > options && !plainAuthority.MatchString(text[:options]) {
		options = slash
	}
	user = text[:strings.LastIndexByte(text[:options], '@')+1]
	text = text[len(user):]
	end := strings.IndexAny(text+"/", "/?#;")
	return user, text[:end], text[end:]
}

var (
	firstOption    = regexp.MustCompile(`[?;][\w.-]+=`)
	plainAuthority = regexp.MustCompile(`^[\w.-]+(:\d+)?$`)
)

// passwordOptions returns the passwords among options that any of the separators divide.
func passwordOptions(options, separators string) []string {
	var passwords []string
	for option := range strings.FieldsFuncSeq(options, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if key, value, _ := strings.Cut(option, "="); passwordKey.MatchString(key) {
			passwords = append(passwords, spellings(value)...)
		}
	}
	return passwords
}

// spellings returns a password as written, and decoded if that differs.
func spellings(password string) []string {
	switch decoded := unescape(password); {
	case password == "":
		return nil
	case decoded != password:
		return []string{password, decoded}
	}
	return []string{password}
}

func unescape(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}
