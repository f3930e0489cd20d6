package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// runPrinter prints each of several runs as its own command did.
type runPrinter struct {
	console func() *report.Console
	current *report.Console
	sink    record.Sink
}

func (p *runPrinter) print(r record.Record) error {
	if run, first := r.(*record.Run); first || p.sink == nil {
		p.close()
		p.current = p.console()
		p.sink = printerOf(run)(p.current)
	}
	return p.sink(r)
}

func printerOf(run *record.Run) func(*report.Console) record.Sink {
	if run != nil && run.Judges() {
		return report.Results
	}
	if run != nil && run.Command == "trace" {
		return report.Trace
	}
	return report.Timeline
}

func (p *runPrinter) close() {
	if p.current != nil {
		p.current.Close()
	}
}

func (a *app) watchPlain(ctx context.Context, from source, f *watchFlags) error {
	w := &plainWatcher{messages: a.stderr}
	if f.json {
		lines := record.NewWriter(a.stdout)
		w.sink = jsonSink(lines, f.quiet)
		return cmp.Or(from(ctx, w), lines.Close())
	}
	p := runPrinter{console: func() *report.Console {
		return report.NewConsole(a.stdout, io.Discard, report.Style{Quiet: f.quiet, Full: f.verbose, Pen: a.pen()})
	}}
	defer p.close()
	w.sink = func(r record.Record) error {
		if lag, ok := r.(*record.Lag); ok {
			w.SetStatus(fmt.Sprintf("Fell behind by %d records.", lag.Missed), false)
		}
		return p.print(r)
	}
	return from(ctx, w)
}

// plainWatcher prints records as they come, and each new status as a message.
type plainWatcher struct {
	sink     record.Sink
	messages io.Writer
	status   string
}

func (w *plainWatcher) Add(r record.Record) error { return w.sink(r) }

// Reset has nothing to do: what is printed stays, and a status says why it repeats.
func (*plainWatcher) Reset() {}

// Backdate has nothing to do: plain text has no running clock.
func (*plainWatcher) Backdate(time.Time) {}

func (w *plainWatcher) SetStatus(status string, _ bool) {
	if status != w.status {
		w.status = status
		fmt.Fprintln(w.messages, text.Inert(text.Safe(status)))
	}
}
