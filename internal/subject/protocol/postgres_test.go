package protocol_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
	"github.com/sursa-sim/sursa-sim/internal/testserver"
)

func postgresURL(user, address, options string) string {
	return fmt.Sprintf("postgres://%s:%s@%s/postgres?%s", user, testserver.Password, address, options)
}

// postgresSession is a connection through a watcher, with an empty table t.
type postgresSession struct {
	*watcher
	*pgx.Conn
	ctx context.Context
}

func (s postgresSession) run(sql string, values ...any) error {
	return second(s.Exec(s.ctx, sql, values...))
}

// holds checks the table and the connection, and forgets the operations so far.
func (s postgresSession) holds(want string) {
	s.t.Helper()
	var got string
	must(s.t, s.QueryRow(s.ctx, "select coalesce(string_agg(id, ' ' order by id), '') from t").Scan(&got))
	if got != want || s.PgConn().TxStatus() != 'I' {
		s.t.Errorf("the table holds %q, want %q; the status is %c", got, want, s.PgConn().TxStatus())
	}
	s.take()
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	server := testserver.Postgres(t)
	for name, test := range map[string]func(*testing.T, postgresSession){
		"transaction": postgresTransaction, "refusals": postgresRefusals, "batch": postgresBatch, "copy": postgresCopy, "sidelines": postgresSidelines,
	} {
		for _, mode := range []string{"cache_statement", "describe_exec", "exec", "simple_protocol"} {
			if name == "batch" && mode == "simple_protocol" {
				continue // that is one query
			}
			t.Run(name+"/"+mode, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				w := watch(t, server, &protocol.TLS{Wanted: func() bool { return true }})
				conn, err := pgx.Connect(ctx, postgresURL(testserver.User, w.address, "sslmode=require&default_query_exec_mode="+mode))
				must(t, err)
				defer conn.PgConn().Conn().Close()
				s := postgresSession{w, conn, ctx}
				must(t, s.run("create temporary table t (id text primary key)"))
				s.take()
				test(t, s)
			})
		}
	}
	t.Run("tls", func(t *testing.T) { postgresTLS(t, server) })
}

func postgresTransaction(t *testing.T, s postgresSession) {
	must(t, s.run("begin"))
	must(t, s.run("insert into t values ($1), ($2)", "a", "b"))
	must(t, s.run("select id from t where id > $1 for update", ""))
	must(t, s.run("commit"))
	must(t, s.run("begin; select 1"))
	fails(t, s.run("insert into t values ($1)", "a"), "23505")
	must(t, s.run("commit"))
	must(t, s.run("delete from t where id = $1", "c"))
	s.saw(`
		begin | in=1
		insert into t values (?) | writes in=1 rows=2
		select id from t where id > ? for update | locks in=1 rows=2
		commit | commits durable in=1
		begin; select ? | in=2 rows=1
		insert into t values (?) | writes failed in=2
		commit | commits failed in=2
		delete from t where id = ? | writes durable`)

	must(t, s.run("select upper($1), lpad('', 3000000, 'x')", "evt_asked"))
	op := s.take()[0]
	if !protocol.Spell("evt_asked").In(op.Request) || !protocol.Spell("evt_asked").In(op.Reply) || len(op.Reply) != 1<<20 || op.Database != "postgres" {
		t.Errorf("%q, %d bytes of reply, in %s", op.Request, len(op.Reply), op.Database)
	}
}

func postgresRefusals(t *testing.T, s postgresSession) {
	insert := func(id string) error { return s.run("insert into t values ($1)", id) }
	s.refuse("insert")
	fails(t, insert("refused"), "40P01")
	must(t, insert("a"))
	s.saw("insert into t values (?) | writes failed \n insert into t values (?) | writes durable rows=1")

	must(t, s.run("begin; insert into t values ('b'); savepoint s1"))
	s.refuse("insert")
	fails(t, insert("refused"), "40P01")
	fails(t, insert("too late"), "25P02")
	must(t, s.run("rollback to s1; commit"))
	s.holds("a b")

	for _, commit := range []func() error{
		func() error { return s.run("commit") },
		func() error { return s.PgConn().ExecParams(s.ctx, "commit", nil, nil, nil, nil).Read().Err },
	} {
		must(t, s.run("begin; insert into t values ('rolled back')"))
		s.refuse("commit")
		fails(t, commit(), "40P01")
		s.holds("a b")
	}
}

func postgresBatch(t *testing.T, s postgresSession) {
	send := func(id string) error {
		var batch pgx.Batch
		batch.Queue("insert into t values ($1)", id)
		batch.Queue("update t set id = id where id = $1", id)
		batch.Queue("select 1")
		return s.SendBatch(s.ctx, &batch).Close()
	}
	must(t, send("a"))
	s.refuse("update")
	fails(t, send("b"), "40P01")
	s.saw(`
		insert into t values (?) | writes durable rows=1
		update t set id = id where id = ? | writes durable rows=1
		select ? | rows=1
		insert into t values (?) | writes durable rows=1
		update t set id = id where id = ? | writes failed
		select ? | failed`)
	s.holds("a")
}

func postgresCopy(t *testing.T, s postgresSession) {
	must(t, second(s.CopyFrom(s.ctx, pgx.Identifier{"t"}, []string{"id"}, pgx.CopyFromRows([][]any{{"evt_copied"}, {"b"}}))))
	if op := s.take()[0]; op.Rows != 2 || !op.Durable || !protocol.Spell("evt_copied").In(op.Request) {
		t.Errorf("%+v", op)
	}
	must(t, second(s.PgConn().CopyTo(s.ctx, io.Discard, "copy t to stdout")))
	s.refuse("copy")
	fails(t, second(s.PgConn().CopyFrom(s.ctx, strings.NewReader("c\n"), "copy t from stdin")), "40P01")
	s.saw("copy t to stdout | rows=2 \n copy t from stdin | writes failed")
	s.holds("b evt_copied")
}

func postgresSidelines(t *testing.T, s postgresSession) {
	must(t, s.Ping(s.ctx))
	must(t, s.run("listen jobs"))
	must(t, s.run("select pg_notify('jobs', $1)", "news"))
	must(t, second(s.WaitForNotification(s.ctx)))
	s.saw("listen jobs | \n select pg_notify(?) | writes durable rows=1")

	// The request to cancel goes on a connection of its own, and is lost if it comes too soon.
	sleeping, wake := context.WithCancel(s.ctx)
	defer wake()
	go func() {
		for sleeping.Err() == nil {
			time.Sleep(20 * time.Millisecond)
			_ = s.PgConn().CancelRequest(sleeping)
		}
	}()
	fails(t, s.run("select pg_sleep(50)"), "57014")
}

func postgresTLS(t *testing.T, server string) {
	admin, err := pgx.Connect(t.Context(), postgresURL(testserver.User, server, ""))
	must(t, err)
	defer admin.PgConn().Conn().Close()
	must(t, second(admin.Exec(t.Context(), "create user onlytls password '"+testserver.Password+"'")))
	for user, options := range map[string]string{"onlytls": "sslmode=require", testserver.User: "sslmode=verify-full"} {
		tls := &protocol.TLS{Wanted: func() bool { return true }}
		w := watch(t, server, tls)
		if _, err := pgx.Connect(t.Context(), postgresURL(user, w.address, options)); err == nil {
			t.Fatal(user, "was let in")
		}
		waitFor(t, tls.FellBack)
		conn, err := pgx.Connect(t.Context(), postgresURL(user, w.address, "sslmode=require"))
		must(t, err)
		w.take()
		must(t, second(conn.Exec(t.Context(), "select 1")))
		if ops := w.take(); len(ops) != 1 || !ops[0].Encrypted || !ops[0].Opaque || ops[0].Words != "" {
			t.Errorf("%+v", ops)
		}
		w.refuse("")
		if _, err := conn.Exec(t.Context(), "select 1"); err == nil || !conn.IsClosed() {
			t.Error("the refusal of an opaque operation was no cut:", err)
		}
	}
}

func waitFor(t *testing.T, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			t.Fatal("it never happened")
		}
	}
}
