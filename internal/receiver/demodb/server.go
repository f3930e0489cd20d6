// Package demodb is a tiny key-value database behind a socket. It gives the
// reference receiver a dependency that can be broken, with nothing to install.
//
// A command is a line, and so is its reply:
//
//	begin, commit, rollback      ok
//	insert into TABLE KEY VALUE  inserted, or exists
//	update TABLE KEY VALUE       updated, or none
//	delete from TABLE KEY        deleted, or none
//	select from TABLE KEY        row VALUE, or none
//	select from TABLE            rows N, and then N values, oldest first
//
// Any other reply starts with "error". Rows are reached only in a transaction.
// Transactions run one at a time, and one whose connection ends is rolled back.
package demodb

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	maxLine = 1 << 20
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
	client := &session{server: s}
	defer client.rollback()
	commands := bufio.NewReaderSize(conn, maxLine)
	for {
		// Half a command, from a connection that was cut, must not be run.
		line, err := commands.ReadSlice('\n')
		if err != nil {
			return
		}
		reply := client.run(strings.TrimSpace(string(line)))
		var deadline time.Time
		if client.inTransaction {
			deadline = time.Now().Add(maxIdle)
		}
		_ = conn.SetDeadline(deadline) // if the connection is closed, the write says so
		if _, err := fmt.Fprintln(conn, reply); err != nil {
			return
		}
	}
}

// session is the state of one connection.
type session struct {
	server        *Server
	inTransaction bool
	undo          []func()
}

var rowCommands = map[string]func(c *session, t table, key, value string) string{
	"insert into ": (*session).insert,
	"update ":      (*session).update,
	"delete from ": (*session).delete,
	"select from ": (*session).selectRows,
}

func (c *session) run(line string) string {
	switch {
	case line == "begin" && !c.inTransaction:
		c.server.transaction.Lock()
		c.inTransaction = true
		return "ok"
	case !c.inTransaction:
		return "error: begin a transaction first"
	case line == "commit":
		c.end()
		return "ok"
	case line == "rollback":
		c.rollback()
		return "ok"
	}
	for verb, command := range rowCommands {
		arguments, found := strings.CutPrefix(line, verb)
		if !found {
			continue
		}
		name, rest, _ := strings.Cut(arguments, " ")
		key, value, _ := strings.Cut(rest, " ")
		if c.server.tables[name] == nil {
			c.server.tables[name] = table{}
		}
		return command(c, c.server.tables[name], key, value)
	}
	return "error: unknown command"
}

func (c *session) end() {
	c.undo = nil
	c.inTransaction = false
	c.server.transaction.Unlock()
}

func (c *session) rollback() {
	if !c.inTransaction {
		return
	}
	for _, undo := range slices.Backward(c.undo) {
		undo()
	}
	c.end()
}

func (c *session) insert(t table, key, value string) string {
	if _, exists := t[key]; exists {
		return "exists"
	}
	c.server.inserts++
	t[key] = row{value, c.server.inserts}
	c.undo = append(c.undo, func() { delete(t, key) })
	return "inserted"
}

func (c *session) update(t table, key, value string) string {
	old, exists := t[key]
	if !exists {
		return "none"
	}
	t[key] = row{value, old.number}
	c.undo = append(c.undo, func() { t[key] = old })
	return "updated"
}

func (c *session) delete(t table, key, _ string) string {
	old, exists := t[key]
	if !exists {
		return "none"
	}
	delete(t, key)
	c.undo = append(c.undo, func() { t[key] = old })
	return "deleted"
}

func (c *session) selectRows(t table, key, _ string) string {
	if key != "" {
		found, exists := t[key]
		if !exists {
			return "none"
		}
		return "row " + found.value
	}
	lines := []string{fmt.Sprint("rows ", len(t))}
	for _, r := range slices.SortedFunc(maps.Values(t), func(a, b row) int { return cmp.Compare(a.number, b.number) }) {
		lines = append(lines, r.value)
	}
	return strings.Join(lines, "\n")
}
