package protocol_test

import (
	"database/sql"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
	"github.com/sursa-sim/sursa-sim/internal/testserver"
)

func openMySQL(t *testing.T, address, options string) *sql.DB {
	db, err := sql.Open("mysql", fmt.Sprintf("%s:%s@tcp(%s)/app?readTimeout=1m&%s", testserver.User, testserver.Password, address, options))
	must(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestMySQL(t *testing.T) {
	t.Parallel()
	server := testserver.MySQL(t)
	mysql.RegisterReaderHandler("rows", func() io.Reader { return strings.NewReader("x\ny\n") })
	for name, options := range map[string]string{"prepared": "", "text": "&interpolateParams=true"} {
		t.Run(name, func(t *testing.T) {
			w := watch(t, server, new(protocol.TLS))
			mysqlSession(t, w, openMySQL(t, w.address, "tls=preferred&multiStatements=true"+options))
		})
	}
	for name, options := range map[string]string{"compressed": "compress=true", "encrypted": "tls=skip-verify"} {
		t.Run(name, func(t *testing.T) {
			w := watch(t, server, nil)
			db := openMySQL(t, w.address, options)
			must(t, db.Ping())
			w.take()
			must(t, second(db.Exec("select 1")))
			w.saw("a request | writes durable rows=1")
		})
	}
	t.Run("a client that insists on TLS", func(t *testing.T) {
		tls := new(protocol.TLS)
		db := openMySQL(t, watch(t, server, tls).address, "tls=skip-verify")
		fails(t, db.Ping(), "TLS")
		waitFor(t, tls.FellBack)
		must(t, db.Ping())
	})
}

func mysqlSession(t *testing.T, w *watcher, db *sql.DB) {
	run := func(statement string, values ...any) error { return second(db.Exec(statement, values...)) }
	must(t, run("create temporary table t (id varchar(20) primary key)"))
	if op := w.take()[0]; op.Database != "app" {
		t.Errorf("the database is %q", op.Database)
	}
	must(t, run("start transaction"))
	must(t, run("insert into t values (?), (?)", "a", `b\'`))
	must(t, run("select id, 1 from t where id > ? for update", ""))
	must(t, run("commit"))
	fails(t, run("insert into t values (?)", "a"), "1062")
	fails(t, second(db.Prepare("nonsense")), "1064")
	must(t, run("select 1; select 2 from t; delete from t where id = 'c'"))
	must(t, run("set autocommit = 0"))
	must(t, run("insert into t values (?)", "c"))
	w.refuse("update")
	fails(t, run("update t set id = ? where id = 'c'", "d"), "1213")
	must(t, run("insert into t values (?)", "e"))
	w.refuse("commit")
	fails(t, run("commit"), "1213")
	must(t, run("select id from t"))
	must(t, run("load data local infile 'Reader::rows' into table t"))
	must(t, run("commit"))
	w.saw(`
		start transaction | in=1
		insert into t values (?) | writes in=1 rows=2
		select id, ? from t where id > ? for update | locks in=1 rows=2
		commit | commits durable in=1
		insert into t values (?) | writes failed
		select ?; select ? from t; delete from t where id = ? | writes durable rows=3
		set autocommit = ? |
		insert into t values (?) | writes in=2 rows=1
		update t set id = ? where id = ? | writes failed in=2
		insert into t values (?) | writes in=3 rows=1
		commit | commits failed in=3
		select id from t | in=4 rows=2
		load data local infile ? into table t | writes in=4 rows=2
		commit | commits durable in=4`)

	// This takes two packets each way.
	long := strings.Repeat("x", 1<<24+10)
	var got string
	w.refuse("select")
	fails(t, db.QueryRow("select ?", long).Scan(&got), "1213")
	must(t, db.QueryRow("select ?", long).Scan(&got))
	if ops := w.take(); got != long || len(ops) != 2 || ops[1].Rows != 1 {
		t.Errorf("%d bytes, in %d operations", len(got), len(ops))
	}
}
