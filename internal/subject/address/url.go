package address

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

var (
	// net/url refuses what drivers take: jdbc: in front, and a password that is not encoded.
	urlStart = regexp.MustCompile(`^((?i:jdbc|r2dbc):(?:[\w-]+:)*)?([A-Za-z][\w+.-]*)://`)
	// severalScheme matches the schemes whose clients learn of other servers.
	severalScheme = regexp.MustCompile(`\+srv|sentinel|cluster|kafka|replication|loadbalance|sequential|failover|aurora`)
	nextURL       = regexp.MustCompile(`[,;]\s*[A-Za-z][\w+.-]*://`)
)

var usualPorts = map[string]string{
	"mysql": "3306", "mysql2": "3306", "mariadb": "3306", "trilogy": "3306",
	"redis": "6379", "rediss": "6379", "valkey": "6379", "valkeys": "6379",
	"amqp": "5672", "pyamqp": "5672", "amqps": "5671", "nats": "4222", "mqtt": "1883", "beanstalk": "11300",
	"mongodb": "27017", "memcache": "11211", "memcached": "11211", "sqlserver": "1433", "mssql": "1433",
	"cockroachdb": "26257", "http": "80", "https": "443", "smtp": "25",
}

var tlsSchemes = []string{"rediss", "valkeys", "amqps", "mqtts", "https", "tls"}

func parseURL(value string) (place, error) {
	match := urlStart.FindStringSubmatch(value)
	start, isJDBC := match[0], match[1] != ""
	scheme, variant, _ := strings.Cut(strings.ToLower(match[2]), "+")
	login, authority, rest := splitAuthority(value[len(start):])
	switch {
	case scheme == "unix" || variant == "unix" || variant == "socket":
		return place{}, errSocket
	case severalScheme.MatchString(strings.ToLower(start)), strings.Contains(authority, ","), nextURL.MatchString(value):
		return place{}, errSeveral
	}
	path := rest[:strings.IndexAny(rest+"?", "?;#")]
	all := findOptions(queryOption, rest, unescape)
	if strings.HasPrefix(rest[len(path):], ";") {
		all = findOptions(semicolonOption, rest, unquote)
	}

	p := place{usualPort: usualPorts[scheme]}
	p.Kind = kindOf(scheme)
	p.Host, p.Port = splitHost(unescape(authority))
	p.Host, p.Port = cmp.Or(all.get(hostKeys...), p.Host), cmp.Or(all.get(portKeys...), p.Port)
	if p.Kind != Postgres && (authority != "" || p.Kind == Redis) {
		p.Host = cmp.Or(p.Host, "localhost")
	}
	// SQL Server is asked for the port of a named instance.
	var instance string
	if p.Host, instance, _ = strings.Cut(p.Host, `\`); instance != "" || all.get("instancename") != "" {
		p.usualPort = ""
	}

	user, password, hasPassword := strings.Cut(strings.TrimSuffix(login, "@"), ":")
	if !hasPassword && p.Kind == Redis {
		user, password = "", user
	}
	p.User, p.Password, p.Passwords = unescape(user), unescape(password), spellings(password)
	if p.Kind != Other || scheme == "mongodb" {
		p.Database = unescape(strings.Trim(path, "/"))
	}
	if slices.Contains(tlsSchemes, scheme) {
		p.TLS.Mode = verifyFull
	}
	p.takesHostaddr = p.Kind == Postgres && !isJDBC
	p.with = func(r route) string {
		text := start + login + r.address() + all.reroute(rest, r.host, r.port)
		switch {
		case r.hostaddr == "" || all.get("hostaddr") != "":
			return text
		case len(all) == 0:
			return text + "?hostaddr=" + r.hostaddr
		}
		return text + "&hostaddr=" + r.hostaddr
	}
	return p, p.takeOptions(all)
}

// splitAuthority cuts what follows :// around the host and port. The login ends with its @.
func splitAuthority(text string) (login, authority, rest string) {
	// An @ after the first option is the option's. One before it ends a password,
	// whatever else that holds.
	options := len(text)
	if at := firstOption.FindStringIndex(text); at != nil {
		options = at[0]
	}
	if slash := strings.IndexAny(text, "/?"); slash > options && !plainAuthority.MatchString(text[:options]) {
		options = slash
	}
	login = text[:strings.LastIndexByte(text[:options], '@')+1]
	text = text[len(login):]
	end := strings.IndexAny(text+"/", "/?#;")
	return login, text[:end], text[end:]
}

var (
	firstOption    = regexp.MustCompile(`[?;][\w.-]+=`)
	plainAuthority = regexp.MustCompile(`^[\w.\\-]*(:\d+)?$`)
)

// fillIn puts the values of $NAME, ${NAME} and ${NAME:-DEFAULT} into a URL. In the
// login they are percent-encoded, and may be unset.
func (v *variables) fillIn(template string) (string, error) {
	var err error
	value := func(reference string) (text string, known bool) {
		name, otherwise, hasDefault := strings.Cut(reference, ":-")
		text = cmp.Or(v.get(name), otherwise)
		return text, text != "" || hasDefault
	}
	end := strings.LastIndexByte(template, '@') + 1
	login := os.Expand(template[:end], func(reference string) string {
		text, _ := value(reference)
		return url.User(text).String()
	})
	rest := os.Expand(template[end:], func(reference string) string {
		text, known := value(reference)
		if !known {
			err = fmt.Errorf("is given a URL with $%s in it, which is not set", reference)
		}
		return text
	})
	return login + rest, err
}
