package subject

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/wire"
)

const (
	routedBytes = 32 << 10
	// rememberedEvents bounds the memory of a long soak.
	rememberedEvents = 100_000
)

var eventHeader = regexp.MustCompile(`(?i)\nX-KB-Event-Id: *([^\r\n]+)`)

// router stands at --to in front of the receiver's instances. It changes no byte,
// and passes on a close or a reset as it came. While no instance is up it does
// not listen, so that a connection is refused as it would be without us.
type router struct {
	address string
	// up returns the instances that take new connections.
	up func() []wire.Target

	mu        sync.Mutex
	listener  net.Listener
	instances []wire.Target
	// latest is the port that got the last delivery, and latestOf that of each event.
	latest   string
	latestOf map[string]string
}

// update follows a change in which instances are up. A nil router has none.
func (r *router) update() error {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.instances = r.up()
	switch {
	case len(r.instances) == 0 && r.listener != nil:
		_ = r.listener.Close() // nothing is lost
		r.listener = nil
	case len(r.instances) > 0 && r.listener == nil:
		listener, err := net.Listen("tcp", r.address)
		if err != nil {
			return err
		}
		r.listener = listener
		go r.accept(listener)
	}
	return nil
}

func (r *router) accept(listener net.Listener) {
	for {
		client, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(10 * time.Millisecond) // out of file descriptors, which may pass
		default:
			go r.serve(client.(*net.TCPConn))
		}
	}
}

// serve chooses an instance only when the first bytes have come, so that a mere
// look at the port does not take a turn.
func (r *router) serve(client *net.TCPConn) {
	defer client.Close()
	first := make([]byte, routedBytes)
	n, err := client.Read(first)
	if err != nil {
		return
	}
	for _, instance := range r.choose(first[:n]) {
		if server, err := dial(context.Background(), instance, serverWithin); err == nil {
			defer server.Close()
			join(client, server, first[:n])
			return
		}
	}
	reset(client)
}

// choose returns the instances to try for a request, the best first. A copy of an
// event goes to the one after its last, and any other event to the one after the
// last delivery's. A GET is a source being read, which must see the same one each time.
func (r *router) choose(request []byte) []wire.Target {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.instances) == 0 || bytes.HasPrefix(request, []byte("GET ")) {
		return r.instances
	}
	var event string
	if match := eventHeader.FindSubmatch(request); match != nil {
		event = string(match[1])
	}
	previous, isCopy := r.latestOf[event]
	if !isCopy || event == "" {
		previous = r.latest
	}
	next := (slices.IndexFunc(r.instances, func(t wire.Target) bool { return t.Port == previous }) + 1) % len(r.instances)
	if r.latestOf == nil || len(r.latestOf) >= rememberedEvents {
		r.latestOf = map[string]string{}
	}
	r.latest = r.instances[next].Port
	r.latestOf[event] = r.latest
	return slices.Concat(r.instances[next:], r.instances[:next])
}

// join copies both ways until both have ended.
func join(client, server *net.TCPConn, first []byte) {
	var requestLost bool
	var request sync.WaitGroup
	request.Go(func() {
		_, err := server.Write(first)
		requestLost = err != nil || !relay(client, server)
	})
	if !relay(server, client) {
		reset(client, server)
	}
	request.Wait()
	// A server that stops reading may still have answered, so its reset comes last.
	if requestLost {
		reset(client)
	}
}

// relay copies one way, and passes on how that ended. It reports false if a write failed.
func relay(from, to *net.TCPConn) bool {
	buffer := make([]byte, routedBytes)
	for {
		n, err := from.Read(buffer)
		switch {
		case errors.Is(err, io.EOF):
			_ = to.CloseWrite() // if it has gone, the other direction will notice
			return true
		case err != nil:
			reset(from, to)
			return true
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return false
		}
	}
}

func reset(conns ...*net.TCPConn) {
	for _, conn := range conns {
		_ = conn.SetLinger(0) // each fails only if it is closed already
		_ = conn.Close()
	}
}
