package cli

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/api"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/simtime"
)

func (a *app) advanceCommand() *cobra.Command {
	var remote remoteFlags
	var asJSON, quiet bool
	cmd := &cobra.Command{
		Use:   "advance DURATION",
		Short: "Move the simulated clock of a running serve",
		Long: `Moves the clock of a running "sursa-sim serve" forward. Retries fall due in turn,
overlaps end and the feed expires. It returns once all that fell due has been sent
and answered; 0 only waits for that.`,
		Example: `  sursa-sim advance 25h
  sursa-sim advance 31d --server localhost:9000
  sursa-sim trigger card.published && sursa-sim advance 0`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give one duration, as in `sursa-sim advance 25h`")
			}
			by, err := simtime.Parse(args[0])
			if err != nil {
				return err
			}
			var clock api.Clock
			if err := a.post(cmd.Context(), &remote, "/sim/clock", map[string]string{"advance": args[0]}, &clock); err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(a.stdout).Encode(clock)
			}
			if quiet {
				return nil
			}
			_, err = fmt.Fprintf(a.stdout, "Advanced by %s; the clock is at +%s, with %s.\n",
				simtime.Format(by), record.Span(clock.ElapsedS), text.Count(clock.Pending, "pending delivery", "pending deliveries"))
			return err
		},
	}
	remote.add(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the clock as a JSON object")
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "print nothing")
	return cmd
}
