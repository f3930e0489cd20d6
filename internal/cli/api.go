package cli

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/api"
	"github.com/sursa-sim/sursa-sim/internal/text"
)

func (a *app) apiCommand() *cobra.Command {
	var remote remoteFlags
	var output answerFlags
	var count int
	var stop bool
	cmd := &cobra.Command{
		Use:   "api [ANSWER...]",
		Short: "Make the API of a running serve fail, or be slow",
		Long: `Gives the next calls under /v1 these answers in turn, in place of any earlier ones.
With no ANSWER it shows what is left of them.

ANSWER is a status such as 500, one with a Retry-After such as 429:2s, or slow:5s.
A 2xx lets its call through, and so does slow after that much real time.`,
		Example: `  sursa-sim api 500 429:2s
  sursa-sim api 200 slow:30s
  sursa-sim api 503 --count 1000
  sursa-sim api --clear`,
		RunE: func(cmd *cobra.Command, args []string) error {
			var answers []string
			for _, arg := range args {
				answers = append(answers, strings.Split(arg, ",")...)
			}
			var state api.ScriptState
			var err error
			switch {
			case stop && len(answers) > 0:
				err = errors.New("give answers or --clear, not both")
			case len(answers) > 0:
				err = a.post(cmd.Context(), &remote, "/sim/api", map[string]any{"answers": answers, "count": count}, &state)
			case cmd.Flags().Changed("count"):
				err = errors.New("--count needs answers to repeat, as in `sursa-sim api 503 --count 10`")
			case stop:
				err = a.post(cmd.Context(), &remote, "/sim/api", map[string]any{"answers": []string{}}, &state)
			default:
				err = a.call(cmd.Context(), &remote, http.MethodGet, "/sim/api", nil, &state)
			}
			if err != nil {
				return err
			}
			return output.print(a.stdout, state, describeScript(state))
		},
	}
	cmd.Flags().IntVar(&count, "count", 1, "go through the answers `N` times")
	cmd.Flags().BoolVar(&stop, "clear", false, "answer as usual again")
	remote.add(cmd)
	output.add(cmd)
	return cmd
}

func describeScript(state api.ScriptState) string {
	if state.Left == 0 {
		return "The API answers as usual."
	}
	answers := strings.Join(state.Answers, ", ")
	if state.Left > len(state.Answers) {
		answers += ", and so on"
	}
	return fmt.Sprintf("The next %s under /v1 will get: %s.", text.Count(state.Left, "call", "calls"), answers)
}
