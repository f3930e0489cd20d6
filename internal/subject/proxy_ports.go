package subject

import (
	"errors"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// connections numbers those of all proxies and stand-ins.
var connections atomic.Int64

// caller is the receiver's end of a connection to a proxy or a stand-in.
type caller struct {
	*net.TCPConn
	process string
	number  int
}

// reset closes the connection as a failure of the network would.
func (c *caller) reset() {
	_ = c.SetLinger(0) // each fails only if it is closed already
	_ = c.Close()
}

// ports is a listener with a port for each process, which is how a connection's
// process is known on every system. It accepts values of type *caller.
type ports struct {
	first   net.Listener
	callers chan *caller
	closed  chan struct{}

	mu        sync.Mutex
	byProcess map[string]net.Listener
}

// newPorts listens at an address, for processes that have no port of their own.
func newPorts(address string) (*ports, error) {
	first, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	p := &ports{first: first, callers: make(chan *caller), closed: make(chan struct{}), byProcess: map[string]net.Listener{"": first}}
	go p.listen(first, "")
	return p, nil
}

func (p *ports) port() string { return portOf(p.first) }

func portOf(l net.Listener) string { return strconv.Itoa(l.Addr().(*net.TCPAddr).Port) }

// portFor returns a process's own port on loopback, which is the same each time.
// If none can be opened it returns the common one, which works but for the name.
func (p *ports) portFor(process string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if listener := p.byProcess[process]; listener != nil {
		return portOf(listener)
	}
	if p.byProcess == nil {
		return p.port()
	}
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return p.port()
	}
	p.byProcess[process] = listener
	go p.listen(listener, process)
	return portOf(listener)
}

func (p *ports) listen(listener net.Listener, process string) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(10 * time.Millisecond) // out of file descriptors, which may pass
			continue
		}
		c := &caller{TCPConn: conn.(*net.TCPConn), process: process, number: int(connections.Add(1))}
		select {
		case p.callers <- c:
		case <-p.closed:
			c.reset()
		}
	}
}

// Accept implements net.Listener. It fails only after Close.
func (p *ports) Accept() (net.Conn, error) {
	select {
	case c := <-p.callers:
		return c, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

// Addr implements net.Listener.
func (p *ports) Addr() net.Addr { return p.first.Addr() }

// Close implements net.Listener. It may be called more than once.
func (p *ports) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byProcess != nil {
		close(p.closed)
	}
	for _, listener := range p.byProcess {
		_ = listener.Close() // nothing is lost
	}
	p.byProcess = nil
	return nil
}

// each serves every caller on a goroutine of its own, until Close.
func (p *ports) each(serve func(*caller)) {
	for {
		conn, err := p.Accept()
		if err != nil {
			return
		}
		go serve(conn.(*caller))
	}
}
