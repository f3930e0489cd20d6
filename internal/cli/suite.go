package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/process"
	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/signature"
	"github.com/sursa-sim/sursa-sim/sender/wire"
)

// execWait leaves room for a command that compiles before it listens.
const execWait = time.Minute

// suite is what check and run differ in.
type suite struct {
	library scenarios.Library
	all     []*scenarios.Scenario
	play    func(*scenarios.Runner, context.Context, *sender.Engine, []*scenarios.Scenario) error
	// alone returns the arguments that run one scenario.
	alone func(*scenarios.Scenario) string
}

// runSuite runs probes or scenarios. The summary is nil if they were only listed.
func (a *app) runSuite(cmd *cobra.Command, f *suiteFlags, s suite) (*record.Summary, error) {
	chosen, known, err := f.choose(s.all)
	if err != nil {
		return nil, err
	}
	if f.list {
		return nil, a.listScenarios(chosen)
	}
	config, err := f.sender.config()
	if err != nil {
		return nil, err
	}
	repeat := a.repeatable(cmd.Flags(), f.sender.seed)
	o := scenarios.Options{
		Library: s.library, Thin: f.payload == "thin", Settle: max(f.settle, 1), Strict: f.strict, Known: known,
		Repeat: func(sc *scenarios.Scenario) string {
			return "sursa-sim " + cmd.Name() + " " + s.alone(sc) + " " + repeat
		},
	}
	if o.Target, o.Secret, err = a.suiteReceiver(f); err != nil {
		return nil, err
	}
	api, err := a.suiteAPI(f, s.library)
	if err != nil {
		return nil, err
	}
	defer api.Close()
	o.Feed = api
	a.hider.AddSecret(o.Secret)
	a.hider.AddNamed("SURSA_API_KEY", api.Key)
	if stop := f.observers(&o, api, config); stop != nil {
		defer stop()
	}
	reports, err := a.openReports(f)
	if err != nil {
		return nil, err
	}

	runner := scenarios.NewRunner(o)
	summary, err := a.play(cmd.Context(), session{
		run:    record.Run{Command: cmd.Name(), URL: o.Target.URL, Scenarios: len(chosen)},
		config: config, output: f.output, printer: report.Results, summarise: runner.Summarise,
		sinks: append(reports.sinks(), runner.Record, api.record),
		job: func(ctx context.Context, engine *sender.Engine) error {
			api.serve(engine)
			if f.wait > 0 && f.exec == "" {
				if err := process.Await(ctx, o.Target, f.wait); err != nil {
					return err
				}
			}
			return s.play(runner, ctx, engine, chosen)
		},
	})
	if err = cmp.Or(err, reports.write(summary != nil)); err == nil && summary.Verdict == record.VerdictFailed {
		err = errFault
	}
	return summary, err
}

// suiteReceiver returns whom to test. With --exec, what is not given is made up.
func (a *app) suiteReceiver(f *suiteFlags) (wire.Target, *signature.Secret, error) {
	target, err := a.target(f.receiver.to)
	if errors.Is(err, errNoTarget) && f.exec != "" {
		target, err = freeTarget()
	}
	if err = cmp.Or(err, f.sender.checkTarget(target)); err != nil {
		return target, nil, err
	}
	secret, err := a.secret(f.receiver.secret)
	if errors.Is(err, errNoSecret) && f.exec != "" {
		secret, err = signature.Generate(), nil
	}
	return target, secret, err
}

// freeTarget picks a port below those that the system hands out, or another
// program could be given it while the receiver starts, and be tested instead.
func freeTarget() (target wire.Target, err error) {
	const lowest, choices, tries = 20000, 10000, 50
	for range tries {
		port := strconv.Itoa(lowest + rand.IntN(choices))
		var l net.Listener
		if l, err = net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			target, err = wire.ParseTarget(port + "/sursa")
			return target, cmp.Or(err, l.Close())
		}
	}
	return target, fmt.Errorf("cannot find a free port: %w", err)
}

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

// observers sets up the user's commands and sources. It returns what ends the
// receiver, if there is to be one.
func (f *suiteFlags) observers(o *scenarios.Options, api *embeddedAPI, config sender.Config) (stop func()) {
	base := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, envSecret+"_PREVIOUS=") })
	base = append(base, "PORT="+o.Target.Port, "SURSA_API_URL="+api.URL, "SURSA_API_KEY="+api.Key)
	env := process.SecretEnv(base, o.Secret.Reveal())
	source := func(flag, value string) scenarios.Source {
		command, isCommand := strings.CutPrefix(value, "cmd:")
		switch lower := strings.ToLower(value); {
		case value == "":
			return nil
		case isCommand:
			return process.Source(flag, command, env)
		case strings.HasPrefix(lower, "http://"), strings.HasPrefix(lower, "https://"):
			// Without --to, only we know the port.
			return scenarios.URLSource(strings.NewReplacer("${PORT}", o.Target.Port, "$PORT", o.Target.Port).Replace(value), config.TLS)
		}
		return scenarios.FileSource(value)
	}
	o.Handled, o.State = source("--handled", f.handled), source("--state", f.state)
	if f.reconcile != "" {
		o.Reconcile = func(ctx context.Context) error { return process.Run(ctx, "--reconcile", f.reconcile, env) }
	}
	if f.exec == "" {
		return nil
	}
	receiver := &process.Receiver{Command: f.exec, Env: base, Target: o.Target, Wait: cmp.Or(f.wait, execWait)}
	o.Process = receiver
	return receiver.Stop
}

func (a *app) listScenarios(all []*scenarios.Scenario) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, sc := range all {
		level, needs := "required", ""
		if sc.Advised {
			level = "advised"
		}
		if flags := sc.Needs(); len(flags) > 0 {
			needs = " (" + strings.Join(flags, ", ") + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s%s\n", text.Safe(sc.ID), level, text.Safe(sc.Name), needs)
	}
	return table.Flush()
}
