package wire

import (
	"cmp"
	"context"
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
		if trouble := ours(err); trouble != nil && (first == nil || !errors.Is(err, errNoLocalAddress)) {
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
	case errors.Is(err, errProcessFiles), errors.Is(err, errSystemFiles), errors.As(err, &dns) && strings.Contains(dns.Err, errProcessFiles.Error()):
		return fmt.Errorf("this machine ran out of file descriptors, which is not the receiver's fault: raise `ulimit -n` or use fewer webhooks (%w)", err)
	case errors.Is(err, errNoLocalAddress), errors.Is(err, errAddressInUse):
		return fmt.Errorf("this machine has no local port or address left, which is not the receiver's fault: reuse connections with --keep-alive (%w)", err)
	case errors.Is(err, errNoBuffers), errors.Is(err, errNoMemory):
		return fmt.Errorf("this machine ran out of memory for sockets, which is not the receiver's fault (%w)", err)
	}
	return nil
}
