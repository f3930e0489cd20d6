package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/tui"
)

type watchFlags struct {
	apiKey              string
	json, quiet, follow bool
}

func (a *app) watchCommand() *cobra.Command {
	var f watchFlags
	cmd := &cobra.Command{
		Use:   "watch [URL|JOURNAL]",
		Short: "Show a running server, or a journal, in the terminal UI",
		Long: `Shows the deliveries of a running "sursa-sim serve" (by default ` + watchedServer + `),
or of a journal, which is followed as it grows. - reads records from standard input.

Without a terminal it prints plain text, and reads a journal to its end unless
--follow is given. It only looks: its exit code says nothing about the receiver.`,
		Example: `  sursa-sim watch
  sursa-sim watch :9000 --api-key "$KEY"
  sursa-sim watch run.jsonl
  sursa-sim watch --json | jq 'select(.outcome == "exhausted")'`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			onScreen := !f.json && !f.quiet && isTerminal(a.stdout)
			from, err := a.watched(append(args, watchedServer)[0], &f, onScreen)
			switch {
			case err != nil:
				return err
			case onScreen:
				return a.watchOn(cmd.Context(), from, a.terminal)
			}
			return a.watchPlain(cmd.Context(), from, &f)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.apiKey, "api-key", "", "the server's admin `KEY` ($"+envAdminKey+")")
	flags.BoolVarP(&f.follow, "follow", "f", false, "wait for a journal to grow, also without a terminal")
	flags.BoolVar(&f.json, "json", false, "print records, one JSON object a line, and nothing else")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print the summary of each run alone")
	return cmd
}

// source hands records to a watcher until they end or ctx does.
type source func(ctx context.Context, w watcher) error

// watcher takes what a source has to tell. *tui.Feed is one.
type watcher interface {
	Add(record.Record) error
	// Reset comes before records that repeat or replace the earlier ones.
	Reset()
	SetStatus(status string, down bool)
	Backdate(written time.Time)
}

// serverAddress tells a URL, "8787" or "host:8787" from the name of a missing file.
var serverAddress = regexp.MustCompile(`^(\w+://.*|localhost/?|([\w.-]*:|\[.*\]:)?\d+(/.*)?)$`)

func (a *app) watched(arg string, f *watchFlags, onScreen bool) (source, error) {
	if _, err := os.Stat(arg); err != nil && serverAddress.MatchString(arg) {
		return a.streamSource(arg, f.apiKey)
	}
	if arg == "-" && isTerminal(a.stdin) {
		return nil, errors.New("- reads records from a pipe, as in `sursa-sim send card.published --json | sursa-sim watch -`")
	}
	j := journalSource{path: arg, stdin: a.stdin, follow: f.follow || onScreen, skim: onScreen}
	return j.read, nil
}

// watchOn shows a source on a display, from the moment that it has something to
// tell, and then prints a summary.
func (a *app) watchOn(ctx context.Context, from source, show display) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var scrollback bytes.Buffer
	w := &screenWatcher{Feed: tui.NewFeed(), began: make(chan struct{})}
	w.summaries = runPrinter{console: func() *report.Console {
		scrollback.Reset()
		return report.NewConsole(&scrollback, io.Discard, report.Style{Quiet: true, Colour: colour(a.stdout)})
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
	if run != nil && (run.Command == "check" || run.Command == "run") {
		return report.Results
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
		w.sink = func(r record.Record) error {
			if _, last := r.(*record.Summary); f.quiet && !last {
				return nil
			}
			return lines.Write(r)
		}
		return cmp.Or(from(ctx, w), lines.Close())
	}
	p := runPrinter{console: func() *report.Console {
		return report.NewConsole(a.stdout, io.Discard, report.Style{Quiet: f.quiet, Colour: colour(a.stdout)})
	}}
	defer p.close()
	w.sink = func(r record.Record) error {
		if lag, ok := r.(*record.Lag); ok {
			w.SetStatus(fmt.Sprintf("Fell behind by %d records; a snapshot follows.", lag.Missed), false)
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
		fmt.Fprintln(w.messages, text.Safe(status))
	}
}
