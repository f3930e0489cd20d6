// Package cli is the command line: the only package that wires the others
// together, reads the environment or chooses an exit code.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sursa-sim/sursa-sim/internal/dotenv"
	"github.com/sursa-sim/sursa-sim/internal/hide"
	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/internal/text"
)

// Exit codes.
const (
	exitOK          = 0
	exitFault       = 1
	exitCannotRun   = 2
	exitInterrupted = 130
)

// Interrupt is the cause with which a signal ends the context of Main.
type Interrupt struct{ Signal os.Signal }

func (Interrupt) Error() string { return "interrupted" }

// errFault ends a command that has already said how the receiver, or the
// signature under test, is at fault.
var errFault = errors.New("the receiver is at fault")

// app is what every command shares.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	envFile        string
	dotenv         *dotenv.Variables
	// flags are those of the command that runs, with its arguments.
	flags   *pflag.FlagSet
	project project
	// hider keeps credentials out of every record and error.
	hider hide.Hider
	// receiver is set once a command has opened one.
	receiver atomic.Pointer[subject.Opened]
}

// Main runs one command and returns its exit code.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	a.hider.AddEnviron(os.Environ())
	a.hider.Add(os.Getenv(envAdminKey)) // a credential for certain, even if it reads like a word
	defer func() {
		if messages, spooled := a.stderr.(*report.Spool); spooled {
			_ = messages.Close() // there is nowhere left to say what went wrong
		}
	}()
	root := a.rootCommand()
	root.SetArgs(args)
	a.receiveSignals(ctx)
	code := a.exitCode(root.ExecuteContext(ctx))
	if a.warnOfBreakage(a.stderr) && code == exitOK {
		return exitCannotRun
	}
	return code
}

// exitCode prints an error that has not been reported yet.
func (a *app) exitCode(err error) int {
	switch {
	case err == nil:
		return exitOK
	case errors.As(err, new(Interrupt)):
		return exitInterrupted
	case errors.Is(err, errFault):
		return exitFault
	}
	printError(a.stderr, a.hider.Error(err)+a.project.origins(err.Error()))
	return exitCannotRun
}

// warnOfBreakage says so if --hook break is still in force, and reports whether it is.
func (a *app) warnOfBreakage(w io.Writer) bool {
	receiver := a.receiver.Load()
	if receiver == nil {
		return false
	}
	message := receiver.Unmended()
	if message != "" {
		printError(w, a.hider.Text(message))
	}
	return message != ""
}

// printError keeps a message as text, since it may quote what a receiver or a command printed.
func printError(w io.Writer, message string) {
	for _, line := range text.Lines("sursa-sim: " + message) {
		fmt.Fprintln(w, text.Inert(line))
	}
}

// The help lists the commands in the order in which a new user needs them.
func init() { cobra.EnableCommandSorting = false }

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "sursa-sim",
		Short: "Test a webhook receiver against Sursa's sender, on your own machine",
		Long: `sursa-sim plays Sursa's webhook sender: signed events, nine attempts over three
simulated days, duplicates and forgeries. It tells you whether your receiver will
survive production, why not, and how to fix it.

Exit codes: 0 all well, 1 the receiver is at fault, 2 could not run, 130 interrupted.`,
		Example: `  sursa-sim demo
  sursa-sim check --to localhost:3000/sursa
  sursa-sim send card.verified --to localhost:3000/sursa`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(flagError)
	root.PersistentPreRunE = a.prepare
	root.PersistentFlags().StringVar(&a.envFile, "env-file", "", "read variables from `FILE`, over the environment (default .env and its layers for development, under it); under npx, write --dotenv")
	setKind(root.PersistentFlags(), pathKind, "env-file")
	// Node takes --env-file for itself wherever it stands, so under npx it needs another name.
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "dotenv" {
			return "env-file"
		}
		return pflag.NormalizedName(name)
	})
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Start here:", a.demoCommand(), a.initCommand())
	group("Test your receiver:", a.checkCommand(), a.sendCommand(), a.runCommand(), a.traceCommand(), a.soakCommand())
	group("Run Sursa's API:", a.serveCommand(), a.triggerCommand(), a.advanceCommand(), a.apiCommand(), a.deleteCommand(), a.pauseCommand(), a.resumeCommand())
	group("Find out what happened:", a.watchCommand(), a.verifyCommand(), a.replayCommand())
	group("Tools:", a.receiveCommand(), a.eventsCommand(), a.secretCommand())
	offerProject(root)
	return root
}

// prepare runs before every command, once its flags are parsed.
func (a *app) prepare(cmd *cobra.Command, args []string) error {
	a.flags = cmd.Flags()
	if err := cmp.Or(a.useProject(cmd), a.hideInFlags(a.flags)); err != nil {
		return err
	}
	a.hideInDotenv()
	return a.checkEnvFile(cmd, args)
}

// flagError adds the nearest flag to an unknown one.
func flagError(cmd *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	if errors.As(err, &unknown) {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		if near := text.Nearest(unknown.GetSpecifiedName(), names); near != "" {
			return fmt.Errorf("%w: did you mean --%s?", err, near)
		}
		return fmt.Errorf("%w: see `%s --help`", err, cmd.CommandPath())
	}
	return err
}
