// Command sursa-sim plays Sursa's webhook sender against a receiver on your own machine.
package main

import (
	"os"

	"github.com/sursa-sim/sursa-sim/internal/cli"
)

func main() {
	os.Exit(cli.Main(cli.FollowLauncher(cli.HandleSignals()), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
