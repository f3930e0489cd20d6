package cli

import (
	"cmp"
	_ "embed" // the starter scenario
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/shell"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/signature"
)

//go:embed init_starter.yaml
var starterScenario string

const starterPath = "sursa/starter.yaml"

func (a *app) initCommand() *cobra.Command {
	var f receiverFlags
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Add what is missing to .env, and write a starter scenario",
		Long: `Gives .env a receiver's address, a new signing secret and a key for "serve", where it
lacks them, and writes ` + starterPath + `. It overwrites nothing and prints no secret.`,
		Example: `  sursa-sim init
  sursa-sim init --to localhost:8000/hooks/sursa --env-file .env.test`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(*cobra.Command, []string) error { return a.initialise(f) },
	}
	f.add(cmd)
	return cmd
}

func (a *app) initialise(f receiverFlags) error {
	target, err := a.target(cmp.Or(f.to, defaultTo))
	if err != nil {
		return err
	}
	secret, err := optionalSecret("--secret", f.secret)
	if err != nil {
		return err
	}
	env, err := openEnvFile(a.envPath())
	if err != nil {
		return err
	}
	var said strings.Builder
	say := func(verb, what string) { fmt.Fprintf(&said, "%-9s%s\n", verb, text.Safe(what)) }
	for _, s := range []struct{ name, flag, value, shown string }{
		{envTo, f.to, shell.Quote(strings.ReplaceAll(target.URL, "'", "%27")), " (" + target.Shown + ")"},
		{envSecret, f.secret, cmp.Or(secret, signature.Generate()).Reveal(), ""},
		{envAdminKey, "", newAPIKey(), ""},
	} {
		switch {
		case env.has(s.name) && s.flag != "":
			say("Kept", s.name+" in "+env.path+", not the value that you gave: edit the file to change it")
		case env.has(s.name):
			say("Kept", s.name+" in "+env.path)
		case s.flag == "" && os.Getenv(s.name) != "":
			// Another value would split the two sides, and this one may not be meant for a disk.
			say("Skipped", s.name+": it is set in the environment")
		default:
			env.set(s.name, s.value)
			say("Added", s.name+" to "+env.path+s.shown)
		}
	}
	if err := env.save(); err != nil {
		return err
	}
	switch err = writeNew(starterPath, starterScenario); {
	case err == nil:
		say("Wrote", starterPath)
	case errors.Is(err, fs.ErrExist):
		say("Kept", starterPath)
	default:
		fmt.Fprint(a.stdout, said.String())
		return fmt.Errorf("cannot write the starter scenario: %w", err)
	}
	flag := ""
	if a.envFile != "" {
		flag = " --env-file " + shell.Argument(a.envFile)
	}
	_, err = fmt.Fprintf(a.stdout, "%s\nKeep %s out of version control. Start your receiver with its %s, then:\n  sursa-sim check%s\n  sursa-sim run %s%[4]s\n",
		said.String(), text.Safe(env.path), envSecret, flag, filepath.Dir(starterPath))
	return err
}

// writeNew writes a file that must not exist yet.
func writeNew(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err = cmp.Or(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path)) // or the next run would keep half a file
	}
	return nil
}
