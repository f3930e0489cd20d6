// Command sursa-sim plays Sursa's webhook sender against a receiver on your own machine.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/sursa-sim/sursa-sim/internal/cli"
)

func main() {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A closed stdout must come back as a write error, not kill us mid-journal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() { cancel(cli.Interrupt{Signal: <-signals}) }()
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
