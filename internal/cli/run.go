package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/check"
	"github.com/sursa-sim/sursa-sim/internal/shell"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func (a *app) runCommand() *cobra.Command {
	var f suiteFlags
	var dryRun, schema bool
	cmd := &cobra.Command{
		Use:   "run PATH...",
		Short: "Run scenario files, or folders of them",
		Long: `Runs YAML scenarios against a receiver. Every file is checked before anything is sent.

The exit code is 1 if a scenario failed, and 2 if one expects what cannot be observed
with the flags given. "sursa-sim init" writes a scenario to start from.`,
		Example: `  sursa-sim run scenarios/ --to localhost:3000/sursa
  sursa-sim run scenarios/ --exec 'npm start' --handled handled.log --junit report.xml --html report.html
  sursa-sim run scenarios/ --dry-run
  sursa-sim run --schema > scenario.schema.json`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if schema {
				_, err := fmt.Fprint(a.stdout, scenarios.Schema())
				return err
			}
			return a.run(cmd, &f, paths, dryRun)
		},
	}
	f.add(cmd)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the files, and send nothing")
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of a scenario, for editors")
	return cmd
}

// A scenario's events are all held until its verdict. For hugeCount of them or more, the
// collector may not let the heap grow to twice their size.
const hugeCount, hugeGCPercent = 20_000, 15

func isHuge(sc *scenarios.Scenario) bool {
	return slices.ContainsFunc(sc.Steps, func(s *scenarios.Step) bool { return s.Count >= hugeCount })
}

func (a *app) run(cmd *cobra.Command, f *suiteFlags, paths []string, dryRun bool) error {
	if len(paths) == 0 {
		return errors.New("no scenario: name a YAML file or a folder of them; `sursa-sim init` writes one")
	}
	library, err := f.library()
	if err != nil {
		return err
	}
	all, err := library.LoadBeside(a.project.path, paths...)
	if err != nil {
		return err
	}
	if dryRun {
		if _, _, err = f.choose(all, &a.project); err == nil && !f.output.json {
			_, err = fmt.Fprintln(a.stdout, text.Count(len(all), "scenario is", "scenarios are"), "valid.")
		}
		return err
	}
	if slices.ContainsFunc(all, isHuge) && os.Getenv("GOGC") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(hugeGCPercent))
	}
	summary, err := a.runSuite(cmd, f, suite{
		library: library, all: all, measures: true,
		play: func(ctx context.Context, s *check.Suite, chosen []*scenarios.Scenario) error {
			return s.Run(ctx, chosen)
		},
		alone: func(sc *scenarios.Scenario) string { return shell.Argument(sc.File) },
	})
	if err != nil || summary == nil || summary.Verdict != record.VerdictUnverified {
		return err
	}
	if len(summary.Needs) > 0 {
		return fmt.Errorf("some expectations cannot be observed without %s, and unverified is not a pass", strings.Join(summary.Needs, " and "))
	}
	return errors.New("some expectations could not be observed, and unverified is not a pass")
}
