package subject

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/sursa-sim/sursa-sim/internal/subject/address"
	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
	"github.com/sursa-sim/sursa-sim/internal/wire"
)

// readableTLS returns nil where TLS has to be passed through: to another
// machine, and for a client that is known to need the server's own.
func (o *Opened) readableTLS(server address.Server) *protocol.TLS {
	t := server.TLS
	if server.Remote || t.RootCert != "" || t.Cert != "" {
		return nil
	}
	// Node checks the certificate in every mode, and has to be given a local server's.
	nodeTrusts, _ := o.variable("NODE_EXTRA_CA_CERTS")
	switch {
	case t.Mode == "", t.Mode == "disable", t.Mode == "prefer":
	case t.Mode == "require" && server.Kind == address.Postgres && nodeTrusts == "":
	default:
		return nil
	}
	return &protocol.TLS{Wanted: sync.OnceValue(func() bool { return offersTLS(server) && admitsWithoutTLS(server) })}
}

// offersTLS asks a PostgreSQL server.
func offersTLS(server address.Server) bool {
	answer := make([]byte, 1)
	askPostgres(server, &pgproto3.SSLRequest{}, func(r io.Reader) { _, _ = r.Read(answer) })
	return answer[0] == 'S'
}

// admitsWithoutTLS begins a login, and leaves before the password.
func admitsWithoutTLS(server address.Server) bool {
	admits := true
	if server.User == "" {
		return admits
	}
	login := &pgproto3.StartupMessage{
		ProtocolVersion: pgproto3.ProtocolVersion30,
		Parameters:      map[string]string{"user": server.User, "database": server.Database},
	}
	askPostgres(server, login, func(r io.Reader) {
		answer, _ := pgproto3.NewFrontend(r, io.Discard).Receive()
		_, isRefusal := answer.(*pgproto3.ErrorResponse)
		admits = !isRefusal
	})
	return admits
}

// askPostgres sends one message on a connection of its own. If that fails, read is not called.
func askPostgres(server address.Server, message pgproto3.FrontendMessage, read func(io.Reader)) {
	conn, err := dial(context.Background(), wire.Target{Hostname: server.Host, Port: server.Port}, serverWithin)
	if err != nil {
		return
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(serverWithin)) // if it is closed, the write says so
	client := pgproto3.NewFrontend(conn, conn)
	client.Send(message)
	if client.Flush() == nil {
		read(conn)
	}
}

// tlsFellBack reports whether a client has turned out to need its server's own
// TLS since the last call. It has that from now on, so a start that failed is worth another try.
func (o *Opened) tlsFellBack() bool {
	fellBack := false
	for _, d := range o.Dependencies {
		if p, ok := d.(*proxy); ok && p.tls.FellBack() {
			p.mu.Lock()
			fellBack = fellBack || !p.toldOfTLS
			p.toldOfTLS = true
			p.mu.Unlock()
		}
	}
	return fellBack
}
