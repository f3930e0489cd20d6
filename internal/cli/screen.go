package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/term"

	"github.com/sursa-sim/sursa-sim/internal/paint"
	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/tui"
)

// display shows a feed until the user leaves or ctx ends.
type display func(ctx context.Context, feed *tui.Feed, live *tui.Live) (tui.Exit, error)

// terminal is the display of the standard streams.
func (a *app) terminal(ctx context.Context, feed *tui.Feed, live *tui.Live) (tui.Exit, error) {
	options := tui.Options{Out: a.stdout, Colour: colour(a.stdout), Live: live}
	if isTerminal(a.stdin) {
		options.In = a.stdin
	}
	exit, err := tui.Run(ctx, feed, options)
	if err != nil {
		return exit, fmt.Errorf("cannot use the terminal: %w", err)
	}
	if exit.Copied != "" {
		fmt.Fprintf(a.stdout, "%s\n\n", exit.Copied)
	}
	return exit, nil
}

// screenGCPercent makes collections rarer: each one walks all the rows that the
// screen holds, and takes the processor from the deliveries.
const screenGCPercent = 300

// playOn runs a session on a display, and then prints its summary.
func (a *app) playOn(ctx context.Context, s session, show display) (*record.Summary, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if os.Getenv("GOGC") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(screenGCPercent))
	}
	feed, job := tui.NewFeed(), s.job
	// quit is set when leaving is how the command is meant to end.
	var quit atomic.Bool
	var screenErr error
	var screen sync.WaitGroup

	s.output.quiet, s.sinks = true, append(slices.Clip(s.sinks), feed.Add)
	s.job = func(ctx context.Context, engine *sender.Engine) error {
		live := s.live(engine, feed)
		screen.Go(func() {
			var exit tui.Exit
			exit, screenErr = show(ctx, feed, live)
			quit.Store(exit.Quit && (s.run.Command == "demo" || s.run.Command == "serve"))
			stop(cmp.Or[error](screenErr, Interrupt{os.Interrupt}))
		})
		err := job(ctx, engine)
		if err == nil && live != nil {
			feed.Ended()
			if err = engine.Run(ctx); errors.As(err, new(Interrupt)) {
				return nil
			}
		}
		if quit.Load() && errors.As(err, new(Interrupt)) {
			return nil
		}
		return err
	}

	var scrollback bytes.Buffer
	summary, err := a.playTo(ctx, s, &scrollback)
	// Trouble of our own is told on the restored terminal, at once.
	if err != nil && !errors.Is(err, errFault) {
		stop(err)
	}
	screen.Wait()
	return summary, cmp.Or(err, screenErr, a.leave(&scrollback))
}

// leave writes what is to stay in the scrollback, once the terminal is restored.
func (a *app) leave(scrollback *bytes.Buffer) error {
	_, err := scrollback.WriteTo(a.stdout)
	return outputError(err)
}

// live returns what the user may do to the session's engine, or nil for nothing.
func (s *session) live(engine *sender.Engine, feed *tui.Feed) *tui.Live {
	if s.catalog == nil {
		return nil
	}
	live := &tui.Live{Webhooks: engineControls{engine, s.catalog, feed}, Clock: engine, Events: s.catalog.Names(), Answer: s.answer}
	if s.controls != nil {
		live.Webhooks = s.controls
	}
	return live
}

// isTerminal reports whether a standard stream is a terminal that we can draw on.
func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// obeysEscapes reports whether w is a terminal that takes colours and redraws a line.
func obeysEscapes(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && isTerminal(f) && enableEscapes(f)
}

// colour reports whether to colour what goes to w.
func colour(w io.Writer) bool { return obeysEscapes(w) && os.Getenv("NO_COLOR") == "" }

// pen paints and wraps the plain text of the standard output.
func (a *app) pen() report.Pen { return paint.Pen{Colour: colour(a.stdout)} }
