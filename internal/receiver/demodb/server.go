// Package demodb is a tiny key-value database behind a socket. It gives the
// reference receiver a dependency that can be broken, with nothing to install.
//
// It speaks PostgreSQL's simple protocol, so that a proxy sees what it would of a
// real database. It knows BEGIN, COMMIT, ROLLBACK and the five statements in
// session.go, to the letter. Rows are reached only in a transaction. Transactions
// run one at a time, and one whose connection ends is rolled back.
package demodb

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

const (
	maxStatement = 1 << 20
	// maxIdle ends a transaction whose client has gone quiet, since it holds up all others.
	maxIdle = 5 * time.Second
)

// Server holds its tables in memory.
type Server struct {
	listener net.Listener
	stop     context.CancelFunc
	sessions sync.WaitGroup

	// transaction is held from begin to commit, and guards the fields below.
	transaction sync.Mutex
	tables      map[string]table
	inserts     int
}

type table map[string]row

type row struct {
	value  string
	number int // its place in the order of insertion
}

// Start serves an empty database on a free port of loopback, until Close.
func Start() (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot start the demo database: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{listener: listener, stop: stop, tables: map[string]table{}}
	s.sessions.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			s.sessions.Go(func() { s.serve(ctx, conn) })
		}
	})
	return s, nil
}

// Address returns the server's host:port.
func (s *Server) Address() string { return s.listener.Addr().String() }

// Close ends every connection.
func (s *Server) Close() {
	_ = s.listener.Close() // it fails only if it is closed already
	s.stop()
	s.sessions.Wait()
}

func (s *Server) serve(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	forget := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer forget()
	client := &session{server: s, status: idle}
	defer client.rollback()
	backend := pgproto3.NewBackend(conn, conn)
	backend.SetMaxBodyLen(maxStatement)
	if !greet(conn, backend) {
		return
	}
	for {
		backend.Send(&pgproto3.ReadyForQuery{TxStatus: client.status})
		if backend.Flush() != nil {
			return
		}
		message, err := backend.Receive()
		query, isQuery := message.(*pgproto3.Query)
		if err != nil || !isQuery {
			return
		}
		for _, reply := range client.run(query.String) {
			backend.Send(reply)
		}
		var deadline time.Time
		if client.status != idle {
			deadline = time.Now().Add(maxIdle)
		}
		_ = conn.SetDeadline(deadline) // if the connection is closed, the write says so
	}
}

// greet lets anybody log in, without TLS.
func greet(conn net.Conn, backend *pgproto3.Backend) bool {
	for {
		message, err := backend.ReceiveStartupMessage()
		if _, isLogin := message.(*pgproto3.StartupMessage); isLogin {
			backend.Send(&pgproto3.AuthenticationOk{})
			return true
		}
		if _, wantsTLS := message.(*pgproto3.SSLRequest); err != nil || !wantsTLS {
			return false
		}
		_, _ = conn.Write([]byte{'N'}) // if it has gone, the next read says so
	}
}
