package receiver

import (
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// serveSource answers GET /handled or GET /state. They need no key, so they
// are kept from web pages: a page's script either sends an Origin, or has
// pointed its own domain at this machine and so sends that as the Host.
func (r *Receiver) serveSource(w http.ResponseWriter, req *http.Request, read func() string) {
	if req.Header.Values("Origin") != nil {
		http.Error(w, "this is not served to web pages: send no Origin header", http.StatusForbidden)
		return
	}
	if !isOwnHost(hostName(req.Host), hostName(r.config.Address)) {
		http.Error(w, "this is not served under that Host: use localhost, an IP address or the name given to --listen", http.StatusForbidden)
		return
	}
	if err := r.inbox.load(); err != nil {
		http.Error(w, "cannot read the inbox: "+err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_, _ = io.WriteString(w, read()) // the reader has gone
}

func hostName(address string) string {
	name := (&url.URL{Host: address}).Hostname()
	return strings.ToLower(strings.TrimSuffix(name, "."))
}

// isOwnHost reports whether name is one that no public DNS server can give out.
// The names of a private network count only if the receiver listens on one.
func isOwnHost(name, listening string) bool {
	_, err := netip.ParseAddr(name)
	if err == nil || name == listening || name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return true
	}
	if isLoopback(listening) {
		return false
	}
	return !strings.Contains(name, ".") || strings.HasSuffix(name, ".internal") || strings.HasSuffix(name, ".local")
}

func isLoopback(name string) bool {
	address, err := netip.ParseAddr(name)
	if err != nil {
		return name == "" || name == "localhost"
	}
	return address.IsLoopback()
}
