package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/api"
	"github.com/sursa-sim/sursa-sim/internal/text"
)

func (a *app) pauseCommand() *cobra.Command {
	return a.switchCommand("Paused", "active", &cobra.Command{
		Use:   "pause [WEBHOOK_ID]",
		Short: "Pause the webhooks of a running serve",
		Long: `Pauses one webhook, or all, as Sursa does after ten failed attempts in a row. Events
are kept, and go out in order after "sursa-sim resume" or Sursa's own resume call.`,
		Example: `  sursa-sim pause && sursa-sim trigger card.published && sursa-sim resume`,
	})
}

func (a *app) resumeCommand() *cobra.Command {
	return a.switchCommand("Resumed", "paused", &cobra.Command{
		Use:     "resume [WEBHOOK_ID]",
		Short:   "Resume the paused webhooks of a running serve",
		Long:    `Resumes one paused webhook, or all. What waits goes out at once, in order.`,
		Example: `  sursa-sim resume && sursa-sim advance 0`,
	})
}

// switchCommand completes a command that calls the path of its own name under
// /sim. It changes the webhooks that are in the state from.
func (a *app) switchCommand(done, from string, cmd *cobra.Command) *cobra.Command {
	var remote remoteFlags
	var output answerFlags
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		body, unchanged := map[string]string{}, "no webhook is "+from
		if len(args) == 1 {
			body["webhook_id"], unchanged = args[0], "the webhook is not "+from
		}
		var switched api.Switched
		if err := a.post(cmd.Context(), &remote, "/sim/"+cmd.Name(), body, &switched); err != nil {
			return err
		}
		said := fmt.Sprintf("%s %s.", done, text.Count(len(switched.WebhookIDs), "webhook", "webhooks"))
		if len(switched.WebhookIDs) == 0 {
			said = "Nothing has changed: " + unchanged + "."
		}
		return output.print(a.stdout, switched, said)
	}
	remote.add(cmd)
	output.add(cmd)
	return cmd
}
