package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/check"
	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/scenarios"
)

func (a *app) traceCommand() *cobra.Command {
	var f suiteFlags
	cmd := &cobra.Command{
		Use:   "trace [EVENT...]",
		Short: "Show what the receiver does with an event: each statement, call and answer",
		Long: `Delivers an ordinary event and prints its path: each process, statement, command and
call, and the answer, in order and with times. Then it says where the event's work and
state were found. It breaks nothing, so it is the quick way to see that a project file
is right. It takes the flags of check.

A few more events are sent than are shown, to tell the event's operations from idle ones.
The start of a point's words is what a scenario's "at" takes.`,
		Example: `  sursa-sim trace
  sursa-sim trace card.updated card.archived --html path.html
  sursa-sim trace --exec 'npm start' --dependency DATABASE_URL --outbound SLACK_URL`,
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return eventNames(f.sender.fixtures), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, names []string) error { return a.trace(cmd, &f, names) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.subjectFlags.add(cmd, &f.sender.fixtures)
	flags.StringVar(&f.html, "html", "", "draw the paths in a self-contained HTML `FILE`")
	setKind(flags, pathKind, "html")
	f.output.add(cmd)
	f.sender.add(cmd, "instant")
	return cmd
}

func (a *app) trace(cmd *cobra.Command, f *suiteFlags, names []string) error {
	library, err := f.library()
	if err != nil {
		return err
	}
	events, err := tracedEvents(library, f, names)
	if err != nil {
		return err
	}
	probes, err := library.Probes()
	if err != nil {
		return err
	}
	_, err = a.runSuite(cmd, f, suite{
		library: library, printer: report.Trace,
		play: func(ctx context.Context, s *check.Suite, _ []*scenarios.Scenario) error {
			return s.Trace(ctx, probes, events)
		},
		alone: func(*scenarios.Scenario) string { return strings.Join(names, " ") },
	})
	return err
}

// tracedEvents returns the fixtures of the arguments, or else those of --events, or else the control.
func tracedEvents(library scenarios.Library, f *suiteFlags, names []string) ([]*fixtures.Template, error) {
	if len(names) == 0 {
		control, err := library.ControlTemplate()
		if err != nil || len(f.events) == 0 {
			return []*fixtures.Template{control}, err
		}
		if names, err = f.handledFixtures(library.Catalog); err != nil {
			return nil, err
		}
	}
	var events []*fixtures.Template
	for _, name := range names {
		template, err := library.Catalog.Get(strings.ToLower(name))
		if err != nil {
			return nil, err
		}
		events = append(events, template)
	}
	return events, nil
}
