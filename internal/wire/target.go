// Package wire is one HTTP/1.1 exchange on a connection of our own. The client
// of net/http sorts headers, follows redirects, retries by itself and cannot
// cut a body short, all of which would make us differ from Sursa.
package wire

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Target is a receiver's address.
type Target struct {
	// URL has no user name or password in it.
	URL string
	// Shown is the URL for records, without the values in its query.
	Shown string
	// Hostname is without brackets, and Port is always set.
	Hostname, Port string
	TLS            bool
	host, path     string
}

var barePort = regexp.MustCompile(`^:?(\d+)([/?].*)?$`)

// ParseTarget reads an http or https URL, or one of the short forms "3000",
// ":3000/sursa" and "localhost:3000/sursa".
func ParseTarget(s string) (Target, error) {
	full := barePort.ReplaceAllString(strings.TrimSpace(s), "localhost:$1$2")
	if !strings.Contains(strings.SplitN(full, "?", 2)[0], "://") {
		full = "http://" + full
	}
	u, err := url.Parse(full)
	if err != nil {
		return Target{}, fmt.Errorf("not a URL: %w", errors.Unwrap(err))
	}
	t := Target{Hostname: u.Hostname(), Port: u.Port(), TLS: u.Scheme == "https", host: u.Host, path: u.RequestURI()}
	if t.Port == "" {
		t.Port = map[string]string{"http": "80", "https": "443"}[u.Scheme]
	}
	port, _ := strconv.Atoi(t.Port)
	switch {
	case u.User != nil:
		return Target{}, errors.New("the URL holds a user name or password, which would reach the records: send an Authorization header instead")
	case u.Scheme != "http" && u.Scheme != "https":
		return Target{}, fmt.Errorf("the URL's scheme is %q, not http or https", u.Scheme)
	case t.Hostname == "":
		return Target{}, fmt.Errorf("the URL %q has no host", s)
	case strings.HasPrefix(strings.ToLower(u.Host), "http:") || strings.HasPrefix(strings.ToLower(u.Host), "https:") || strings.HasPrefix(u.Path, "//") && strings.HasPrefix(u.Host, "http"):
		return Target{}, fmt.Errorf("the URL %q should start with http:// or https://", s)
	case port < 1 || port > 65535:
		return Target{}, fmt.Errorf("the URL's port %s is not between 1 and 65535", t.Port)
	case strings.ContainsFunc(u.Host+t.path, func(r rune) bool { return r <= ' ' || r > '~' }):
		return Target{}, fmt.Errorf("the URL %q holds a space or a letter outside ASCII: percent-encode it, or use punycode for a host", s)
	}
	t.URL = u.Scheme + "://" + u.Host + t.path
	t.Shown = record.HideQuery(t.URL)
	return t, nil
}

// WithPath returns the same server's address for another path.
func (t Target) WithPath(path string) (Target, error) {
	if !strings.HasPrefix(path, "/") {
		return Target{}, fmt.Errorf("the path %q does not start with /", path)
	}
	return ParseTarget(strings.TrimSuffix(t.URL, t.path) + path)
}

// Localhost reports whether the host is localhost or a name under it.
func (t Target) Localhost() bool {
	name := strings.TrimSuffix(strings.ToLower(t.Hostname), ".")
	return name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// Addresses returns what to dial, in order.
func (t Target) Addresses() []string {
	if t.Localhost() {
		return []string{"127.0.0.1:" + t.Port, "[::1]:" + t.Port}
	}
	return []string{net.JoinHostPort(t.Hostname, t.Port)}
}

// numericHost matches what resolvers take for an address, as in 127.1 or 0x7f000001.
var numericHost = regexp.MustCompile(`(?i)(^|\.)(\d+|0x[0-9a-f]*)\.?$`)

// CheckPublic applies Sursa's rule for a webhook's URL (guide §1), as far as it
// can be judged without resolving a name.
func (t Target) CheckPublic() error {
	addr, err := netip.ParseAddr(t.Hostname)
	switch {
	case !t.TLS:
		return errors.New("a webhook's URL must use https")
	case t.Localhost():
		return notPublic(t.Hostname)
	case err == nil:
		return checkPublic(addr)
	case numericHost.MatchString(t.Hostname):
		return fmt.Errorf("write the address %s as four decimal numbers, so that it can be judged", t.Hostname)
	}
	return nil
}

// reserved holds the special-purpose ranges that netip has no method for.
var reserved = []string{
	"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15",
	"198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",
	"::/3", "4000::/2", "8000::/1", "2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
}

func checkPublic(addr netip.Addr) error {
	addr = addr.Unmap().WithZone("")
	public := addr.IsGlobalUnicast() && !addr.IsPrivate()
	for _, prefix := range reserved {
		public = public && !netip.MustParsePrefix(prefix).Contains(addr)
	}
	if !public {
		return notPublic(addr.String())
	}
	return nil
}

func notPublic(host string) error {
	return fmt.Errorf("a webhook's URL must point to public addresses, and %s is not one", host)
}
