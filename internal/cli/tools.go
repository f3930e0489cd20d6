package cli

import "github.com/spf13/cobra"

func (a *app) toolCommands() []*cobra.Command {
	return []*cobra.Command{a.verifyCommand(), a.replayCommand(), a.initCommand()}
}
