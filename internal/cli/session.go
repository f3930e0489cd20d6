package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/tui"
)

const ballastBytes = 4 << 20

// session is one run of the engine, from its run record to its summary.
type session struct {
	// run needs only Command, URL and what is planned.
	run    record.Run
	config sender.Config
	output outputFlags
	// printer makes the plain-text view.
	printer func(*report.Console) record.Sink
	// unattended is set for a server, which goes on when nobody reads its output.
	unattended bool
	// first, if set, takes every record before any output does, and sinks after.
	first record.Sink
	sinks []record.Sink
	// job is the command's work.
	job func(context.Context, *sender.Engine) error
	// summarise, if set, adds to the summary before it is written.
	summarise func(*record.Summary)

	// catalog is set where the user may act on the engine from the UI.
	catalog *fixtures.Catalog
	// controls, if set, stands in for the engine when the UI acts.
	controls tui.Controls
	// answer, if set, makes the built-in receiver give one answer to every
	// request; nil puts it back to normal.
	answer func(*sender.Answer)
}

// play runs a session. The summary is nil only if the session never began.
func (a *app) play(ctx context.Context, s session) (*record.Summary, error) {
	if a.showsScreen(s.output) {
		return a.playOn(ctx, s, a.terminal)
	}
	return a.playTo(ctx, s, a.stdout)
}

// showsScreen reports whether the UI is asked for and can be shown.
func (a *app) showsScreen(o outputFlags) bool {
	return o.tui && !o.json && !o.quiet && isTerminal(a.stdin) && isTerminal(a.stdout)
}

// playTo runs a session with its text, or its JSON, going to out.
func (a *app) playTo(ctx context.Context, s session, out io.Writer) (summary *record.Summary, err error) {
	// A run keeps little and allocates fast, so it would collect hundreds of times a
	// second. This spaces the collections out; never touched, it is not resident.
	ballast := make([]byte, ballastBytes)
	defer runtime.KeepAlive(ballast)

	var sinks []record.Sink
	// A sink that has failed is left alone, so that the others get the summary.
	var failed error
	attach := func(sink record.Sink) {
		broken := false
		sinks = append(sinks, func(r record.Record) error {
			if !broken {
				if err := sink(r); err != nil {
					broken, failed = true, cmp.Or(failed, err)
				}
			}
			return nil
		})
	}
	if err := a.checkOutputs(); err != nil {
		return nil, err
	}
	style := report.Style{Quiet: s.output.quiet, Full: s.output.verbose, Pen: a.pen(), Live: obeysEscapes(a.stderr)}
	if s.unattended {
		spool := report.NewSpool(out, s.output.dropNotice())
		defer func() { err = cmp.Or(err, outputError(spool.Close())) }()
		// Messages may go to the same unread pipe. Main writes the last, and closes this.
		out, a.stderr = spool, report.NewSpool(a.stderr, report.TextNotice)
	}
	if s.first != nil {
		attach(s.first)
	}
	var journal *record.Writer
	if s.output.journal != "" {
		if journal, err = record.OpenJournal(s.output.journal); err != nil {
			return nil, err
		}
		defer func() { err = cmp.Or(journal.Close(), err) }()
		attach(journal.Write)
	}
	if s.output.json {
		lines := record.NewWriter(out)
		defer func() { err = cmp.Or(lines.Close(), err) }()
		attach(jsonSink(lines, s.output.quiet))
	} else {
		console := report.NewConsole(out, a.stderr, style)
		defer console.Close()
		attach(s.printer(console))
	}
	for _, sink := range s.sinks {
		attach(sink)
	}
	all := record.Tee(sinks...)
	s.config.Sink = func(r record.Record) error { return cmp.Or(all(r), failed) }

	a.hider.AddURL(s.run.URL)
	s.config.Hider = &a.hider
	engine := sender.New(ctx, s.config)
	s.run.V, s.run.Seed, s.run.Pace = record.Version, s.config.Seed, s.config.Pace.String()
	s.run.Config = a.project.path
	s.run.StartedAt = time.Now().UTC().Format(time.RFC3339)
	engine.Emit(&s.run)
	// A journal that cannot be written stops the run before anything is sent.
	if err = cmp.Or(engine.Err(), journal.Flush()); err == nil {
		err = s.job(ctx, engine)
	}
	engine.Close()

	summary = engine.Summary()
	if s.summarise != nil {
		s.summarise(summary)
	}
	err = cmp.Or(journal.Flush(), err)
	if summary.Interrupted = errors.As(err, new(Interrupt)); err != nil && !summary.Interrupted {
		summary.Error = a.hider.Error(err)
	}
	engine.Emit(summary)
	return summary, cmp.Or(failed, err)
}

// dropNotice makes the line that stands for those which nobody read.
func (f *outputFlags) dropNotice() func(dropped int) []byte {
	if f.json {
		return report.LagNotice
	}
	return report.TextNotice
}

func outputError(err error) error {
	if err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return nil
}

// jsonSink writes every record, or if quiet only the summary.
func jsonSink(lines *record.Writer, quiet bool) record.Sink {
	return func(r record.Record) error {
		if _, last := r.(*record.Summary); quiet && !last {
			return nil
		}
		return lines.Write(r)
	}
}
