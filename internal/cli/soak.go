package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/check"
	"github.com/sursa-sim/sursa-sim/internal/shell"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/soak"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// soakMemory makes the collector work harder at the height of a backlog, to stay under 128 MiB.
const soakMemory = 96 << 20

type soakFlags struct {
	suiteFlags
	length time.Duration
	save   string
}

func (a *app) soakCommand() *cobra.Command {
	var f soakFlags
	cmd := &cobra.Command{
		Use:   "soak",
		Short: "Play random histories until one breaks the receiver, and save it as a scenario",
		Long: `Looks for the faults that no fixed probe can find: a version that a restart forgets, ids
that are dropped after a while, a leak. It draws histories of duplicates, late events,
outages, restarts and whatever else the flags make possible, and sends one backlog.

The first history that fails is shrunk to a short scenario file, which "sursa-sim run"
fails on until the receiver is mended. It takes the flags of check: run that first.`,
		Example: `  sursa-sim soak --exec 'node server.js' --handled handled.log --state 'cmd:sqlite3 app.db "select * from cards"'
  sursa-sim soak --for 10m --seed 7 --save test/sursa`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.soak(cmd, &f) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	valueFlag(cmd, &f.length, "for", "60s", parseSoakLength, "draw histories for this real `DURATION`")
	flags.StringVar(&f.save, "save", "sursa", "write the scenario of a violation into `DIR`")
	setKind(flags, pathKind, "save")
	f.subjectFlags.add(cmd, &f.sender.fixtures)
	flags.BoolVar(&f.complete, "complete", false, "exit with 2 if anything is left unverified")
	f.addReports(cmd)
	flags.Lookup("seed").Usage = "draw the histories of the soak that printed seed `N`"
	flags.Lookup("pace").Hidden = true
	return cmd
}

func parseSoakLength(s string) (time.Duration, error) {
	d, err := simtime.Parse(s)
	if err == nil && d <= 0 {
		err = errors.New("a soak needs some time, such as 60s")
	}
	return d, err
}

// checkSaveFolder refuses a path at which no folder can be. The folder itself is made
// only when there is something to save.
func checkSaveFolder(path string) error {
	info, err := os.Stat(path)
	switch {
	case path == "", err == nil && !info.IsDir():
		return fmt.Errorf("--save: %q is not a folder", path)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("--save: %w", err)
	}
	return nil
}

func (a *app) soak(cmd *cobra.Command, f *soakFlags) error {
	if cmd.Flags().Changed("pace") && f.sender.pace != sender.Instant {
		return errors.New("--pace: a soak's outages last for days, so its pace is always instant")
	}
	f.sender.pace = sender.Instant // the project file's is meant for other commands
	if err := checkSaveFolder(f.save); err != nil {
		return err
	}
	library, err := f.library()
	if err != nil {
		return err
	}
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(soakMemory))
	s := soak.New(soak.Options{
		For: f.length, Seed: f.sender.seed, Folder: f.save,
		Repeat: func(file string) string {
			flags := a.repeatable(cmd.Flags(), f.sender.seed)
			if file == "" {
				return "sursa-sim soak --for " + simtime.Format(f.length) + " " + flags
			}
			return "sursa-sim run " + shell.Argument(file) + " " + flags
		},
	})
	summary, err := a.runSuite(cmd, &f.suiteFlags, suite{
		library: library, measures: true, sinks: []record.Sink{s.Record},
		play: func(ctx context.Context, runner *check.Suite, _ []*scenarios.Scenario) error {
			return s.Run(ctx, runner)
		},
	})
	if err == nil && summary.Verdict == record.VerdictUnverified {
		return errors.New("the receiver's work could not all be observed, so there is no verdict")
	}
	return err
}
