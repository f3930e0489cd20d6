package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
)

func (a *app) eventsCommand() *cobra.Command {
	var dir, payload string
	cmd := &cobra.Command{
		Use:   "events [NAME]",
		Short: "List the fixture events, or print one",
		Example: `  sursa-sim events
  sursa-sim events card.verified > my-event.json
  sursa-sim events card.updated --payload thin`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeEvents(&dir, cobra.ShellCompDirectiveNoFileComp),
		RunE: func(_ *cobra.Command, args []string) error {
			catalog, err := fixtures.Load(dir)
			if err != nil {
				return err
			}
			if len(args) == 0 {
				_, err = fmt.Fprintln(a.stdout, strings.Join(text.Lines(strings.Join(catalog.Names(), "\n")), "\n"))
				return err
			}
			template, err := catalog.Get(args[0])
			if err != nil {
				return err
			}
			var indented bytes.Buffer
			body := template.New().Body(sender.FirstSequence(time.Now()), payload == "thin")
			if err := json.Indent(&indented, []byte(body), "", "  "); err != nil {
				return err
			}
			_, err = fmt.Fprintln(a.stdout, indented.String())
			return err
		},
	}
	fixturesFlag(cmd, &dir)
	payloadFlag(cmd, &payload)
	return cmd
}

// completeEvents offers the names of the fixtures, those of --fixtures too.
func completeEvents(dir *string, directive cobra.ShellCompDirective) cobra.CompletionFunc {
	return completeWords(func() []string { return eventNames(*dir) }, directive)
}

func eventNames(dir string) []string {
	catalog, err := fixtures.Load(dir)
	if err != nil {
		return nil
	}
	return catalog.Names()
}
