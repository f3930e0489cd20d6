package address

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	keywordStart = regexp.MustCompile(`^(\w+:)?[\w ]+=`)
	hostKeyword  = regexp.MustCompile(`(?i)\b(host|hostaddr|server)\s*=`)
	// Spaces divide libpq's pairs, and semicolons those of PDO and .NET.
	spacedPair    = regexp.MustCompile(`(\w+)\s*=\s*('(?:\\.|[^'\\])*'|\S*)`)
	semicolonPair = regexp.MustCompile(`(\w[\w ]*?)\s*=\s*("[^"]*"|'[^']*'|[^;]*)`)
	semicolons    = regexp.MustCompile(`^[^=]*=[^=]*;\s*[\w ]+=`)
	escaped       = regexp.MustCompile(`\\(.)`)
)

// parseKeywords reads a string such as "host=db port=5432" or "Host=db;Port=5432".
func parseKeywords(value, postgresPort string) (place, error) {
	pair, separator := spacedPair, " "
	if semicolons.MatchString(value) {
		pair, separator = semicolonPair, ";"
	}
	var p place
	usualPort := postgresPort
	if strings.HasPrefix(value, "mysql:") {
		usualPort = usualPorts["mysql"]
	}
	// SQL Server has its port after the host and a comma.
	portInHost := false
	for _, match := range pair.FindAllStringSubmatch(value, -1) {
		text := unquote(match[2])
		switch key := strings.ToLower(match[1]); {
		case key == "hostaddr":
			p.host = text
		case key == "host":
			p.host = cmp.Or(p.host, text)
		case key == "server" || key == "data source":
			usualPort = ""
			host, port, found := strings.Cut(strings.TrimPrefix(text, "tcp:"), ",")
			p.host, p.port, portInHost = host, cmp.Or(port, p.port), found
		case key == "port":
			p.port = text
		case key == "unix_socket":
			return place{}, errSocket
		case passwordKey.MatchString(key) && text != "":
			p.passwords = append(p.passwords, text)
		}
	}
	hasPort := p.port != ""
	p.port = cmp.Or(p.port, usualPort)
	p.with = func(port string) string {
		rewritten := pair.ReplaceAllStringFunc(value, func(found string) string {
			key := pair.FindStringSubmatch(found)[1]
			switch strings.ToLower(key) {
			case "host", "hostaddr", "server", "data source":
				if portInHost {
					return key + "=" + loopback + "," + port
				}
				return key + "=" + loopback
			case "port":
				return key + "=" + port
			}
			return found
		})
		if !hasPort {
			rewritten = strings.TrimSuffix(rewritten, separator) + separator + "port=" + port
		}
		return rewritten
	}
	return p, nil
}

func unquote(text string) string {
	text = strings.TrimSpace(text)
	if len(text) < 2 || text[0] != text[len(text)-1] || !strings.ContainsAny(text[:1], `'"`) {
		return text
	}
	return escaped.ReplaceAllString(text[1:len(text)-1], "$1")
}
