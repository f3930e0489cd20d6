package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) deleteCommand() *cobra.Command {
	var remote remoteFlags
	var output answerFlags
	cmd := &cobra.Command{
		Use:   "delete [card|question] ID",
		Short: "Make a card of a running serve give 404",
		Long: `Makes a card, or a question, give 404 until a newer event about it. No event is
sent, and its earlier events stay in the feed and in the queues.`,
		Example: `  sursa-sim delete c1
  sursa-sim delete question q1`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				args = []string{"card", args[0]}
			}
			if len(args) != 2 || args[0] != "card" && args[0] != "question" || args[1] == "" {
				return errors.New("give one id, as in `sursa-sim delete c1` or `sursa-sim delete question q1`")
			}
			kind, id := args[0], args[1]
			// An id such as ".." must not be taken for a step in the path.
			path := "/sim/" + kind + "s/" + strings.ReplaceAll(url.PathEscape(id), ".", "%2E")
			if err := a.call(cmd.Context(), &remote, http.MethodDelete, path, nil, nil); err != nil {
				return err
			}
			return output.print(a.stdout, nil, fmt.Sprintf("The %s %s is deleted, until a newer event about it.", kind, id))
		},
	}
	remote.add(cmd)
	cmd.Flags().BoolVarP(&output.quiet, "quiet", "q", false, "print nothing")
	return cmd
}
