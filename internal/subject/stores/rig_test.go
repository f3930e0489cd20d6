package stores

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/ncruces/go-sqlite3"

	"github.com/sursa-sim/sursa-sim/internal/subject/address"
	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
	"github.com/sursa-sim/sursa-sim/internal/testserver"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func randomHex(bytes int) string {
	b := make([]byte, bytes)
	_, _ = rand.Read(b)
	return hex.EncodeToString(b)
}

func expect(s *Stores, cardID string) Event {
	if cardID == "" {
		cardID = "card_" + randomHex(8)
	}
	e := Event{ID: "evt_" + randomHex(16), CardID: cardID, Mark: "mk" + randomHex(6), Sequence: time.Now().Unix() + 77}
	e.CreatedAt = time.Now().Add(-100 * time.Second).Truncate(time.Second)
	s.Expect(e)
	return e
}

func serverAt(kind address.Kind, hostAndPort, database string) address.Server {
	host, port, _ := net.SplitHostPort(hostAndPort)
	server := address.Server{Kind: kind, Host: host, Port: port, User: testserver.User, Password: testserver.Password, Database: database}
	if kind == address.Redis {
		server.User = ""
	}
	return server
}

// sqlRig is a SQL database with a connection of the test's own, on which triggers run.
type sqlRig struct {
	config Config
	exec   func(statement string)
	// reader shows what is there.
	reader dialect
	// serial and moment are the types of a numbered key and of a time.
	serial, moment string
	// trigger makes each update of a table add a row to audit.
	trigger func(table string) string
	stores  *Stores
}

var sqlRigs = map[string]func(*testing.T) *sqlRig{
	"PostgreSQL": func(t *testing.T) *sqlRig {
		server := serverAt(address.Postgres, testserver.Postgres(t), "postgres")
		conn := must(pgconn.Connect(t.Context(), fmt.Sprintf("postgres://%s:%s@%s/postgres?TimeZone=UTC", server.User, server.Password, server.Address())))
		r := &sqlRig{config: Config{Name: "DB", Server: server}, serial: "serial primary key", moment: "timestamptz"}
		r.exec = func(statement string) { must(0, conn.Exec(context.Background(), statement).Close()) }
		r.exec("create function audit() returns trigger language plpgsql as $$ begin insert into audit values (1); return new; end $$")
		r.trigger = func(table string) string {
			return "create trigger audited after update on " + table + " for each row execute function audit()"
		}
		r.reader = must(openPostgres(t.Context(), server, "postgres")).(*sqlDatabase).dialect
		return r
	},
	"MySQL": func(t *testing.T) *sqlRig {
		server := serverAt(address.MySQL, testserver.MySQL(t), "app")
		db := must(sql.Open("mysql", fmt.Sprintf("%s:%s@tcp(%s)/app?time_zone=%%27%%2B00%%3A00%%27", server.User, server.Password, server.Address())))
		r := &sqlRig{config: Config{Name: "DB", Server: server}, serial: "serial primary key", moment: "datetime(6)"}
		r.exec = func(statement string) { must(db.Exec(statement)) }
		r.trigger = func(table string) string {
			return "create trigger audited_" + table + " after update on " + table + " for each row insert into audit values (1)"
		}
		r.reader = must(openMySQL(t.Context(), server, "app")).(*sqlDatabase).dialect
		return r
	},
	"SQLite":            func(t *testing.T) *sqlRig { return sqliteRig(t, "delete") },
	"SQLite with a log": func(t *testing.T) *sqlRig { return sqliteRig(t, "wal") },
}

func sqliteRig(t *testing.T, journal string) *sqlRig {
	path := filepath.Join(t.TempDir(), "my app?.db")
	conn := must(sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE))
	t.Cleanup(func() { _ = conn.Close() })
	r := &sqlRig{config: Config{Name: "DB", File: path}, serial: "integer primary key", moment: "text", reader: &sqlite{path: path}}
	r.exec = func(statement string) { must(0, conn.Exec(statement)) }
	r.exec("pragma synchronous = off; pragma journal_mode = " + journal)
	r.trigger = func(table string) string {
		return "create trigger audited_" + table + " after update on " + table + " begin insert into audit values (1); end"
	}
	return r
}

func (r *sqlRig) open(t testing.TB) {
	r.stores = Open(context.Background(), []Config{r.config})
	if status := r.stores.Status()[0]; !status.Reads {
		t.Fatal(status.Problem)
	}
}

var touched = regexp.MustCompile(`(?:into|update|from|select) (\w+)`)

// send runs a statement as the receiver would through a proxy. Its format is its shape.
func (r *sqlRig) send(format string, values ...any) {
	statement := fmt.Sprintf(format, values...)
	op := &protocol.Operation{Shape: format, Writes: true, Durable: true, Request: []byte(statement)}
	op.Touches = touched.FindStringSubmatch(statement)[1:]
	if r.config.File != "" {
		r.stores.Calling(context.Background(), &protocol.Operation{})
		r.exec(statement)
		return
	}
	r.stores.Prepare(context.Background(), "DB", op)
	r.exec(statement)
	op.Rows = 1
	r.stores.Note(context.Background(), "DB", op)
}

func (r *sqlRig) show(statement string) string {
	var lines []string
	must(0, r.reader.query(context.Background(), statement, nil, func(row []cell) {
		lines = append(lines, strings.ReplaceAll(nameOf(row), nameSeparator, " | "))
	}))
	return strings.Join(lines, "\n")
}

// stamp writes a time as all three take it.
func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05.000000") }

// watch plays an ordinary event under study.
func watch(s *Stores, cardID string, accept, work func(Event)) (Event, *Survey) {
	e := expect(s, cardID)
	defer s.Study(e.ID)()
	accept(e)
	s.Answered(context.Background())
	work(e)
	return e, s.Finished(context.Background())
}
