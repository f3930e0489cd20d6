package subject

import (
	"context"
	"errors"
	"net"
	"os"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/port"
	"github.com/sursa-sim/sursa-sim/internal/wire"
)

const (
	// A container's proxy accepts before the receiver listens, and closes within this time.
	proxyCloses = 10 * time.Millisecond
	dialWithin  = time.Second
)

// FreeTarget returns an address for a receiver that was given none.
func FreeTarget() (wire.Target, error) {
	free, release, err := port.Runs.ClaimFree()
	if err != nil {
		return wire.Target{}, err
	}
	release()
	return wire.ParseTarget(free + "/sursa")
}

// Listening reports whether the target takes a connection. It sends no request.
func Listening(ctx context.Context, target wire.Target) bool {
	conn, err := dial(ctx, target, dialWithin)
	if err != nil {
		return false
	}
	defer conn.Close()
	return true
}

// Await waits up to limit for a receiver that was started elsewhere. If none
// comes, the first delivery will say so: the only error is that of ctx.
func Await(ctx context.Context, target wire.Target, limit time.Duration) error {
	poll(ctx, limit, func() bool {
		conn, err := dial(ctx, target, dialWithin)
		if err != nil {
			return false
		}
		defer conn.Close()
		return staysOpen(conn)
	})
	return context.Cause(ctx)
}

func dial(ctx context.Context, target wire.Target, limit time.Duration) (*net.TCPConn, error) {
	return new(wire.Config).Dial(ctx, target, time.Now().Add(limit))
}

// staysOpen reports whether there is more behind a connection than a container's proxy.
func staysOpen(conn net.Conn) bool {
	if err := conn.SetReadDeadline(time.Now().Add(proxyCloses)); err != nil {
		return false
	}
	_, err := conn.Read(make([]byte, 1))
	return err == nil || errors.Is(err, os.ErrDeadlineExceeded)
}

// poll calls done until it holds, and reports whether it did within limit. It
// looks every millisecond at first, and then less often, to leave the CPU to what is starting.
func poll(ctx context.Context, limit time.Duration, done func() bool) bool {
	began := time.Now()
	for !done() {
		waited := time.Since(began)
		if waited > limit {
			return false
		}
		select {
		case <-time.After(min(max(time.Millisecond, waited/25), 100*time.Millisecond)):
		case <-ctx.Done():
			return false
		}
	}
	return true
}
