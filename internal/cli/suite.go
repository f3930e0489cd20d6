package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/backlog"
	"github.com/sursa-sim/sursa-sim/internal/check"
	"github.com/sursa-sim/sursa-sim/internal/play"
	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// execWait leaves room for a command that compiles before it listens.
const execWait = time.Minute

// suite is what check, run and soak differ in.
type suite struct {
	library scenarios.Library
	all     []*scenarios.Scenario
	// measures is set if the summary is to give the figures of a backlog.
	measures bool
	play     func(ctx context.Context, s *check.Suite, chosen []*scenarios.Scenario) error
	// alone returns the arguments that run one scenario.
	alone func(*scenarios.Scenario) string
	// printer, if set, replaces the plain view of results, and sinks take the records too.
	printer func(*report.Console) record.Sink
	sinks   []record.Sink
}

// runSuite runs probes or scenarios. The summary is nil if they were only listed.
func (a *app) runSuite(cmd *cobra.Command, f *suiteFlags, s suite) (*record.Summary, error) {
	chosen, known, err := f.choose(s.all, &a.project)
	if err != nil {
		return nil, err
	}
	failed := newFailures(cmd.Name())
	if f.lastFailed {
		var words string
		if chosen, words = failed.narrow(chosen); !f.output.quiet {
			fmt.Fprintln(a.stderr, "--last-failed:", words)
		}
	}
	if f.list {
		return nil, a.listScenarios(chosen)
	}
	config, err := f.sender.config()
	if err != nil {
		return nil, err
	}
	o, err := a.suiteOptions(cmd, f, s)
	if err != nil {
		return nil, err
	}
	api, err := a.suiteAPI(f, s.library)
	if err != nil {
		return nil, err
	}
	defer api.Close()
	a.hider.AddNamed("SURSA_API_KEY", api.Key)
	receiver, err := a.openSubject(cmd.Context(), f, o.Config, api, config)
	if err != nil {
		return nil, err
	}
	defer receiver.Close()
	o.Subject, o.API, o.Known = receiver.Subject, api, known
	runner, err := check.New(o)
	if err != nil {
		return nil, err
	}
	api.onCall = runner.Player.NoteAPICall
	reports, err := a.openReports(f)
	if err != nil {
		return nil, err
	}
	if s.printer == nil {
		s.printer = report.Results
	}
	var meter backlog.Meter
	if s.measures {
		s.sinks = append(s.sinks, func(r record.Record) error { meter.Add(r); return nil })
	}
	summarise := func(summary *record.Summary) {
		runner.Summarise(summary)
		failed.summarise(summary)
		summary.Backlog = meter.Largest()
	}

	summary, err := a.play(cmd.Context(), session{
		run:    record.Run{Command: cmd.Name(), URL: o.Subject.Target.URL, Scenarios: len(chosen), LeftOut: leftOut(s.all, chosen), Dependencies: receiver.DependencyRecords(), OutputFiles: receiver.OutputFiles()},
		config: config, output: f.output, printer: s.printer, summarise: summarise,
		first: runner.Record, sinks: append(slices.Concat(s.sinks, reports.sinks()), api.Record, failed.Record),
		job: func(ctx context.Context, engine *sender.Engine) error {
			runner.Attach(engine)
			api.serve(engine)
			// Its processes end before the summary, which must be the last record.
			defer receiver.Close()
			if f.wait > 0 && f.exec == "" {
				if err := subject.Await(ctx, o.Subject.Target, f.wait); err != nil {
					return err
				}
			}
			playAll := func(ctx context.Context) error { return cmp.Or(s.play(ctx, runner, chosen), engine.Err()) }
			if f.failFast {
				return failed.untilFirst(ctx, playAll)
			}
			return playAll(ctx)
		},
	})
	if summary != nil && cmd.Flags().Lookup("last-failed") != nil {
		failed.remember(s.all, chosen, summary)
	}
	if err = cmp.Or(err, reports.write(summary != nil)); err == nil && summary.Verdict == record.VerdictFailed {
		err = errFault
	}
	return summary, err
}

// suiteOptions reads the flags that need nothing to be opened.
func (a *app) suiteOptions(cmd *cobra.Command, f *suiteFlags, s suite) (check.Options, error) {
	flags := a.repeatable(cmd.Flags(), f.sender.seed)
	o := check.Options{
		Config: play.Config{Library: s.library, Thin: f.payload == "thin", Settle: f.settle, Wait: f.wait},
		Once:   f.once, Idempotent: f.idempotent, Strict: f.strict, Complete: f.complete,
		Repeat: func(sc *scenarios.Scenario) string {
			command := "sursa-sim " + cmd.Name()
			if sc != nil {
				command = strings.TrimSpace(command + " " + s.alone(sc))
			}
			return command + " " + flags
		},
	}
	if f.exec != "" {
		o.Wait = cmp.Or(f.wait, execWait)
	}
	var err error
	if o.Events, err = f.handledFixtures(s.library.Catalog); err != nil {
		return o, err
	}
	o.Subject.Target, o.Secret, err = a.suiteReceiver(f)
	a.hider.AddSecret(o.Secret)
	return o, err
}

// suiteReceiver returns whom to test. With --exec, what is not given is made up.
func (a *app) suiteReceiver(f *suiteFlags) (wire.Target, *signature.Secret, error) {
	target, err := a.target(f.receiver.to)
	if errors.Is(err, errNoTarget) && f.exec != "" {
		target, err = subject.FreeTarget()
	}
	if err = cmp.Or(f.checkAttach(), err, f.sender.checkTarget(target)); err != nil {
		return target, nil, err
	}
	secret, err := a.secret(f.receiver.secret)
	if errors.Is(err, errNoSecret) && f.exec != "" {
		secret, err = signature.Generate(), nil
	}
	return target, secret, err
}

// openSubject sets up the user's commands, sources and proxies. It starts no process.
func (a *app) openSubject(ctx context.Context, f *suiteFlags, c play.Config, api *embeddedAPI, config sender.Config) (*subject.Opened, error) {
	target := c.Subject.Target
	described := subject.Config{
		Target:       target,
		TLS:          config.TLS,
		Exec:         f.exec,
		Workers:      f.workers,
		Instances:    f.instances,
		Wait:         c.Wait,
		Environment:  []string{"PORT=" + target.Port, "SURSA_API_URL=" + api.URL, "SURSA_API_KEY=" + api.Key},
		Secret:       c.Secret.Reveal(),
		Set:          f.env,
		Handled:      f.handled,
		State:        f.state,
		Reconcile:    f.reconcile,
		Hooks:        f.hooks,
		Dependencies: f.dependencies,
		AllowRemote:  f.allowRemote,
		RealTime:     f.realTime,
		Outbound:     f.outbound,
		Dir:          a.project.dir,
		Here:         a.typedCommands(),
		OutputIn:     os.TempDir(),
		Hide:         a.hider.Text,
		CommandLimit: max(f.settle, commandLimit),
	}
	if err := a.giveVariables(&described); err != nil {
		return nil, err
	}
	opened, err := subject.Open(ctx, described)
	if err == nil {
		a.hider.AddPasswords(opened.Credentials()...)
		a.receiver.Store(opened)
	}
	return opened, err
}

// commandLimit is the least time that a hook or a reconciliation is given.
const commandLimit = time.Minute

// suiteAPI opens the API. Its key is made for the run, unless a receiver started
// elsewhere has to know it.
func (a *app) suiteAPI(f *suiteFlags, library scenarios.Library) (*embeddedAPI, error) {
	var key string
	if f.apiListen != "" {
		var err error
		if key, _, err = a.setting("", "", envAdminKey); err != nil {
			return nil, err
		}
		if key == "" && f.exec == "" {
			return nil, errors.New("--api-listen needs the key that the receiver uses, in " + envAdminKey)
		}
	}
	return a.listenAPI(f.apiListen, key, library.Catalog)
}

func (a *app) listScenarios(all []*scenarios.Scenario) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, sc := range all {
		level, needs := "required", ""
		if sc.Advised {
			level = "advised"
		}
		var flags []string
		for _, need := range sc.Uses() {
			flags = append(flags, need.Flag())
		}
		if flags = slices.Compact(flags); len(flags) > 0 {
			needs = " (" + strings.Join(flags, ", ") + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s%s\n", text.Safe(sc.ID), level, text.Safe(sc.Name), needs)
	}
	return table.Flush()
}
