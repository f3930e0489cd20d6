package subject

import (
	"context"
	"net"
	"sync"

	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
	"github.com/sursa-sim/sursa-sim/internal/wire"
)

// proxy stands between the receiver and a server. It implements Dependency.
type proxy struct {
	*ports
	interception
	name   string
	server wire.Target
	// tls is nil if TLS is passed through.
	tls     *protocol.TLS
	life    context.Context
	endLife context.CancelFunc

	mu     sync.Mutex
	broken bool
	links  map[*link]bool
	// toldOfTLS is set once tlsFellBack has reported this proxy.
	toldOfTLS bool
}

// link is one connection through a proxy. The proxy's lock guards it.
type link struct {
	client *caller
	// server is nil while it is dialled.
	server *net.TCPConn
	isCut  bool
}

func newProxy(name, listen string, server wire.Target, tls *protocol.TLS) (*proxy, error) {
	ports, err := newPorts(listen)
	if err != nil {
		return nil, err
	}
	p := &proxy{name: name, ports: ports, server: server, tls: tls, links: map[*link]bool{}}
	p.life, p.endLife = context.WithCancel(context.Background())
	go p.each(p.serve)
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

func (p *proxy) serve(client *caller) {
	l := &link{client: client}
	defer p.forget(l)
	if !p.connect(l) {
		p.cut(l)
		return
	}
	protocol.Relay(protocol.Link{
		Client: client,
		Server: l.server,
		TLS:    p.tls,
		Cut:    func() { p.cut(l) },
		Ask: func(op protocol.Operation) (Ruling, func(protocol.Operation) Ruling) {
			return p.begin(&Operation{Operation: op, In: p.name, Process: client.process, Connection: client.number})
		},
	})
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

func (p *proxy) cut(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.cut()
}

// cut resets the client's connection. The server's is closed in the usual way,
// so that it still gets all that was passed on.
func (l *link) cut() {
	l.isCut = true
	l.client.reset()
	if l.server != nil {
		_ = l.server.Close() // it fails only if it is closed already
	}
}
