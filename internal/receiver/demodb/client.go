package demodb

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"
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

	conn    net.Conn
	replies *bufio.Reader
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
		return tx.err
	}
	if _, err := c.ask("commit"); err != nil {
		return fmt.Errorf("%w: %w", ErrCommit, err)
	}
	return nil
}

func (c *Client) begin() error {
	// A connection may have died while it was idle, which is no reason to fail.
	if c.conn != nil {
		if _, err := c.ask("begin"); err == nil {
			return nil
		}
	}
	conn, err := c.Dial(c.Address)
	if err != nil {
		return err
	}
	c.conn = conn
	c.replies = bufio.NewReader(conn)
	_, err = c.ask("begin")
	return err
}

// ask sends a command and returns the first line of its reply.
func (c *Client) ask(command string) (string, error) {
	_ = c.conn.SetDeadline(time.Now().Add(timeout)) // if the connection is closed, the write says so
	if _, err := fmt.Fprintln(c.conn, command); err != nil {
		return "", c.fail(err)
	}
	reply, err := c.readLine()
	if strings.HasPrefix(reply, "error") {
		return "", c.fail(errors.New(reply))
	}
	return reply, err
}

func (c *Client) readLine() (string, error) {
	line, err := c.replies.ReadString('\n')
	if err != nil {
		return "", c.fail(err)
	}
	return strings.TrimSuffix(line, "\n"), nil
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

// Tx is a transaction. A key may be any text, and a value any one line.
type Tx struct {
	client *Client
	err    error
}

func (t *Tx) ask(verb, table, key, value string) string {
	if t.err != nil {
		return ""
	}
	var reply string
	reply, t.err = t.client.ask(strings.TrimSpace(verb + " " + table + " " + url.QueryEscape(key) + " " + value))
	return reply
}

// Insert adds a row, and reports false if its key is taken.
func (t *Tx) Insert(table, key, value string) bool {
	return t.ask("insert into", table, key, value) == "inserted"
}

// Update changes a row, if it is there.
func (t *Tx) Update(table, key, value string) { t.ask("update", table, key, value) }

// Delete removes a row, if it is there.
func (t *Tx) Delete(table, key string) { t.ask("delete from", table, key, "") }

// Has reports whether a row is there.
func (t *Tx) Has(table, key string) bool {
	return strings.HasPrefix(t.ask("select from", table, key, ""), "row ")
}

// All returns the values of a table, oldest first.
func (t *Tx) All(table string) []string {
	reply := t.ask("select from", table, "", "")
	if t.err != nil {
		return nil
	}
	var count int
	if _, err := fmt.Sscanf(reply, "rows %d", &count); err != nil {
		t.err = t.client.fail(fmt.Errorf("it replied %.40q", reply))
	}
	var values []string
	for t.err == nil && len(values) < count {
		var value string
		value, t.err = t.client.readLine()
		values = append(values, value)
	}
	return values
}
