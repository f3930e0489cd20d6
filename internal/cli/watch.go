package cli

import (
	"context"
	"errors"
	"os"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/hide"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

type watchFlags struct {
	apiKey              string
	json, quiet, follow bool
	verbose             bool
}

func (a *app) watchCommand() *cobra.Command {
	var f watchFlags
	cmd := &cobra.Command{
		Use:   "watch [URL|JOURNAL]",
		Short: "Show a running server, or a journal, in the terminal UI",
		Long: `Shows the deliveries of a running "sursa-sim serve" (by default ` + serveURL + `),
or of a journal, which is followed as it grows. - reads records from standard input.

Without a terminal it prints plain text, and reads a journal to its end unless
--follow is given. It only looks: its exit code says nothing about the receiver.`,
		Example: `  sursa-sim watch
  sursa-sim watch :9000 --api-key "$KEY"
  sursa-sim watch run.jsonl
  sursa-sim watch --json | jq 'select(.outcome == "exhausted")'`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			onScreen := !f.json && !f.quiet && !f.verbose && isTerminal(a.stdout)
			from, err := a.watched(append(args, serveURL)[0], &f, onScreen)
			switch {
			case err != nil:
				return err
			case onScreen:
				return a.watchOn(cmd.Context(), a.hidden(from), a.terminal)
			}
			return a.watchPlain(cmd.Context(), a.hidden(from), &f)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.apiKey, "api-key", "", "the server's admin `KEY`")
	setKind(flags, credentialKind, "api-key")
	setVariable(flags, "api-key", envAdminKey)
	flags.BoolVarP(&f.follow, "follow", "f", false, "wait for a journal to grow, also without a terminal")
	flags.BoolVar(&f.json, "json", false, "print records, one JSON object a line, and nothing else")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print the summary of each run alone")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "print text that lists every probe of a check, and not only each topic")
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

// hidden passes a source through the hider, since whoever wrote its records may
// have known fewer credentials than we do.
func (a *app) hidden(from source) source {
	return func(ctx context.Context, w watcher) error { return from(ctx, hidingWatcher{w, &a.hider}) }
}

type hidingWatcher struct {
	watcher
	hider *hide.Hider
}

func (w hidingWatcher) Add(r record.Record) error { return w.watcher.Add(hide.Record(w.hider, r)) }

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
