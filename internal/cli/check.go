package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/check"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func (a *app) checkCommand() *cobra.Command {
	var f suiteFlags
	var show string
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Find the ways a receiver will fail in production, and how to fix them",
		Long: `Sends genuine, forged, stale, repeated and reordered deliveries, and judges each
answer by Sursa's guide. Every failure comes with its cause, its fix and its cost.

Status codes cannot show that an event was lost, or handled twice. For that, give
--outbound, --handled or --state, which show what the receiver did. With --exec it is
also killed and restarted, and with --dependency its database fails at each point of
an event's handling. What cannot be seen is "unverified".`,
		Example: `  sursa-sim check --to localhost:3000/sursa
  sursa-sim check --exec 'node server.js' --handled handled.log --state 'cmd:sqlite3 app.db "select * from cards"'
  sursa-sim check --exec 'npm start' --worker 'npm run worker' --dependency DATABASE_URL --outbound SLACK_URL
  sursa-sim check --only signature,timestamp/stale --strict
  sursa-sim check --show duplicate/retry > my-probe.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if show == "" {
				return a.check(cmd, &f)
			}
			source, err := scenarios.ProbeSource(show)
			if err == nil {
				_, err = a.stdout.Write(source)
			}
			return err
		},
	}
	f.add(cmd)
	cmd.Flags().BoolVarP(&f.output.verbose, "verbose", "v", false, "list every probe, and not only each topic")
	cmd.Flags().StringVar(&show, "show", "", "print the scenario of the probe `ID`, and send nothing")
	for _, flag := range []string{"only", "skip", "known-failure", "show"} {
		completeFlag(cmd, flag, scenarios.ProbeIDs)
	}
	return cmd
}

func (a *app) check(cmd *cobra.Command, f *suiteFlags) error {
	library, err := f.library()
	if err != nil {
		return err
	}
	probes, err := library.Probes()
	if err != nil {
		return err
	}
	summary, err := a.runSuite(cmd, f, suite{
		library: library, all: probes,
		play: func(ctx context.Context, s *check.Suite, chosen []*scenarios.Scenario) error {
			return s.Check(ctx, probes, chosen)
		},
		alone: func(sc *scenarios.Scenario) string { return "--only " + sc.ID },
	})
	switch {
	case err != nil || summary == nil || summary.Verdict != record.VerdictUnverified:
		return err
	case f.complete:
		return errors.New("some probes are unverified, which --complete does not allow")
	}
	return errors.New("what was tried could not all be verified, so there is no verdict")
}
