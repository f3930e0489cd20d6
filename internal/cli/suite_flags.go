package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/simtime"
)

// suiteFlags are those of check and run.
type suiteFlags struct {
	receiver                        receiverFlags
	sender                          senderFlags
	output                          outputFlags
	exec, handled, state, reconcile string
	wait, settle                    time.Duration
	only, skip, known, events       []string
	payload, junit, html, apiListen string
	list, strict                    bool
}

func (f *suiteFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	f.receiver.add(cmd)
	flags.StringVar(&f.exec, "exec", "", "start the receiver with this shell `COMMAND`, and end it afterwards")
	valueFlag(cmd, &f.wait, "wait", "", simtime.Parse, "wait up to `DURATION` for the receiver to listen (with --exec, 60s)")
	flags.StringVar(&f.handled, "handled", "", "a `SOURCE` (file, URL or cmd:COMMAND) that shows an event's id each time it was handled")
	flags.StringVar(&f.state, "state", "", "a `SOURCE` that shows each card's current title or event id")
	flags.StringVar(&f.reconcile, "reconcile", "", "the shell `COMMAND` that reconciles with the event feed")
	valueFlag(cmd, &f.settle, "settle", "10s", simtime.Parse, "the real `DURATION` that a handled event may take to show")
	flags.StringSliceVar(&f.events, "events", nil, "the `TYPES` that the receiver handles; the first is the control (default card.published)")
	completeFlag(cmd, "events", func() []string { return eventNames(f.sender.fixtures) })
	payloadFlag(cmd, &f.payload)
	flags.StringSliceVar(&f.only, "only", nil, "run only these `IDS`; a topic or a * does too")
	flags.StringSliceVar(&f.skip, "skip", nil, "leave out these `IDS`")
	flags.StringSliceVar(&f.known, "known-failure", nil, "let `ID` fail with a warning, and fail if it passes")
	flags.BoolVar(&f.strict, "strict", false, "make every warning a failure")
	flags.BoolVar(&f.list, "list", false, "list what would run, and send nothing")
	flags.StringVar(&f.junit, "junit", "", "write a JUnit XML report to `FILE`")
	flags.StringVar(&f.html, "html", "", "write a self-contained HTML report to `FILE`")
	flags.StringVar(&f.apiListen, "api-listen", "", "serve Sursa's API at `ADDRESS`, under $"+envAdminKey+", for a receiver started elsewhere")
	f.output.addWithUI(cmd)
	f.sender.add(cmd, "instant")
}

// library reads --fixtures and --events.
func (f *suiteFlags) library() (scenarios.Library, error) {
	catalog, err := fixtures.Load(f.sender.fixtures)
	if err != nil {
		return scenarios.Library{}, err
	}
	library := scenarios.Library{Catalog: catalog}
	for _, pattern := range f.events {
		pattern = strings.ToLower(strings.TrimSpace(pattern))
		i := slices.IndexFunc(catalog.Names(), func(name string) bool { return sender.Match(pattern, name) })
		if i < 0 {
			return library, fmt.Errorf("--events: %w; a type of your own needs a file in --fixtures", text.Unknown("event", pattern, catalog.Names()))
		}
		if name := catalog.Names()[i]; name != sender.TestType {
			library.Control = cmp.Or(library.Control, name)
		}
	}
	return library, nil
}

// choose applies --only and --skip, and reads --known-failure.
func (f *suiteFlags) choose(all []*scenarios.Scenario) (chosen []*scenarios.Scenario, known map[*scenarios.Scenario]bool, err error) {
	matching := func(flag string, patterns []string) map[*scenarios.Scenario]bool {
		matched, unmatched := scenarios.Matching(all, patterns)
		if unmatched != nil && err == nil {
			err = fmt.Errorf("%s: %w", flag, unmatched)
		}
		return matched
	}
	only, skip, known := matching("--only", f.only), matching("--skip", f.skip), matching("--known-failure", f.known)
	chosen = slices.DeleteFunc(slices.Clone(all), func(sc *scenarios.Scenario) bool { return skip[sc] || len(f.only) > 0 && !only[sc] })
	if err == nil && len(chosen) == 0 {
		err = errors.New("--skip leaves nothing to run")
	}
	return chosen, known, err
}
