package cli

import (
	"errors"

	"github.com/spf13/cobra"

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

Status codes show much, but not whether an event was handled twice. For that, give
--handled and --state: text in which the receiver shows what it did. With --exec the
receiver is also crashed and restarted. What cannot be seen is "unverified".`,
		Example: `  sursa-sim check --to localhost:3000/sursa
  sursa-sim check --exec 'node server.js' --handled handled.log --state 'cmd:sqlite3 app.db "select * from cards"'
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
		library: library, all: probes, play: (*scenarios.Runner).Check,
		alone: func(sc *scenarios.Scenario) string { return "--only " + sc.ID },
	})
	if err == nil && summary != nil && summary.Verdict == record.VerdictUnverified {
		return errors.New("nothing could be verified, so there is no verdict")
	}
	return err
}
