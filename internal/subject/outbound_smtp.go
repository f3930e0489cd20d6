package subject

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"sync/atomic"
	"time"

	"github.com/emersion/go-smtp"
)

// helloWithin is how long a client has to begin with TLS, as on port 465. Any other waits for our greeting.
const helloWithin = 300 * time.Millisecond

// mailServer takes the connections of a stand-in for a mail server, with or without TLS.
type mailServer struct {
	*standIn
	tls *tls.Config
	// offersTLS says whether STARTTLS is offered. Most clients take it if it is,
	// and check the certificate. So the offer ends if one fails before any has succeeded.
	offersTLS, everTrusted atomic.Bool
	// beginsPlain is set once a client has waited for the greeting, so that the next need not.
	beginsPlain atomic.Bool
}

func (s *standIn) serveMail(config *tls.Config, offersTLS bool) {
	m := &mailServer{standIn: s, tls: config}
	m.offersTLS.Store(offersTLS)
	go s.each(m.serve)
}

func (m *mailServer) serve(from *caller) {
	defer context.AfterFunc(m.life, from.reset)()
	conn := &mailConn{Conn: from, reader: bufio.NewReader(from), closed: make(chan struct{}, 1)}
	var client net.Conn = conn
	startsTLS := !m.beginsPlain.Load() && conn.speaksFirst()
	var saidHello, trusted atomic.Bool
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) {
		_, isTLS := c.TLSConnectionState()
		trusted.Store(isTLS)
		m.beginsPlain.Store(!startsTLS)
		return &mailSession{standIn: m.standIn, from: from}, nil
	}))
	server.Domain, server.ErrorLog = "localhost", noLog
	server.AllowInsecureAuth, server.EnableSMTPUTF8, server.MaxLineLength = true, true, maxCallBody
	if startsTLS {
		client = tls.Server(conn, m.tls)
	} else if m.offersTLS.Load() {
		server.TLSConfig = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
			saidHello.Store(true)
			return m.tls, nil
		}}
	}
	_ = server.Serve(&oneConnection{Listener: m.ports, conn: client}) // it returns at once, with the connection in hand
	<-conn.closed
	if trusted.Load() {
		m.everTrusted.Store(true)
	} else if saidHello.Load() && !m.everTrusted.Load() {
		m.offersTLS.Store(false)
	}
}

// mailConn is a connection that can be peeked at, and says when it is closed.
type mailConn struct {
	net.Conn
	reader *bufio.Reader
	closed chan struct{}
}

func (c *mailConn) Read(data []byte) (int, error) { return c.reader.Read(data) }

func (c *mailConn) Close() error {
	select {
	case c.closed <- struct{}{}:
	default:
	}
	return c.Conn.Close()
}

// speaksFirst reports whether the client begins with a TLS handshake.
func (c *mailConn) speaksFirst() bool {
	const handshake = 22
	_ = c.SetReadDeadline(time.Now().Add(helloWithin)) // if it is closed, the next read says so
	first, err := c.reader.Peek(1)
	_ = c.SetReadDeadline(time.Time{})
	return err == nil && first[0] == handshake
}

// oneConnection is a listener that has only that, since go-smtp serves only listeners.
type oneConnection struct {
	net.Listener
	conn net.Conn
}

func (l *oneConnection) Accept() (conn net.Conn, err error) {
	if conn, l.conn = l.conn, nil; conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}
