package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/api"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func (a *app) advanceCommand() *cobra.Command {
	var remote remoteFlags
	var output answerFlags
	cmd := &cobra.Command{
		Use:   "advance DURATION",
		Short: "Move the simulated clock of a running serve",
		Long: `Moves the clock of a running "sursa-sim serve" forward. Retries fall due in turn,
overlaps end and the feed expires. It returns once all that fell due has been sent
and answered; 0 only waits for that. It then says what still waits, and for what.`,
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
			return output.print(a.stdout, clock, describeClock(by, clock)...)
		},
	}
	remote.add(cmd)
	output.add(cmd)
	return cmd
}

// listedWebhooks is how many webhooks advance names, short of --json.
const listedWebhooks = 10

func describeClock(by time.Duration, clock api.Clock) []string {
	lines := []string{fmt.Sprintf("Advanced by %s; the clock is at +%s, with %s.",
		simtime.Format(by), record.Span(clock.ElapsedS), text.Count(clock.Pending, "pending delivery", "pending deliveries"))}
	for i, w := range clock.Waiting {
		if i == listedWebhooks {
			return append(lines, fmt.Sprintf("  and %s, which --json lists", text.Count(len(clock.Waiting)-i, "more webhook", "more webhooks")))
		}
		lines = append(lines, fmt.Sprintf("  %s: %d waiting for %s", w.WebhookID, w.Pending, describeWait(w)))
	}
	return lines
}

func describeWait(w api.Waiting) string {
	switch {
	case w.For == api.ForResume && w.Failures >= record.PauseAfter:
		return fmt.Sprintf("`sursa-sim resume`: %d failed attempts in a row paused the webhook", w.Failures)
	case w.For == api.ForResume:
		return "`sursa-sim resume`: the webhook is paused"
	case w.For != api.ForRetry:
		return "the receiver's answer"
	}
	last := fmt.Sprintf("was answered with %d", w.LastStatus)
	if w.LastError != "" {
		last = "got no answer (" + w.LastError + ")"
	}
	return fmt.Sprintf("attempt %d, in %s; the last one %s", w.NextAttempt, formatRoundedUp(simtime.FromSeconds(w.NextS)), last)
}

// formatRoundedUp writes a wait so that advancing by that much reaches its end.
func formatRoundedUp(wait time.Duration) string {
	unit := time.Second
	if wait >= time.Hour {
		unit = time.Minute
	}
	return simtime.Format((wait + unit - 1).Truncate(unit))
}
