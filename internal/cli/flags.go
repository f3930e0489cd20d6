package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/sender"
)

// receiverFlags say whom to send to.
type receiverFlags struct{ to, secret string }

func (f *receiverFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.to, "to", "", "the receiver's `URL`; also 3000, :3000/sursa or localhost:3000/sursa")
	setVariable(cmd.Flags(), "to", envTo)
	secretFlag(cmd, &f.secret)
}

func secretFlag(cmd *cobra.Command, to *string) {
	cmd.Flags().StringVar(to, "secret", "", "the signing `SECRET`, whsec_...")
	setKind(cmd.Flags(), credentialKind, "secret")
	setVariable(cmd.Flags(), "secret", envSecret)
}

func fixturesFlag(cmd *cobra.Command, to *string) {
	cmd.Flags().StringVar(to, "fixtures", "", "a `DIR` of TYPE.json files that replace or add to the built-in events")
	setKind(cmd.Flags(), pathKind, "fixtures")
}

func payloadFlag(cmd *cobra.Command, to *string) {
	choiceFlag(cmd, to, "payload", "full", "`KIND` of body: full, or thin, which has no data", "full", "thin")
}

// storyFlags shape the events of send and trigger.
type storyFlags struct {
	set, inject []string
	count       int
}

func (f *storyFlags) add(cmd *cobra.Command, mostCards int) {
	cmd.Flags().StringArrayVar(&f.set, "set", nil, "change the event: `PATH=text` or PATH:=json")
	cmd.Flags().StringSliceVar(&f.inject, "inject", nil, "`NAME[=SHARE]`,... of "+strings.Join(sender.InjectionNames(), ", "))
	completeFlag(cmd, "inject", sender.InjectionNames)
	valueFlag(cmd, &f.count, "count", "1", between(1, mostCards), "repeat the events for `N` cards")
}

// outputFlags say where records go.
type outputFlags struct {
	json, quiet, tui bool
	journal          string
	// verbose is check's alone.
	verbose bool
}

func (f *outputFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.json, "json", false, "print records, one JSON object a line, and nothing else")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print the summary alone")
	flags.StringVar(&f.journal, "journal", "", "append every record to `FILE`")
	setKind(flags, pathKind, "journal")
}

func (f *outputFlags) addWithUI(cmd *cobra.Command) {
	f.add(cmd)
	cmd.Flags().BoolVar(&f.tui, "tui", false, "show the run in the terminal UI")
}
