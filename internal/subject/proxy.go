package subject

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"

	"github.com/sursa-sim/sursa-sim/internal/subject/traffic"
	"github.com/sursa-sim/sursa-sim/internal/wire"
)

// messageBytes is the most that one read, and so one message, holds.
const messageBytes = 64 << 10

// proxy stands between the receiver and a server. It implements Dependency.
type proxy struct {
	*ports
	interception
	name      string
	server    wire.Target
	newReader func(name string) traffic.Reader
	life      context.Context
	endLife   context.CancelFunc

	mu     sync.Mutex
	broken bool
	links  map[*link]bool
	traces []*trace
	// commands counts those that were passed on, to put them in order.
	commands int
}

// link is one connection through a proxy. The proxy's lock guards it.
type link struct {
	client *net.TCPConn
	// server is nil while it is dialled.
	server *net.TCPConn
	isCut  bool
	conversation
}

func newProxy(name, listen string, server wire.Target, newReader func(string) traffic.Reader) (*proxy, error) {
	ports, err := newPorts(listen)
	if err != nil {
		return nil, err
	}
	p := &proxy{name: name, ports: ports, server: server, newReader: newReader, links: map[*link]bool{}}
	p.life, p.endLife = context.WithCancel(context.Background())
	go p.accept()
	return p, nil
}

func (p *proxy) Name() string { return p.name }

func (p *proxy) Break() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.broken = true
	for l := range p.links {
		l.cut()
	}
}

func (p *proxy) Mend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.broken = p.life.Err() != nil
}

func (p *proxy) close() {
	p.endLife()
	_ = p.Close() // nothing is lost
	p.Break()
}

func (p *proxy) accept() {
	for {
		client, err := p.Accept()
		if err != nil {
			return
		}
		go p.serve(client.(*caller).TCPConn)
	}
}

func (p *proxy) serve(client *net.TCPConn) {
	l := &link{client: client, conversation: conversation{reader: p.newReader(p.name)}}
	defer p.forget(l)
	if !p.connect(l) {
		p.cut(l)
		return
	}
	var replies sync.WaitGroup
	replies.Go(func() { p.pump(l, l.server, l.client, true) })
	p.pump(l, l.client, l.server, false)
	replies.Wait()
	_, _ = l.client.Close(), l.server.Close() // both have said all
}

// connect dials the server for a link, unless the proxy is broken before or meanwhile.
func (p *proxy) connect(l *link) bool {
	p.mu.Lock()
	broken := p.broken
	p.links[l] = true
	p.mu.Unlock()
	if broken {
		return false
	}
	server, err := dial(p.life, p.server, serverWithin)
	if err != nil {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	l.server = server
	return !l.isCut
}

func (p *proxy) forget(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
}

// pump passes on the messages of one direction.
func (p *proxy) pump(l *link, from, to *net.TCPConn, reply bool) {
	buffer := make([]byte, messageBytes)
	for {
		n, err := from.Read(buffer)
		if errors.Is(err, io.EOF) {
			_ = to.CloseWrite() // if it has gone, the other direction will notice
			return
		}
		if err != nil || !p.admit(l, buffer[:n], reply) {
			p.cut(l)
			return
		}
		_, err = to.Write(buffer[:n])
		if err != nil && reply {
			p.cut(l)
		}
		// A server that has gone may have said why, which the other pump still passes on.
		if err != nil {
			return
		}
	}
}

func (p *proxy) cut(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.cut()
}

// cut resets the client's connection. The server's is closed in the usual way,
// so that it still gets all that was passed on.
func (l *link) cut() {
	l.isCut = true
	_ = l.client.SetLinger(0) // each fails only if it is closed already
	_ = l.client.Close()
	if l.server != nil {
		_ = l.server.Close()
	}
}
