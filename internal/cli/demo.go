package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/check"
	"github.com/sursa-sim/sursa-sim/internal/play"
	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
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
	o := play.Config{Library: scenarios.Library{Catalog: catalog}, Secret: signature.Generate(), Sequence: demoSequence}
	story, err := o.Story(name)
	if err != nil {
		return err
	}
	config, err := f.config()
	if err != nil {
		return err
	}
	stage, err := openDemoStage(ctx, story, o.Secret)
	if err != nil {
		return err
	}
	defer stage.Close()
	o.Subject, o.Script = stage.Subject, stage.receivers[0].Script
	if a.showsScreen(output) {
		o.Dwell = func(caption string) time.Duration {
			return min(time.Duration(len(caption))*readingTime, 3*min(time.Duration(f.pace), time.Minute))
		}
	}
	teller, err := check.New(check.Options{Config: o})
	if err != nil {
		return err
	}
	_, err = a.play(ctx, session{
		run:    record.Run{Command: "demo", URL: o.Subject.Target.URL},
		config: config, output: output, printer: report.Timeline, first: teller.Record,
		catalog: catalog, answer: stage.always,
		job: func(ctx context.Context, engine *sender.Engine) error {
			teller.Attach(engine)
			return teller.Player.Tell(ctx, story)
		},
	})
	return err
}
