package subject

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
	"github.com/sursa-sim/sursa-sim/internal/testserver"
)

const eventID = "evt_01HZX4Q7K2M9"

// database answers each line with "ok", a select with a row, and the end of its input with "bye".
type database struct {
	Dependency
	t     testing.TB
	front string
	mu    sync.Mutex
	heard []string
}

func newDatabase(t testing.TB) *database {
	l := listen(t, anyLoopbackPort)
	front := closedTarget(t)
	o := open(t, Config{Dependencies: []string{front.Port + "=" + l.Addr().String()}})
	d := &database{Dependency: o.Dependencies[0], t: t, front: "127.0.0.1:" + front.Port}
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			go d.serve(conn)
		}
	}()
	return d
}

func (d *database) serve(conn net.Conn) {
	defer conn.Close()
	lines := bufio.NewScanner(conn)
	for lines.Scan() {
		d.mu.Lock()
		d.heard = append(d.heard[max(len(d.heard)-100, 0):], lines.Text())
		d.mu.Unlock()
		if strings.HasPrefix(lines.Text(), "select") {
			fmt.Fprintln(conn, "private row, and", eventID)
		} else {
			fmt.Fprintln(conn, "ok")
		}
	}
	fmt.Fprintln(conn, "bye")
}

func (d *database) hasHeard(line string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Contains(d.heard, line)
}

func (d *database) dial(address string) net.Conn {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		d.t.Fatal(err)
	}
	_ = conn.SetDeadline(time.Now().Add(patience))
	d.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// converse sends each line and waits for its answer. It returns how many were answered.
func converse(conn net.Conn, lines ...string) int {
	answer := make([]byte, 100)
	for i, line := range lines {
		fmt.Fprintln(conn, line)
		if _, err := conn.Read(answer); err != nil {
			return i
		}
	}
	return len(lines)
}

// listened sets a rule, and returns what tells of its calls so far.
func listened(d Dependency, rule func(call int) Ruling) func() []string {
	var mu sync.Mutex
	var calls []string
	d.Intercept(func(op *Operation, replied bool) Ruling {
		mu.Lock()
		calls = append(calls, fmt.Sprintf("%s: replied=%t failed=%t", op.Shape, replied, op.Failed))
		n := len(calls)
		mu.Unlock()
		return rule(n)
	})
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(calls)
	}
}

func cutAt(at int) func(int) Ruling {
	return func(call int) Ruling { return map[bool]Ruling{true: Cut}[call == at] }
}

func TestACutWithholdsItsMessage(t *testing.T) {
	for at, want := range map[int]string{1: "a request: replied=true failed=true", 2: "a request: replied=true failed=false"} {
		d := newDatabase(t)
		bystander := d.dial(d.front)
		calls := listened(d, cutAt(at))
		answered := converse(d.dial(d.front), "insert")
		eventually(t, "the operation ends", func() bool { return len(calls()) == 2 })
		if answered != 0 || d.hasHeard("insert") != (at == 2) || calls()[1] != want {
			t.Errorf("at %d: %d answers, and %q", at, answered, calls())
		}
		if converse(bystander, "ping") != 1 {
			t.Errorf("at %d: another connection was cut", at)
		}
	}
}

func TestAHoldStopsOnlyItsConnection(t *testing.T) {
	d := newDatabase(t)
	held, release := make(chan *Operation), make(chan Ruling)
	d.Intercept(func(op *Operation, _ bool) Ruling {
		if op.Process != "worker 1" {
			return Pass
		}
		held <- op
		return <-release
	})
	fmt.Fprintln(d.dial("127.0.0.1:"+d.Dependency.(*proxy).portFor("worker 1")), "select a job")
	op := <-held
	if converse(d.dial(d.front), "ping") != 1 || d.hasHeard("select a job") {
		t.Error("the wrong connection was held")
	}
	release <- Pass
	if <-held != op || !strings.Contains(string(op.Reply), eventID) || op.In != d.Name() || op.Connection == 0 {
		t.Errorf("%+v", op)
	}
	release <- Pass
}

func TestBreakAndMend(t *testing.T) {
	d := newDatabase(t)
	idle := d.dial(d.front)
	converse(idle, "ping")
	listened(d, func(call int) Ruling {
		if call == 1 {
			d.Break()
		}
		return Pass
	})
	converse(d.dial(d.front), "insert")
	if _, err := idle.Read(make([]byte, 1)); err == nil || errors.Is(err, io.EOF) || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("an idle connection was not reset: %v", err)
	}
	// The reset may come before the dial returns.
	if conn, err := net.Dial("tcp", d.front); err == nil {
		defer conn.Close()
		if converse(conn, "while broken") != 0 || d.hasHeard("while broken") {
			t.Error("a new connection got through")
		}
	}
	d.Mend()
	if converse(d.dial(d.front), "ping") != 1 {
		t.Error("it was not mended")
	}
}

func TestAHalfCloseIsPassedOn(t *testing.T) {
	d := newDatabase(t)
	conn := d.dial(d.front).(*net.TCPConn)
	fmt.Fprintln(conn, "ping")
	_ = conn.CloseWrite()
	if got, err := io.ReadAll(conn); string(got) != "ok\nbye\n" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
}

func TestWhenWeStepIntoTLS(t *testing.T) {
	t.Parallel()
	server := testserver.Postgres(t)
	for login, isRead := range map[string]bool{"sursa?sslmode=prefer": true, "sursa?sslmode=require": true, "onlytls?sslmode=require": false} {
		user, options, _ := strings.Cut(login, "?")
		url := func(user, address string) string {
			return fmt.Sprintf("postgres://%s:%s@%s/postgres?%s", user, testserver.Password, address, options)
		}
		if user != testserver.User {
			runSQL(t, url(testserver.User, server), "create user onlytls password '"+testserver.Password+"'")
		}
		o := open(t, Config{Exec: "true", Dependencies: []string{"DB"}, Set: []string{"DB=" + url(user, server)}})
		calls := listened(o.Dependencies[0], cutAt(0))
		runSQL(t, url(user, "127.0.0.1:"+o.Dependencies[0].(*proxy).port()), "select 1")
		if strings.HasPrefix(calls()[0], "select ?") != isRead || o.tlsFellBack() {
			t.Errorf("%s: %q", login, calls())
		}
	}
}

func runSQL(t testing.TB, url, sql string) *pgconn.PgConn {
	conn, err := pgconn.Connect(t.Context(), url)
	if err == nil {
		t.Cleanup(func() { _ = conn.Conn().Close() })
		err = conn.Exec(t.Context(), sql).Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

// BenchmarkProxy compares round trips to PostgreSQL through the proxy with direct ones.
// Each is decoded, and searched for an event.
func BenchmarkProxy(b *testing.B) {
	server := testserver.Postgres(b)
	o := new(Opened)
	front, err := o.AddDependency("DB", server)
	if err != nil {
		b.Fatal(err)
	}
	defer o.closers[0]()
	words := protocol.Spell(eventID, "mark4711")
	o.Dependencies[0].Intercept(func(op *Operation, _ bool) Ruling { return map[bool]Ruling{true: Cut}[words.In(op.Request, op.Reply)] })
	connect := func(address string) *pgconn.PgConn {
		url := fmt.Sprintf("postgres://%s:%s@%s/postgres?sslmode=disable", testserver.User, testserver.Password, address)
		return runSQL(b, url, "create temporary table inbox (id int, body text)")
	}
	direct, proxied := connect(server), connect(front)
	sql := "insert into inbox (id, body) values (1, '" + strings.Repeat("x", 1000) + "')"
	took := map[*pgconn.PgConn][]time.Duration{}
	for b.Loop() {
		for _, conn := range []*pgconn.PgConn{direct, proxied} {
			began := time.Now()
			if err := conn.Exec(context.Background(), sql).Close(); err != nil {
				b.Fatal(err)
			}
			took[conn] = append(took[conn], time.Since(began))
		}
	}
	median := func(conn *pgconn.PgConn) float64 {
		slices.Sort(took[conn])
		return float64(took[conn][b.N/2]) / float64(time.Microsecond)
	}
	b.ReportMetric(median(proxied)/median(direct), "x-direct")
	b.ReportMetric(median(proxied)-median(direct), "µs-added")
}
