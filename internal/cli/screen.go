package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

func (a *app) screenCommands() []*cobra.Command { return nil }

func (a *app) playOnScreen(ctx context.Context, s session) (*record.Summary, error) {
	return a.playTo(ctx, s, a.stdout)
}
