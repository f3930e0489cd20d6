//go:build unix

package process

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/wire"
)

// lifeline returns a command that starts a grandchild which ignores SIGTERM, and
// a FIFO that it holds open: reading that ends when the grandchild does.
func lifeline(t *testing.T) (command string, open func() *os.File) {
	path := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	return "(trap '' TERM; sleep 600 >" + path + ") & wait", func() *os.File {
		f, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = f.Close() })
		return f
	}
}

func awaitEnd(t *testing.T, fifo *os.File) {
	_ = fifo.SetReadDeadline(time.Now().Add(30 * time.Second))
	if _, err := io.ReadAll(fifo); err != nil {
		t.Errorf("a child lives on: %v", err)
	}
}

func TestAnInterruptEndsEveryChild(t *testing.T) {
	command, open := lifeline(t)
	ctx, cancel := context.WithCancel(t.Context())
	ran := make(chan error)
	go func() { ran <- Run(ctx, "--reconcile", command, nil) }()
	fifo := open()
	if cancel(); !errors.Is(<-ran, context.Canceled) {
		t.Error("the interrupt was not reported")
	}
	awaitEnd(t, fifo)
}

func TestNoChildOutlivesOurOwnDeath(t *testing.T) {
	if command := os.Getenv("PROCESS_TEST_COMMAND"); command != "" {
		t.Fatal(Run(t.Context(), "--exec", command, nil))
	}
	command, open := lifeline(t)
	us := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	us.Env = append(os.Environ(), "PROCESS_TEST_COMMAND="+command)
	if err := us.Start(); err != nil {
		t.Fatal(err)
	}
	fifo := open()
	_, _ = us.Process.Kill(), us.Wait()
	awaitEnd(t, fifo)
}

func TestAReceiverThatDoesNotStart(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	target, _ := wire.ParseTarget(l.Addr().String())
	start := func(command string, wait time.Duration) (*scenarios.Died, error) {
		err := (&Receiver{Command: command, Env: os.Environ(), Target: target, Wait: wait}).Start(t.Context(), "new", "old")
		died, _ := errors.AsType[*scenarios.Died](err)
		return died, err
	}
	if died, err := start("sleep 600", time.Minute); died != nil || err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a port in use: %v", err)
	}
	_ = l.Close()
	if died, err := start(`seq 100000; echo "$SURSA_WEBHOOK_SECRET $SURSA_WEBHOOK_SECRET_PREVIOUS" >&2; exit 3`, time.Minute); died == nil ||
		!strings.Contains(died.How, "status 3") || !strings.HasSuffix(died.Output, "100000\nnew old") || len(died.Output) > 1000 {
		t.Errorf("an exit: %+v, %v", died, err)
	}
	if died, err := start("sleep 600", 20*time.Millisecond); died == nil || !strings.Contains(died.How, "nothing listened") {
		t.Errorf("silence: %v", err)
	}
	if died, err := start("no-such-command-here", time.Minute); died != nil || err == nil || !strings.Contains(err.Error(), "not found") {
		t.Errorf("a slip in the command: %v", err)
	}
}

func TestSource(t *testing.T) {
	if got, err := Source("--state", "echo shown; echo noise >&2; sleep 600 &", nil)(t.Context()); got != "shown\n" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
	if _, err := Source("--state", "echo no such table >&2; exit 1", nil)(t.Context()); err == nil || !strings.Contains(err.Error(), "no such table") {
		t.Errorf("a failure: %v", err)
	}
}
