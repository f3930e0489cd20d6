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
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/subject/process"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
)

const mostInstances = 16

// subjectFlags say what the receiver is made of, and where it shows its work. They
// are shared by check, run and soak.
type subjectFlags struct {
	receiver                        receiverFlags
	exec, handled, state, reconcile string
	workers, env, hooks             []string
	idempotent                      []string
	dependencies, outbound, events  []string
	attach                          bool
	allowRemote                     []string
	realTime                        bool
	wait, settle                    time.Duration
	once, instances                 int
	payload, apiListen              string
}

func (f *subjectFlags) add(cmd *cobra.Command, fixtureDir *string) {
	flags := cmd.Flags()
	f.receiver.add(cmd)
	flags.StringVar(&f.exec, "exec", "", "start the receiver with this shell `COMMAND`, and end it afterwards")
	flags.StringArrayVar(&f.workers, "worker", nil, "start this `COMMAND` too, as a process of the receiver that has no port")
	valueFlag(cmd, &f.instances, "instances", "", between(1, mostInstances), "run `N` copies of --exec, each on its own $PORT behind --to, and of each --worker (default 1)")
	flags.BoolVar(&f.attach, attachFlag, false, "test the receiver that is running at --to, without the project file's keys that need exec")
	flags.StringArrayVar(&f.env, "env", nil, "set `NAME=VALUE` for those; $SURSA_WEBHOOK_SECRET, $SURSA_API_URL, $SURSA_API_KEY and $PORT are filled in")
	valueFlag(cmd, &f.wait, "wait", "", simtime.Parse, "wait up to `DURATION` for the receiver to be up (with --exec, 60s)")
	flags.StringSliceVar(&f.dependencies, "dependency", nil, "break the server whose address is in the variable `NAME`, such as DATABASE_URL; or NAME=URL if it is unset; or LISTEN=HOST:PORT")
	flags.StringSliceVar(&f.allowRemote, "allow-remote", nil, "let the dependency `NAME` be on another machine")
	flags.BoolVar(&f.realTime, "real-time", false, "never write to a store, and skip what needs time to pass there")
	flags.StringSliceVar(&f.outbound, "outbound", nil, "stand in for the HTTP service whose URL is in the variable `NAME`, and count its calls as work")
	flags.StringSliceVar(&f.idempotent, "idempotent", nil, "the outbound service `NAME` honours Idempotency-Key: calls with the same key and body count once")
	flags.StringArrayVar(&f.hooks, "hook", nil, "`NAME=COMMAND` for the step hook; break and mend take a store away and back, and hurry makes timers fall due")
	flags.StringVar(&f.handled, "handled", "", "a `SOURCE` (file, URL or cmd:COMMAND) that shows an event's id or title each time it was handled")
	valueFlag(cmd, &f.once, "once", "", between(1, 1000), "one handling shows `N` times in --handled (default: as often as a control event does)")
	flags.StringVar(&f.state, "state", "", "a `SOURCE` that shows each card's current title or event id")
	flags.StringVar(&f.reconcile, "reconcile", "", "the shell `COMMAND` that reconciles with the event feed")
	valueFlag(cmd, &f.settle, "settle", "", parseSettle, "the real `DURATION` that a handled event may take to show (default 10s, and 75s after a fault or a kill)")
	flags.StringSliceVar(&f.events, "events", nil, "the `TYPES` that the receiver must handle; the first is the control (default card.published)")
	completeFlag(cmd, "events", func() []string { return eventNames(*fixtureDir) })
	payloadFlag(cmd, &f.payload)
	flags.StringVar(&f.apiListen, "api-listen", "", "serve Sursa's API at `ADDRESS`, under $"+envAdminKey+", for a receiver started elsewhere")
	setKind(flags, commandKind, "exec", "worker", "reconcile")
	setKind(flags, sourceKind, "handled", "state")
	setKind(flags, variableKind, "env")
	setKind(flags, hookKind, "hook")
}

// parseSettle keeps a zero that was given apart from none, which means the defaults.
func parseSettle(s string) (time.Duration, error) {
	d, err := simtime.Parse(s)
	return max(d, 1), err
}

// suiteFlags are those of check and run.
type suiteFlags struct {
	subjectFlags
	sender                 senderFlags
	output                 outputFlags
	only, skip, known      []string
	junit, html            string
	list, strict, complete bool
	lastFailed, failFast   bool
}

func (f *suiteFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	f.subjectFlags.add(cmd, &f.sender.fixtures)
	flags.StringSliceVar(&f.only, "only", nil, "run only these `IDS`; a topic or a * does too")
	flags.StringSliceVar(&f.skip, "skip", nil, "leave out these `IDS`")
	flags.BoolVar(&f.lastFailed, "last-failed", false, "run only what failed or warned in this folder's previous run, or all if nothing did")
	flags.BoolVar(&f.failFast, "fail-fast", false, "stop at the first failure")
	flags.StringSliceVar(&f.known, "known-failure", nil, "let `ID` fail with a warning, and fail if it passes")
	flags.BoolVar(&f.complete, "complete", false, "exit with 2 if anything is left unverified")
	flags.BoolVar(&f.list, "list", false, "list what would run, and send nothing")
	f.addReports(cmd)
}

// addReports adds the flags that say how results are graded and where they go.
func (f *suiteFlags) addReports(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.strict, "strict", false, "make every warning a failure")
	flags.StringVar(&f.junit, "junit", "", "write a JUnit XML report to `FILE`")
	flags.StringVar(&f.html, "html", "", "write a self-contained HTML report to `FILE`")
	setKind(flags, pathKind, "junit", "html")
	f.output.addWithUI(cmd)
	f.sender.add(cmd, "instant")
}

// library reads --fixtures and --events.
func (f *suiteFlags) library() (scenarios.Library, error) {
	catalog, err := fixtures.Load(f.sender.fixtures)
	if err != nil {
		return scenarios.Library{}, err
	}
	names, err := f.handledFixtures(catalog)
	return scenarios.Library{Catalog: catalog, Control: cmp.Or(names...)}, err
}

// handledFixtures returns the fixtures that --events names, in its order.
func (f *suiteFlags) handledFixtures(catalog *fixtures.Catalog) ([]string, error) {
	var names []string
	for _, pattern := range f.events {
		pattern = strings.ToLower(strings.TrimSpace(pattern))
		matched := slices.DeleteFunc(catalog.Names(), func(name string) bool { return !sender.Match(pattern, name) })
		if len(matched) == 0 {
			return nil, fmt.Errorf("--events: %w; a type of your own needs a file in --fixtures", text.Unknown("event", pattern, catalog.Names()))
		}
		// Of those that a pattern stands for, a card's first event makes the best control.
		if i := slices.Index(matched, "card.published"); i > 0 {
			matched[0], matched[i] = matched[i], matched[0]
		}
		names = append(names, slices.DeleteFunc(matched, func(name string) bool { return name == sender.TestType })...)
	}
	return names, nil
}

// choose applies --only and --skip, and reads --known-failure.
func (f *suiteFlags) choose(all []*scenarios.Scenario, p *project) (chosen []*scenarios.Scenario, known map[*scenarios.Scenario]bool, err error) {
	matching := func(flag string, patterns []string) map[*scenarios.Scenario]bool {
		matched, unmatched := scenarios.Matching(all, p.patternsFor(all, flag, patterns))
		if unmatched != nil && err == nil {
			err = fmt.Errorf("--%s: %w", flag, unmatched)
		}
		return matched
	}
	only, skip, known := matching("only", f.only), matching("skip", f.skip), matching("known-failure", f.known)
	chosen = slices.DeleteFunc(slices.Clone(all), func(sc *scenarios.Scenario) bool { return skip[sc] || len(only) > 0 && !only[sc] })
	if err == nil && len(chosen) == 0 && len(all) > 0 {
		err = errors.New("--skip leaves nothing to run")
	}
	if !process.HasSIGTERM && err == nil {
		chosen, err = withoutSIGTERM(chosen)
	}
	return chosen, known, err
}

// leftOut returns the ids of the probes that were not chosen.
func leftOut(all, chosen []*scenarios.Scenario) []string {
	var ids []string
	for _, sc := range all {
		if sc.File == "" && !slices.Contains(chosen, sc) {
			ids = append(ids, sc.ID)
		}
	}
	return ids
}

// withoutSIGTERM leaves out the probes of a deployment, which a kill cannot stand in for.
func withoutSIGTERM(chosen []*scenarios.Scenario) ([]*scenarios.Scenario, error) {
	left := slices.DeleteFunc(slices.Clone(chosen), func(sc *scenarios.Scenario) bool {
		asks := slices.ContainsFunc(sc.Steps, func(s *scenarios.Step) bool { return s.Gently || s.Rolling })
		return asks && slices.Contains(scenarios.ProbeIDs(), sc.ID)
	})
	if len(left) == 0 && len(chosen) > 0 {
		return nil, fmt.Errorf("%s needs SIGTERM, which Windows does not have", chosen[0].ID)
	}
	return left, nil
}
