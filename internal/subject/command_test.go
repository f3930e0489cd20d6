//go:build unix

package subject

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

func TestCommands(t *testing.T) {
	o := open(t, Config{
		Secret: "s3", Set: []string{"KB=$SURSA_WEBHOOK_SECRET"},
		Reconcile: `printf "$KB"`, Hooks: []string{"Hurry=echo a=b; exit 4", "slip=no-such-command"},
	})
	if got, err := o.Reconcile(t.Context()); err != nil || *got != (record.Process{Name: "reconcile", Change: record.Finished, Output: "s3"}) {
		t.Errorf("%+v, %v", got, err)
	}
	want := record.Process{Name: "hook hurry", Change: record.Failed, How: "the command ended with exit status 4", Output: "a=b"}
	if got, err := o.Hooks["hurry"](t.Context()); err != nil || *got != want {
		t.Errorf("%+v, %v", got, err)
	}
	if _, err := o.Hooks["slip"](t.Context()); err == nil || !strings.Contains(err.Error(), "--hook slip") || !strings.Contains(err.Error(), "no-such-command") {
		t.Error(err)
	}
}

func TestACommandPastItsLimit(t *testing.T) {
	o := open(t, Config{Reconcile: "sleep 600", CommandLimit: 10 * time.Millisecond})
	if got, err := o.Reconcile(t.Context()); err != nil || got.Change != record.Failed || !strings.Contains(got.How, "was killed") {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestAnInterruptEndsAllOfAHook(t *testing.T) {
	fifo, opened := lifeline(t)
	o := open(t, Config{Hooks: []string{"slow=(trap '' TERM; sleep 600 >" + fifo + ") & wait"}})
	ctx, cancel := context.WithCancel(t.Context())
	ran := make(chan error)
	go func() {
		_, err := o.Hooks["slow"](ctx)
		ran <- err
	}()
	ended := opened()
	cancel()
	if err := <-ran; !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	ended()
}

func TestCloseInterruptsCommands(t *testing.T) {
	fifo, opened := lifeline(t)
	other, otherOpened := lifeline(t)
	o := open(t, Config{Reconcile: "sleep 600 >" + fifo, State: "cmd:sleep 600 >" + other})
	errs := make(chan error, 2)
	go func() { errs <- o.State.Read(t.Context(), discard) }()
	go func() {
		_, err := o.Reconcile(t.Context())
		errs <- err
	}()
	ended, otherEnded := opened(), otherOpened()
	o.Close()
	ended()
	otherEnded()
	for _, err := range []error{<-errs, <-errs, o.State.Read(t.Context(), discard)} {
		if !errors.Is(err, errClosed) {
			t.Error(err)
		}
	}
}

func TestAHooksDaemonOutlivesItAndUs(t *testing.T) {
	// It writes more than a pipe holds to the output that it shared with the hook.
	o := open(t, Config{Hooks: []string{"mend=(while [ ! -e go ] && [ -e $PWD ]; do sleep 0.01; done; seq 100000 && touch alive) &"}})
	if got, err := o.Hooks["mend"](t.Context()); err != nil || got.Change != record.Finished {
		t.Fatalf("%+v, %v", got, err)
	}
	o.Close()
	write(t, filepath.Join(o.config.Dir, "go"), "")
	eventually(t, "the daemon works on", func() bool {
		_, err := os.Stat(filepath.Join(o.config.Dir, "alive"))
		return err == nil
	})
}

func TestCloseMendsWhatWasLeftBroken(t *testing.T) {
	for hooks, want := range map[string]string{"": "", "break": "bm", "break mend": "bm", "break mend break": "bmbm"} {
		o := open(t, Config{Hooks: []string{"BREAK=printf b >>log", "mend=printf m >>log"}})
		for name := range strings.FieldsSeq(hooks) {
			if _, err := o.Hooks[name](t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		o.Close()
		o.Close()
		if got, _ := os.ReadFile(filepath.Join(o.config.Dir, "log")); string(got) != want {
			t.Errorf("after %q: %q, want %q", hooks, got, want)
		}
	}
}

func TestReconcileHasTheSecretThatTheReceiverWasStartedWith(t *testing.T) {
	o := open(t, Config{Secret: "old", Exec: `"$RECEIVER" receiver`, Reconcile: `printf "$SURSA_WEBHOOK_SECRET"`})
	o.Processes.Watch(func(*record.Process) {})
	if up, err := o.Processes.Start(t.Context(), Launch{Secrets: []string{"new"}}); !up || err != nil {
		t.Fatal(up, err)
	}
	if got, err := o.Reconcile(t.Context()); err != nil || got.Output != "new" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAMendThatFailsIsReported(t *testing.T) {
	o := open(t, Config{Hooks: []string{"break=true", "mend=echo no docker; exit 3"}})
	if _, err := o.Hooks["break"](t.Context()); err != nil {
		t.Fatal(err)
	}
	o.Close()
	for _, words := range []string{"status 3", "\nno docker\n", "still broken", o.config.Dir + " && echo no docker; exit 3"} {
		if !strings.Contains(o.Unmended(), words) {
			t.Errorf("no %q in %q", words, o.Unmended())
		}
	}
}
