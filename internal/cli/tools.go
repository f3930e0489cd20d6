package cli

import "github.com/spf13/cobra"

func (a *app) toolCommands() []*cobra.Command { return nil }
