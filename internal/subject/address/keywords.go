package address

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	keywordStart = regexp.MustCompile(`^(\w+:)?[\w ]+=`)
	hostKeyword  = regexp.MustCompile(`(?i)\b(host|hostaddr|server)\s*=`)
	// secondOption finds what follows the first of libpq's options.
	secondOption = regexp.MustCompile(`=.*\s\w+\s*=|=\s*'[^']*$`)
	escaped      = regexp.MustCompile(`\\(.)`)
)

// parseKeywords reads a string such as "host=db port=5432" or "Host=db;Port=5432".
func parseKeywords(value string) (place, error) {
	driver := strings.TrimSuffix(keywordStart.FindStringSubmatch(value)[1], ":") // as PDO has it
	all, separator := findOptions(spacedOption, value, unquoteLibpq), " "
	if first, _, found := strings.Cut(value, ";"); found && !secondOption.MatchString(first) || driver == "mysql" {
		all, separator = findOptions(semicolonOption, value, unquote), ";"
	}
	host := strings.TrimPrefix(all.get(hostKeys...), "tcp:")
	if all.get("datasource", "filename") != "" && databaseFile.MatchString(all.get("datasource", "filename")) {
		return place{}, errFile
	}

	var p place
	// SQL Server has its port after the host and a comma, and Npgsql may have it after a colon.
	joint := ":"
	if name, port, found := strings.Cut(host, ","); found && digits.MatchString(strings.TrimSpace(port)) {
		joint, p.Host, p.Port = ",", name, strings.TrimSpace(port)
	} else if strings.Contains(host, ",") {
		return place{}, errSeveral
	} else {
		p.Host, p.Port = splitHost(host)
	}
	portInHost := p.Port != ""
	p.Port = cmp.Or(p.Port, all.get(portKeys...))
	hasPort := p.Port != ""

	switch {
	case driver != "":
		p.Kind, p.usualPort = kindOf(driver), usualPorts[driver]
	case all.get("host") != "" && all.get("uid") == "", separator == " " && all.get("server", "datasource") == "":
		p.Kind = Postgres
	default:
		p.schemeless = true
	}
	p.takesHostaddr = p.Kind == Postgres && (separator == " " || driver != "")
	p.with = func(r route) string {
		hostValue := r.host
		if portInHost {
			hostValue += joint + r.port
		}
		text := all.reroute(value, hostValue, r.port)
		if last := len(all) - 1; separator == " " && last >= 0 && all[last].written == "" {
			text += "''" // or libpq would take what we add for that value
		}
		add := func(option string) { text = strings.TrimSuffix(text, separator) + separator + option }
		if host == "" {
			add("host=" + r.host)
		}
		if !hasPort {
			add("port=" + r.port)
		}
		if r.hostaddr != "" && all.get("hostaddr") == "" {
			add("hostaddr=" + r.hostaddr)
		}
		return text
	}
	return p, p.takeOptions(all)
}

func unquoteLibpq(text string) string {
	if len(text) >= 2 && text[0] == '\'' && text[len(text)-1] == '\'' {
		text = text[1 : len(text)-1]
	}
	return escaped.ReplaceAllString(text, "$1")
}

// unquote reads a value between semicolons, in which a closing quote is written twice.
func unquote(text string) string {
	text = strings.TrimSpace(text)
	for _, quotes := range []string{`""`, `''`, `{}`} {
		if len(text) >= 2 && text[0] == quotes[0] && text[len(text)-1] == quotes[1] {
			return strings.ReplaceAll(text[1:len(text)-1], quotes[1:]+quotes[1:], quotes[1:])
		}
	}
	return text
}
