package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/tui"
)

// watchOn shows a source on a display, from the moment that it has something to
// tell, and then prints a summary.
func (a *app) watchOn(ctx context.Context, from source, show display) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var scrollback bytes.Buffer
	w := &screenWatcher{Feed: tui.NewFeed(), began: make(chan struct{})}
	w.summaries = runPrinter{console: func() *report.Console {
		scrollback.Reset()
		return report.NewConsole(&scrollback, io.Discard, report.Style{Quiet: true, Pen: a.pen()})
	}}
	ended := make(chan error, 1)
	go func() {
		err := from(ctx, w)
		if err != nil && ctx.Err() == nil {
			w.Feed.SetStatus(err.Error(), true) // what has been read stays on the screen
		}
		ended <- err
	}()
	select {
	case <-w.began:
	case err := <-ended:
		if ended <- err; !w.any {
			return err
		}
	}
	exit, err := show(ctx, w.Feed, nil)
	if stop(Interrupt{os.Interrupt}); err != nil {
		return err
	}
	if err = <-ended; errors.As(err, new(Interrupt)) {
		err = nil
	}
	if scrollback.Len() == 0 {
		fmt.Fprintln(&scrollback, exit.Seen)
	}
	if !exit.Quit {
		err = cmp.Or(err, context.Cause(ctx))
	}
	return cmp.Or(a.leave(&scrollback), err)
}

// screenWatcher is a feed that also keeps the plain summary of the latest run.
type screenWatcher struct {
	*tui.Feed
	summaries runPrinter
	// began is closed, and any set, at the first news.
	began chan struct{}
	any   bool
}

func (w *screenWatcher) begin() {
	if !w.any {
		w.any = true
		close(w.began)
	}
}

func (w *screenWatcher) Add(r record.Record) error {
	w.begin()
	return cmp.Or(w.Feed.Add(r), w.summaries.print(r))
}

func (w *screenWatcher) SetStatus(status string, down bool) {
	w.begin()
	w.Feed.SetStatus(status, down)
}
