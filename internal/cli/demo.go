package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/receiver"
	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/signature"
	"github.com/sursa-sim/sursa-sim/sender/wire"
)

// demoSequence is short enough to read out; the receiver is new in every run.
const demoSequence = 1042

// readingTime is how long a caption stands, for each of its bytes, before its step.
const readingTime = 25 * time.Millisecond

func (a *app) demoCommand() *cobra.Command {
	var clock senderFlags
	var output outputFlags
	var plain bool
	cmd := &cobra.Command{
		Use:   "demo [STORY]",
		Short: "Watch Sursa retry a built-in flaky receiver",
		Long: `Tells a story in the terminal UI. It needs nothing: the receiver is built in, and
is a real HTTP server on loopback that verifies every signature.

Stories: ` + strings.Join(scenarios.StoryNames(), ", ") + ".",
		Example: `  sursa-sim demo
  sursa-sim demo retries
  sursa-sim demo chaos --plain --pace instant`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeWords(scenarios.StoryNames, cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, args []string) error {
			output.tui = output.tui || !plain
			return a.demo(cmd.Context(), append(args, scenarios.StoryNames()[0])[0], &clock, output)
		},
	}
	cmd.Flags().BoolVar(&plain, "plain", false, "print a timeline instead of showing the UI")
	output.addWithUI(cmd)
	clock.addClock(cmd, "1s")
	return cmd
}

func (a *app) demo(ctx context.Context, name string, f *senderFlags, output outputFlags) error {
	catalog, err := fixtures.Load(f.fixtures)
	if err != nil {
		return err
	}
	o := scenarios.Options{Library: scenarios.Library{Catalog: catalog}, Secret: signature.Generate(), Sequence: demoSequence}
	story, err := o.Story(name)
	if err != nil {
		return err
	}
	config, err := f.config()
	if err != nil {
		return err
	}
	builtIn, err := receiver.New(receiver.Config{Secrets: []string{o.Secret.Reveal()}})
	if err != nil {
		return err
	}
	defer builtIn.Close()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("cannot start the built-in receiver: %w", err)
	}
	server := &http.Server{Handler: builtIn, ReadHeaderTimeout: sender.DefaultTimeout}
	go func() { _ = server.Serve(l) }() // ends with Close
	defer server.Close()
	if o.Target, err = wire.ParseTarget(l.Addr().String() + "/sursa"); err != nil {
		return err
	}
	o.Process, o.Script = redeployed{builtIn}, builtIn.Script
	if a.showsScreen(output) {
		o.Dwell = func(caption string) time.Duration {
			return min(time.Duration(len(caption))*readingTime, 3*min(time.Duration(f.pace), time.Minute))
		}
	}
	runner := scenarios.NewRunner(o)
	_, err = a.play(ctx, session{
		run:    record.Run{Command: "demo", URL: o.Target.URL},
		config: config, output: output, printer: report.Timeline, sinks: []record.Sink{runner.Record},
		catalog: catalog, answer: builtIn.Always,
		job: func(ctx context.Context, engine *sender.Engine) error { return runner.Tell(ctx, engine, story) },
	})
	return err
}

// redeployed is the built-in receiver as a scenarios.Process: a restart only
// gives it its new secrets.
type redeployed struct{ *receiver.Receiver }

func (r redeployed) Start(_ context.Context, secrets ...string) error { return r.SetSecrets(secrets) }
func (redeployed) Kill() error                                        { return nil }
func (redeployed) Output() string                                     { return "" }
