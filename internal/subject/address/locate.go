package address

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"
)

const resolveWithin = 3 * time.Second

// Resolver is the part of a net.Resolver that Locate needs.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
	LookupCNAME(ctx context.Context, host string) (string, error)
}

// Locate sets Remote, and sends nothing to the server. Local means loopback, or a
// container's name that resolves to a private address.
func (s *Server) Locate(ctx context.Context, r Resolver) error {
	ctx, cancel := context.WithTimeout(ctx, resolveWithin)
	defer cancel()
	host := strings.ToLower(s.Host)
	addresses, err := resolve(ctx, r, host)
	if err != nil && !strings.Contains(host, ".") {
		return fmt.Errorf("the host %s is not known here. A Compose service has its name only inside Compose: publish its port, and write localhost", s.Host)
	}
	all := func(is func(netip.Addr) bool) bool {
		return len(addresses) > 0 && !slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !is(a.Unmap()) })
	}
	isLoopback := all(func(a netip.Addr) bool { return a.IsLoopback() || a.IsUnspecified() })
	s.Remote = !isLoopback && (!all(netip.Addr.IsPrivate) || !namesContainer(ctx, r, host))
	s.onLoopback = isLoopback && s.TLS.Name == "" && slices.ContainsFunc(addresses, func(a netip.Addr) bool { return a.Unmap().String() == loopback })
	return nil
}

func resolve(ctx context.Context, r Resolver, host string) ([]netip.Addr, error) {
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		host = loopback
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	}
	return r.LookupNetIP(ctx, "ip", host)
}

// namesContainer reports whether a host is a Compose service, or the machine that runs it.
func namesContainer(ctx context.Context, r Resolver, host string) bool {
	if host == "host.docker.internal" || host == "host.containers.internal" {
		return true
	}
	if strings.ContainsAny(host, ".:") {
		return false
	}
	// An office's servers have short names too, which a search domain completes.
	full, _ := r.LookupCNAME(ctx, host) // a name with no other gives none
	full = strings.TrimSuffix(strings.TrimSuffix(full, "."), ".dns.podman")
	return !strings.Contains(full, ".")
}
