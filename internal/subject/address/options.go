package address

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Each of these finds a key and its value.
var (
	queryOption = regexp.MustCompile(`[?&]([\w.-]+)=([^&#]*)`)
	commaOption = regexp.MustCompile(`,\s*(\w+)=([^,]*)`)
	// Spaces divide libpq's options, and semicolons those of PDO, JDBC and .NET.
	spacedOption    = regexp.MustCompile(`(\w+)\s*=\s*('(?:\\.|[^'\\])*'|(?:\\.|\S)*)`)
	semicolonOption = regexp.MustCompile(`(\w[\w -]*?)\s*=\s*("(?:""|[^"])*"|'(?:''|[^'])*'|\{(?:\}\}|[^}])*\}|[^;]*)`)

	passwordKey = regexp.MustCompile(`password|passwd|passphrase|pass$|pwd|secret|token`)
	punctuation = strings.NewReplacer(" ", "", "_", "", "-", "", ".", "")
)

var (
	hostKeys = []string{"host", "server", "servername", "datasource", "address", "addr"}
	portKeys = []string{"port", "portnumber"}
)

// option is one KEY=VALUE in a text.
type option struct {
	// key is in lower case, without spaces or punctuation.
	key, value string
	// written is the value before it was decoded, and at is where that starts.
	written string
	at      int
}

type options []option

func findOptions(pattern *regexp.Regexp, text string, decode func(string) string) options {
	var all options
	for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
		key, written := text[at[2]:at[3]], text[at[4]:at[5]]
		all = append(all, option{key: punctuation.Replace(strings.ToLower(key)), value: decode(written), written: written, at: at[4]})
	}
	return all
}

// get returns the last value of any of the keys, which is the one that clients use.
func (all options) get(keys ...string) string {
	for _, o := range slices.Backward(all) {
		if slices.Contains(keys, o.key) {
			return o.value
		}
	}
	return ""
}

// reroute returns their text with other values for the host, the port and hostaddr.
func (all options) reroute(text, host, port string) string {
	for _, o := range slices.Backward(all) {
		value := o.written
		switch {
		case slices.Contains(hostKeys, o.key):
			value = host
		case slices.Contains(portKeys, o.key):
			value = port
		case o.key == "hostaddr":
			value = loopback
		}
		text = text[:o.at] + value + text[o.at+len(o.written):]
	}
	return text
}

// takeOptions reads all but the host and the port, which each form has in its own way.
func (p *place) takeOptions(all options) error {
	switch {
	case all.get("socket", "unixsocket", "socketpath", "unixsock") != "":
		return errSocket
	case all.get("replicaset") != "" && !strings.EqualFold(all.get("directconnection"), "true"),
		all.get("failoverpartner", "mastername", "sentinelmasterid", "redissentinel", "rediscluster") != "":
		return errSeveral
	}
	for _, o := range all {
		if passwordKey.MatchString(o.key) && o.value != "" {
			p.Passwords = append(p.Passwords, slices.Compact([]string{o.written, o.value})...)
		}
	}
	p.User = cmp.Or(all.get("user", "username", "userid", "uid"), p.User)
	p.Password = cmp.Or(all.get("password", "pwd"), p.Password)
	p.Database = cmp.Or(all.get("dbname", "database", "databasename", "initialcatalog", "db", "defaultdatabase"), p.Database)
	p.hostaddr, p.service = all.get("hostaddr"), all.get("service")
	p.TLS = TLS{
		Mode:     cmp.Or(tlsMode(all.get("sslmode")), tlsMode(all.get("ssl", "tls", "usessl", "encrypt")), p.TLS.Mode),
		RootCert: all.get("sslrootcert", "sslca", "sslcacerts", "rootcertificate"),
		Cert:     all.get("sslcert", "sslcertfile"),
		Key:      all.get("sslkey", "sslkeyfile"),
	}
	if strings.HasSuffix(strings.ToLower(all.get("sslcertreqs")), "none") {
		p.TLS.Mode = require
	}
	return nil
}

// spellings returns a password as written, and decoded if that differs.
func spellings(password string) []string {
	if password == "" {
		return nil
	}
	return slices.Compact([]string{password, unescape(password)})
}

func unescape(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}
