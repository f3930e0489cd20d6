package cli

import "github.com/spf13/cobra"

func (a *app) receiverCommands() []*cobra.Command { return nil }
