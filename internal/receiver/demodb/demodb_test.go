package demodb

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func start(t *testing.T) *Server {
	s, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// converse plays lines of "statement => reply" on a new connection, with PostgreSQL's own driver.
func converse(t *testing.T, s *Server, transcript string) *pgconn.PgConn {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), "postgres://demo@"+s.Address()+"?sslmode=prefer")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(strings.TrimSpace(transcript)) {
		statement, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		results, err := conn.Exec(t.Context(), statement).ReadAll()
		got := "error"
		if err == nil {
			got = strings.TrimSuffix(fmt.Sprintf("%s %s", results[0].CommandTag, results[0].Rows), " []")
		}
		if got != want {
			t.Fatalf("%s: got %q, want %q", statement, got, want)
		}
	}
	return conn
}

func TestOnlyACommitLasts(t *testing.T) {
	s := start(t)
	cut := converse(t, s, `
		SELECT value FROM t => error
		BEGIN => BEGIN
		INSERT INTO t VALUES ('z', 'it''s first') ON CONFLICT DO NOTHING => INSERT 0 1
		INSERT INTO t VALUES ('a', '') ON CONFLICT DO NOTHING => INSERT 0 1
		INSERT INTO t VALUES ('z', 'again') ON CONFLICT DO NOTHING => INSERT 0 0
		COMMIT => COMMIT
		BEGIN => BEGIN
		UPDATE t SET value = 'changed?' WHERE key = 'z' => UPDATE 1
		SELECT value FROM t WHERE key = 'z' => SELECT 1 [[changed?]]
		DELETE FROM t WHERE key = 'a' => DELETE 1
		DELETE FROM t WHERE key = 'a' => DELETE 0
		DELETE FROM t WHERE key = ? => error
		SELECT value FROM t => error
		COMMIT => ROLLBACK
		BEGIN => BEGIN
		DELETE FROM t WHERE key = 'z' => DELETE 1
		ROLLBACK; DROP TABLE t => error
		BEGIN => BEGIN
		INSERT INTO t VALUES ('lost', 'value') ON CONFLICT DO NOTHING => INSERT 0 1`)
	_ = cut.Conn().Close()
	converse(t, s, `
		BEGIN => BEGIN
		SELECT value FROM t => SELECT 2 [[it's first] []]`)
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
