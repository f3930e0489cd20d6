package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"syscall"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// failure is a receiver's failure on its way to becoming an Answer.
type failure struct {
	kind string
	err  error
}

func (f *failure) Error() string { return f.err.Error() }
func (f *failure) Unwrap() error { return f.err }

// Dial connects to the target, without TLS.
func (c *Config) Dial(ctx context.Context, t Target, deadline time.Time) (*net.TCPConn, error) {
	dialer := net.Dialer{Deadline: deadline, KeepAlive: -1}
	if c.Strict {
		if err := t.CheckPublic(); err != nil {
			return nil, &failure{record.ErrRefused, err}
		}
		// The address is judged after the look-up, so a name cannot change under us.
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			addr, err := netip.ParseAddrPort(address)
			if err != nil {
				return err
			}
			return checkPublic(addr.Addr())
		}
	}
	var first error
	for _, address := range t.Addresses() {
		conn, err := dialer.DialContext(ctx, "tcp", address)
		if socket, ok := conn.(*net.TCPConn); ok {
			return socket, nil
		}
		// On the second address, ::1, this only means a machine without IPv6.
		if trouble := ours(err); trouble != nil && (first == nil || !errors.Is(err, syscall.EADDRNOTAVAIL)) {
			return nil, trouble
		}
		first = cmp.Or(first, err)
	}
	if dns := new(net.DNSError); errors.As(first, &dns) {
		return nil, &failure{record.ErrDNS, fmt.Errorf("cannot resolve %s: %s", dns.Name, dns.Err)}
	}
	return nil, &failure{record.ErrRefused, first}
}

// ours returns an error if err is this machine's trouble and not the receiver's.
func ours(err error) error {
	var dns *net.DNSError // it keeps only the words of its cause
	switch {
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE), errors.As(err, &dns) && strings.Contains(dns.Err, syscall.EMFILE.Error()):
		return fmt.Errorf("this machine ran out of file descriptors, which is not the receiver's fault: raise `ulimit -n` or use fewer webhooks (%w)", err)
	case errors.Is(err, syscall.EADDRNOTAVAIL), errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("this machine has no local port or address left, which is not the receiver's fault: reuse connections with --keep-alive (%w)", err)
	case errors.Is(err, syscall.ENOBUFS), errors.Is(err, syscall.ENOMEM):
		return fmt.Errorf("this machine ran out of memory for sockets, which is not the receiver's fault (%w)", err)
	}
	return nil
}

func (c *Config) handshake(conn net.Conn, t Target) (net.Conn, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.TLS != nil {
		config = c.TLS.Clone()
	}
	config.ServerName, config.NextProtos = t.Hostname, []string{"http/1.1"}
	secure := tls.Client(conn, config)
	if err := secure.Handshake(); err != nil {
		// Reading the system's certificates takes file descriptors too.
		return nil, cmp.Or[error](ours(err), &failure{record.ErrTLS, err})
	}
	return secure, nil
}
