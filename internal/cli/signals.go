package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// notifyInterrupts subscribes to the signals that end a command.
func notifyInterrupts() chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	return signals
}

// echo is how long a repeat of a signal is taken for the same one: a wrapper
// such as npm passes on a Ctrl-C that we have had from the terminal too.
const echo = time.Second

// HandleSignals returns the context for Main, which the first signal ends with
// an Interrupt. A second one ends the process, which may be stuck on its output.
func HandleSignals() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := notifyInterrupts()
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

// interruptible returns a reader of in that fails with an Interrupt on a signal.
// Nothing can cancel a read of a terminal or a pipe, so that one is left behind.
func interruptible(in io.ReadCloser) io.ReadCloser {
	r, w := io.Pipe()
	signals, copied := notifyInterrupts(), make(chan error, 1)
	go func() {
		defer in.Close()
		_, err := io.Copy(w, in)
		copied <- err
	}()
	go func() {
		defer signal.Stop(signals)
		select {
		case s := <-signals:
			w.CloseWithError(Interrupt{Signal: s})
		case err := <-copied:
			w.CloseWithError(err)
		}
	}()
	return r
}
