package subject

import (
	"bufio"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const eventID = "evt_01HZX4Q7K2M9"

// database answers each line with "ok", a select with a row, and the end of its input with "bye".
type database struct {
	Dependency
	t             testing.TB
	direct, front string
	mu            sync.Mutex
	heard         []string
}

func newDatabase(t testing.TB, wrap func(net.Conn) net.Conn) *database {
	l := listen(t, anyLoopbackPort)
	front, err := FreeTarget()
	if err != nil {
		t.Fatal(err)
	}
	o := open(t, Config{Dependencies: []string{front.Port + "=" + l.Addr().String()}})
	d := &database{Dependency: o.Dependencies[0], t: t, direct: l.Addr().String(), front: "127.0.0.1:" + front.Port}
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			if wrap != nil {
				conn = wrap(conn)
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

func TestThePointsOfAnEvent(t *testing.T) {
	d := newDatabase(t, nil)
	web, worker := d.dial(d.front), d.dial(d.front)
	converse(web, "COMMIT")
	trace := d.Trace(Aim{Words: []string{eventID, ""}})
	insert := "insert into seen " + strings.ToUpper(eventID)
	converse(web, insert, "AUTH hunter2")
	converse(worker, "poll for work")
	converse(web, "COMMIT", "something else")
	converse(worker, "select a job")
	trace.End()
	converse(web, insert)
	want := []Point{
		{Named: true, Before: insert},
		{Reply: true, After: insert},
		{After: insert},
		{Reply: true, After: insert},
		{After: insert, Before: "COMMIT"},
		{Reply: true, After: "COMMIT"},
		{Reply: true, Named: true, After: "select a job"},
	}
	if diff := cmp.Diff(want, trace.Points()); diff != "" || trace.Traffic() != 12 {
		t.Errorf("%d messages\n%s", trace.Traffic(), diff)
	}
}

func TestAWordThatIsEncodedOrDivided(t *testing.T) {
	d := newDatabase(t, nil)
	for _, spelling := range []string{eventID, strings.ToUpper(hex.EncodeToString([]byte(eventID)))} {
		conn := d.dial(d.front)
		trace := d.Trace(Aim{Words: []string{eventID}})
		fmt.Fprint(conn, "insert "+spelling[:7])
		eventually(t, "the first piece passes", func() bool { return trace.Traffic() == 1 })
		converse(conn, spelling[7:], "COMMIT")
		trace.End()
		points := trace.Points()
		if len(points) != 4 || !points[0].Named || points[2].Named {
			t.Errorf("%s: %+v", spelling, points)
		}
	}
}

func TestAStrikeWithholdsItsMessage(t *testing.T) {
	lines := []string{"insert " + eventID, "COMMIT"}
	for at := 1; at <= 4; at++ {
		d := newDatabase(t, nil)
		bystander := d.dial(d.front)
		var struck []Point
		trace := d.Trace(Aim{Words: []string{eventID}, At: at, Strike: func(p Point) { struck = append(struck, p) }})
		answered := converse(d.dial(d.front), lines...)
		if converse(d.dial(d.front), "retry "+eventID) != 1 || converse(bystander, "ping") != 1 {
			t.Errorf("at %d: another connection was cut", at)
		}
		trace.End()
		if answered != (at-1)/2 || d.hasHeard(lines[(at-1)/2]) != (at%2 == 0) || len(struck) != 1 || struck[0] != trace.Points()[at-1] {
			t.Errorf("at %d: %d answers, and strikes %+v", at, answered, struck)
		}
	}
}

func TestBreakAndMend(t *testing.T) {
	d := newDatabase(t, nil)
	idle := d.dial(d.front)
	converse(idle, "ping")
	trace := d.Trace(Aim{Words: []string{eventID}, At: 1, Strike: func(Point) { d.Break() }})
	converse(d.dial(d.front), "insert "+eventID)
	trace.End()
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

func TestEndWaitsForAStrike(t *testing.T) {
	d := newDatabase(t, nil)
	striking := make(chan struct{})
	finished := false
	trace := d.Trace(Aim{Words: []string{eventID}, At: 1, Strike: func(Point) {
		close(striking)
		time.Sleep(20 * time.Millisecond)
		finished = true
	}})
	fmt.Fprintln(d.dial(d.front), eventID)
	<-striking
	trace.End()
	if !finished {
		t.Error("End returned during the strike")
	}
}

func TestAHalfCloseIsPassedOn(t *testing.T) {
	d := newDatabase(t, nil)
	conn := d.dial(d.front).(*net.TCPConn)
	fmt.Fprintln(conn, "ping")
	_ = conn.CloseWrite()
	if got, err := io.ReadAll(conn); string(got) != "ok\nbye\n" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
}

func TestUnderTLSEveryMessageCounts(t *testing.T) {
	certified := httptest.NewTLSServer(nil)
	defer certified.Close()
	for _, opening := range []string{"", "\x00\x00\x00\x08\x04\xd2\x16\x2f"} {
		d := newDatabase(t, func(conn net.Conn) net.Conn {
			if opening != "" {
				_, _ = conn.Read(make([]byte, len(opening)))
				fmt.Fprint(conn, "S")
			}
			return tls.Server(conn, certified.TLS)
		})
		plain := d.dial(d.front)
		if opening != "" {
			fmt.Fprint(plain, opening)
			_, _ = plain.Read(make([]byte, 1))
		}
		conn := tls.Client(plain, &tls.Config{InsecureSkipVerify: true})
		converse(conn, "ping")
		trace := d.Trace(Aim{Words: []string{eventID}})
		converse(conn, "BEGIN", "COMMIT")
		trace.End()
		sent, reply := Point{Encrypted: true}, Point{Encrypted: true, Reply: true}
		if diff := cmp.Diff([]Point{sent, reply, sent, reply}, trace.Points()); diff != "" {
			t.Error(diff)
		}
	}
}

// BenchmarkProxy compares round trips through the proxy, while it traces, with direct ones.
func BenchmarkProxy(b *testing.B) {
	d := newDatabase(b, nil)
	direct, proxied := d.dial(d.direct), d.dial(d.front)
	defer d.Trace(Aim{Words: []string{eventID, "mark4711"}}).End()
	line := "insert into inbox values " + strings.Repeat("x", 1000)
	took := map[net.Conn][]time.Duration{}
	for b.Loop() {
		for _, conn := range []net.Conn{direct, proxied} {
			began := time.Now()
			if converse(conn, line) != 1 {
				b.Fatal("no answer")
			}
			took[conn] = append(took[conn], time.Since(began))
		}
	}
	median := func(conn net.Conn) float64 {
		slices.Sort(took[conn])
		return float64(took[conn][b.N/2]) / float64(time.Microsecond)
	}
	b.ReportMetric(median(proxied)/median(direct), "x-direct")
	b.ReportMetric(median(proxied)-median(direct), "µs-added")
}
