package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// echo is how long a repeat of a signal is taken for the same one: a wrapper
// such as npm passes on a Ctrl-C that we have had from the terminal too.
const echo = time.Second

// HandleSignals returns the context for Main, which the first signal ends with
// an Interrupt. A second one ends the process, which may be stuck on its output.
func HandleSignals() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A closed stdout must come back as a write error, not kill us mid-journal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		cancel(Interrupt{Signal: <-signals})
		for first := time.Now(); time.Since(first) < echo; {
			<-signals
		}
		os.Exit(exitInterrupted)
	}()
	return ctx
}
