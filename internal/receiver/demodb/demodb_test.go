package demodb

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
)

func start(t *testing.T) *Server {
	s, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// converse plays lines of "command => reply" on a new connection.
func converse(t *testing.T, s *Server, transcript string) net.Conn {
	t.Helper()
	conn, err := Dial(s.Address())
	if err != nil {
		t.Fatal(err)
	}
	replies := bufio.NewReader(conn)
	for line := range strings.Lines(strings.TrimSpace(transcript)) {
		command, reply, _ := strings.Cut(strings.TrimSpace(line), " => ")
		fmt.Fprintln(conn, command)
		for want := range strings.SplitSeq(reply, " | ") {
			if got, _ := replies.ReadString('\n'); got != want+"\n" {
				t.Fatalf("%s: got %q, want %q", command, got, want)
			}
		}
	}
	return conn
}

func TestOnlyACommitLasts(t *testing.T) {
	s := start(t)
	cut := converse(t, s, `
		select from t => error: begin a transaction first
		begin => ok
		insert into t z first value => inserted
		insert into t a second => inserted
		insert into t z again => exists
		drop t => error: unknown command
		commit => ok
		begin => ok
		update t z changed => updated
		select from t z => row changed
		delete from t a => deleted
		delete from t a => none
		rollback => ok
		begin => ok
		insert into t lost value => inserted`)
	_, _ = io.WriteString(cut, "commit") // with no end of line
	_ = cut.Close()
	converse(t, s, `
		begin => ok
		select from t => rows 2 | first value | second`)
}

func TestTheClientOutlivesAnIdleConnection(t *testing.T) {
	c := &Client{Address: start(t).Address(), Dial: Dial}
	defer c.Close()
	if err := c.Transact(func(tx *Tx) { tx.Insert("t", "a key\nof two lines", "value") }); err != nil {
		t.Fatal(err)
	}
	_ = c.conn.Close()
	var values []string
	err := c.Transact(func(tx *Tx) { values = tx.All("t") })
	if err != nil || !slices.Equal(values, []string{"value"}) {
		t.Errorf("got %q, %v", values, err)
	}
}
