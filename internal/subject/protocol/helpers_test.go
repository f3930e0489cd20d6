package protocol_test

import (
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
)

// watcher relays connections to a server, and writes down their operations.
type watcher struct {
	t       *testing.T
	address string

	mu       sync.Mutex
	finished []protocol.Operation
	// before and after rule on the next operation whose shape begins with the key.
	before, after map[string]func() protocol.Ruling
}

func watch(t *testing.T, server string, tls *protocol.TLS) *watcher {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	w := &watcher{t: t, address: listener.Addr().String(), before: map[string]func() protocol.Ruling{}, after: map[string]func() protocol.Ruling{}}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			behind, err := net.Dial("tcp", server)
			if err != nil {
				return
			}
			cut := func() { _, _ = client.Close(), behind.Close() }
			go func() {
				defer cut()
				protocol.Relay(protocol.Link{Client: client, Server: behind, Ask: w.ask, Cut: cut, TLS: tls})
			}()
		}
	}()
	return w
}

func (w *watcher) ask(op protocol.Operation) (protocol.Ruling, func(protocol.Operation) protocol.Ruling) {
	return w.rule(w.before, op), func(op protocol.Operation) protocol.Ruling {
		w.mu.Lock()
		w.finished = append(w.finished, op)
		w.mu.Unlock()
		return w.rule(w.after, op)
	}
}

func (w *watcher) rule(rules map[string]func() protocol.Ruling, op protocol.Operation) protocol.Ruling {
	w.mu.Lock()
	rule := func() protocol.Ruling { return protocol.Pass }
	for start := range rules {
		if strings.HasPrefix(op.Shape, start) {
			rule = rules[start]
			delete(rules, start)
		}
	}
	w.mu.Unlock()
	return rule()
}

func (w *watcher) set(rules map[string]func() protocol.Ruling, start string, rule func() protocol.Ruling) {
	w.mu.Lock()
	defer w.mu.Unlock()
	rules[start] = rule
}

func (w *watcher) refuse(start string) {
	w.set(w.before, start, func() protocol.Ruling { return protocol.Refuse })
}

// take returns the operations that have finished since the last call.
func (w *watcher) take() []protocol.Operation {
	w.mu.Lock()
	defer w.mu.Unlock()
	ops := w.finished
	w.finished = nil
	return ops
}

// saw compares them with a transcript. Transactions are numbered from its start.
func (w *watcher) saw(transcript string) {
	w.t.Helper()
	var got, want []string
	numbers := map[int]int{0: 0}
	for _, op := range w.take() {
		if _, known := numbers[op.Transaction]; !known {
			numbers[op.Transaction] = len(numbers)
		}
		op.Transaction = numbers[op.Transaction]
		got = append(got, describe(op))
	}
	for line := range strings.Lines(strings.TrimSpace(transcript)) {
		want = append(want, strings.TrimSpace(line))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Error(diff)
	}
}

func describe(op protocol.Operation) string {
	text := op.Shape + " |"
	for i, is := range []bool{op.Writes, op.Locks, op.Commits, op.Durable, op.Blocks, op.Failed} {
		if is {
			text += " " + []string{"writes", "locks", "commits", "durable", "blocks", "failed"}[i]
		}
	}
	if op.Transaction != 0 {
		text += fmt.Sprint(" in=", op.Transaction)
	}
	if op.Rows != 0 {
		text += fmt.Sprint(" rows=", op.Rows)
	}
	return text
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t testing.TB, err error, with string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), with) {
		t.Fatalf("the error is %v, and should have %q", err, with)
	}
}

// second returns the error of a call with two results.
func second[T any](_ T, err error) error { return err }
