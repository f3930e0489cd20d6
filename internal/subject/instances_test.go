//go:build unix

package subject

import (
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/testserver"
	"github.com/sursa-sim/sursa-sim/internal/wire"
)

// deliver returns the id of the process that answered.
func (w *watched) deliver(event string) string {
	w.t.Helper()
	request, _ := http.NewRequestWithContext(w.t.Context(), http.MethodPost, w.Target.URL, nil)
	request.Header.Set("X-KB-Event-Id", event)
	request.Close = true
	response, err := testserver.Client.Do(request)
	if err != nil {
		w.t.Fatal(err)
	}
	defer response.Body.Close()
	pid, _ := io.ReadAll(response.Body)
	return string(pid)
}

func TestInstances(t *testing.T) {
	t.Parallel()
	w := watch(t, Config{Exec: receiver, Workers: []string{"echo $PORT $WEB; sleep 600"}, Instances: 2, Set: []string{"WEB=$PORT"}})
	w.start()
	w.told("receiver #1 started", "receiver #2 started", "worker 1 #1 started", "worker 1 #2 started", "receiver #1 listening", "receiver #2 listening")
	eventually(t, "the workers write", func() bool { return len(strings.Fields(w.outputSince(time.Time{}))) == 4 })
	if p := strings.Fields(w.outputSince(time.Time{})); p[0] == p[2] || p[0] == w.Target.Port || p[1] != w.Target.Port {
		t.Errorf("the workers' ports, and the receiver's: %q", p)
	}
	a := w.deliver("a")
	Listening(t.Context(), w.Target)
	reader := w.ask("/")
	b := w.deliver("b")
	if a == b || w.deliver("a") == a || w.deliver("b") == b || w.ask("/") != reader {
		t.Error("a neighbour or a copy went to the same instance, or a reading to another")
	}
	w.Processes.Strike("receiver #1")
	if w.deliver("c") != b || w.deliver("d") != b {
		t.Error("the other instance did not take over")
	}
	w.Processes.Stop(Worker(1), false)
	w.told("worker 1 #1 killed", "worker 1 #2 killed")
	w.Processes.Strike("receiver")
	if _, err := get(w.Target.URL); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("with none up: %v", err)
	}
	w.Processes.Stop(All, false)
	w.start()
	if got := w.deliver("e"); got == a || got == b || w.Processes.Workers() != 1 {
		t.Error("they were not started again")
	}
}

func TestARollingRestart(t *testing.T) {
	t.Parallel()
	w := watch(t, Config{Exec: receiver, Instances: 2})
	w.start()
	started := []string{"receiver #1 started", "receiver #2 started", "receiver #1 listening", "receiver #2 listening"}
	w.told(started...)
	for range 3 {
		old := []string{w.deliver("a"), w.deliver("b")}
		if up, err := w.Processes.StartBeside(t.Context(), Launch{}); !up || err != nil {
			t.Fatal(up, err)
		}
		w.told(started...)
		if slices.Contains(old, w.deliver("a")) || slices.Contains(old, w.deliver("b")) {
			t.Error("an old instance got a new connection")
		}
		w.Processes.RetireOld()
		w.told("old receiver #1 terminated", "old receiver #2 terminated")
		if !w.Processes.Running() {
			t.Fatal("the new ones ended too")
		}
	}
}

func TestInstancesThatIgnoreTheirPort(t *testing.T) {
	t.Parallel()
	fixed := closedTarget(t)
	_, err := open(t, Config{Exec: "PORT=" + fixed.Port + " " + receiver, Instances: 2}).Processes.Start(t.Context(), Launch{})
	if err == nil || !strings.Contains(err.Error(), "has to listen on $PORT") {
		t.Error(err)
	}
}

func TestTwoRunsOnOnePort(t *testing.T) {
	first := open(t, Config{Exec: receiver})
	if _, err := tryOpen(t, Config{Exec: receiver, Target: first.Target}); err == nil || !strings.Contains(err.Error(), "another run") {
		t.Error(err)
	}
	first.Close()
	eventually(t, "the port is given up", func() bool {
		_, err := tryOpen(t, Config{Exec: receiver, Target: first.Target})
		return err == nil
	})
}

func TestTheRouterPassesOnHowAConnectionEnds(t *testing.T) {
	t.Parallel()
	instance := listen(t, anyLoopbackPort)
	up := []wire.Target{{Hostname: loopback, Port: portOf(instance)}}
	r := &router{address: anyLoopbackPort, up: func() []wire.Target { return up }}
	if err := r.update(); err != nil {
		t.Fatal(err)
	}
	defer r.listener.Close()
	const half = "POST / HTTP/1.1\r\nodd \x00header\n\r\nhalf a bo"
	connect := func() (client, server *net.TCPConn) {
		client, err := dial(t.Context(), wire.Target{Hostname: loopback, Port: portOf(r.listener)}, patience)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(client, half)
		conn, err := instance.Accept()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = client.Close(), conn.Close() })
		_, _ = client.SetDeadline(time.Now().Add(patience)), conn.SetDeadline(time.Now().Add(patience))
		got := make([]byte, len(half))
		if _, err := io.ReadFull(conn, got); string(got) != half {
			t.Fatalf("%q, %v", got, err)
		}
		return client, conn.(*net.TCPConn)
	}
	ends := func(conn net.Conn, text string, want error) {
		t.Helper()
		if got, err := io.ReadAll(conn); string(got) != text || !errors.Is(err, want) {
			t.Errorf("read %q and %v, want %q and %v", got, err, text, want)
		}
	}
	client, server := connect()
	_ = client.CloseWrite()
	ends(server, "", nil)
	_, _ = io.WriteString(server, "late answer")
	_ = server.Close()
	ends(client, "late answer", nil)

	client, server = connect()
	reset(server)
	ends(client, "", syscall.ECONNRESET)

	client, server = connect()
	reset(client)
	ends(server, "", syscall.ECONNRESET)
}

// The subshell is a forked child, as a worker of gunicorn or Celery is.
func TestAServersChildrenAreLeftToIt(t *testing.T) {
	t.Parallel()
	const child = `(trap 'echo child; exit' TERM; echo ready; while :; do sleep 0.01; done) & `
	w := watch(t, Config{Exec: receiver, Workers: []string{`trap 'sleep 0.1; echo parent; exit' TERM; ` + child + `wait`}})
	w.start()
	eventually(t, "the child runs", func() bool { return w.outputSince(time.Time{}) == "ready" })
	w.Processes.Stop(All, true)
	if got := w.outputSince(time.Time{}); !strings.HasSuffix(strings.ReplaceAll(got, "\nTerminated", ""), "parent\nchild") {
		t.Errorf("%q", got)
	}
}
