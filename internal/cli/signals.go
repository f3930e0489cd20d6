package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// echo is how long a repeat of a signal is taken for the same one: a wrapper
	// such as npm passes on a Ctrl-C that we have had from the terminal too.
	echo = time.Second
	// sayWithin is how long a last message may take, since our output may be stuck.
	sayWithin = time.Second
)

// runningKey finds, in the context of HandleSignals, where Main puts its app.
type runningKey struct{}

// HandleSignals returns the context for Main, which the first signal ends with
// an Interrupt. A second one ends the process, which may be stuck on its output,
// but lets --hook mend finish first. A third does not.
func HandleSignals() context.Context {
	running := new(atomic.Pointer[app])
	ctx, cancel := context.WithCancelCause(context.WithValue(context.Background(), runningKey{}, running))
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A closed stdout must come back as a write error, not kill us mid-journal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		cancel(Interrupt{Signal: <-signals})
		awaitAnother(signals)
		if a := running.Load(); a != nil {
			a.finishMending(signals)
		}
		os.Exit(exitInterrupted)
	}()
	return ctx
}

func awaitAnother(signals <-chan os.Signal) {
	for last := time.Now(); time.Since(last) < echo; {
		<-signals
	}
}

// receiveSignals lets the handler of HandleSignals, if there is one, find the app.
func (a *app) receiveSignals(ctx context.Context) {
	if running, ok := ctx.Value(runningKey{}).(*atomic.Pointer[app]); ok {
		running.Store(a)
	}
}

// finishMending waits for --hook mend, if it is due, until another signal comes.
func (a *app) finishMending(signals <-chan os.Signal) {
	receiver := a.receiver.Load()
	if receiver == nil || receiver.Unmended() == "" {
		return
	}
	over := make(chan bool, 2)
	go func() {
		receiver.Close()
		over <- true
	}()
	go func() {
		awaitAnother(signals)
		over <- true
	}()
	within(sayWithin, func() { fmt.Fprintln(os.Stderr, "Waiting for --hook mend. Press Ctrl-C again to leave without it.") })
	<-over
	within(sayWithin, func() { a.warnOfBreakage(os.Stderr) })
}

func within(limit time.Duration, do func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		do()
	}()
	select {
	case <-done:
	case <-time.After(limit):
	}
}
