package demodb

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// timeout is well inside the 10 s that Sursa waits for an answer.
const timeout = 2 * time.Second

// ErrCommit marks a transaction that failed at its commit, and so may or may
// not have taken effect.
var ErrCommit = errors.New("commit")

// Dial opens a connection to the server at address.
func Dial(address string) (net.Conn, error) { return net.DialTimeout("tcp", address, timeout) }

// Client keeps one connection, and opens another when that one fails. It is
// for one goroutine at a time.
type Client struct {
	Address string
	Dial    func(address string) (net.Conn, error)

	conn     net.Conn
	frontend *pgproto3.Frontend
}

// Transact runs the commands of fn and commits them. After one has failed the
// rest do nothing, and Transact returns its error.
func (c *Client) Transact(fn func(*Tx)) error {
	if err := c.begin(); err != nil {
		return err
	}
	tx := &Tx{client: c}
	fn(tx)
	if tx.err != nil {
		if c.conn != nil {
			_, _ = c.ask("ROLLBACK") // if that fails too, the connection is dropped
		}
		return tx.err
	}
	if _, err := c.ask("COMMIT"); err != nil {
		return fmt.Errorf("%w: %w", ErrCommit, err)
	}
	return nil
}

func (c *Client) begin() error {
	// A connection may have died while it was idle, which is no reason to fail.
	if c.conn != nil {
		if _, err := c.ask("BEGIN"); err == nil {
			return nil
		}
	}
	c.Close()
	conn, err := c.Dial(c.Address)
	if err != nil {
		return err
	}
	c.conn, c.frontend = conn, pgproto3.NewFrontend(conn, conn)
	login := &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": "demo"}}
	if _, err = c.send(login); err == nil {
		_, err = c.ask("BEGIN")
	}
	return err
}

// result is the values that a statement returned, and how many rows it returned or changed.
type result struct {
	values []string
	rows   int64
}

func (c *Client) ask(statement string) (result, error) {
	return c.send(&pgproto3.Query{String: statement})
}

// send waits for the whole reply. If that is the server's error, the connection is kept.
func (c *Client) send(message pgproto3.FrontendMessage) (r result, refusal error) {
	_ = c.conn.SetDeadline(time.Now().Add(timeout)) // if the connection is closed, the write says so
	c.frontend.Send(message)
	if err := c.frontend.Flush(); err != nil {
		return result{}, c.fail(err)
	}
	for {
		reply, err := c.frontend.Receive()
		if err != nil {
			return result{}, c.fail(err)
		}
		switch reply := reply.(type) {
		case *pgproto3.DataRow:
			r.values = append(r.values, string(bytes.Join(reply.Values, nil)))
		case *pgproto3.CommandComplete:
			r.rows = pgconn.NewCommandTag(string(reply.CommandTag)).RowsAffected()
		case *pgproto3.ErrorResponse:
			refusal = pgconn.ErrorResponseToPgError(reply)
		case *pgproto3.ReadyForQuery:
			return r, refusal
		}
	}
}

// fail drops the connection, which rolls its transaction back.
func (c *Client) fail(err error) error {
	c.Close()
	return fmt.Errorf("lost the connection to the database: %w", err)
}

// Close drops the connection, if there is one.
func (c *Client) Close() {
	if c.conn != nil {
		_ = c.conn.Close() // nothing is buffered
		c.conn = nil
	}
}

// Tx is a transaction. A key may be any text, and a value any without a NUL.
type Tx struct {
	client *Client
	err    error
}

// ask fills in a statement's table, and its values in place of each question mark.
func (t *Tx) ask(statement, table string, values ...string) result {
	if t.err != nil {
		return result{}
	}
	parts := strings.Split(strings.Replace(statement, anyTable, table, 1), "?")
	for i, value := range values {
		parts[i] += "'" + strings.ReplaceAll(value, "'", "''") + "'"
	}
	var r result
	r, t.err = t.client.ask(strings.Join(parts, ""))
	return r
}

// Insert adds a row, and reports false if its key is taken.
func (t *Tx) Insert(table, key, value string) bool {
	return t.ask(insertRow, table, url.QueryEscape(key), value).rows > 0
}

// Update changes a row, if it is there.
func (t *Tx) Update(table, key, value string) { t.ask(updateRow, table, value, url.QueryEscape(key)) }

// Delete removes a row, if it is there.
func (t *Tx) Delete(table, key string) { t.ask(deleteRow, table, url.QueryEscape(key)) }

// Has reports whether a row is there.
func (t *Tx) Has(table, key string) bool {
	return t.ask(selectRow, table, url.QueryEscape(key)).rows > 0
}

// All returns the values of a table, oldest first.
func (t *Tx) All(table string) []string { return t.ask(selectAll, table).values }
