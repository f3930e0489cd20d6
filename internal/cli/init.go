package cli

import (
	"cmp"
	_ "embed" // the starter scenario
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/hide"
	"github.com/sursa-sim/sursa-sim/internal/shell"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/internal/wire"
)

//go:embed init_starter.yaml
var starterScenario string

const starterPath = "sursa/starter.yaml"

func (a *app) initCommand() *cobra.Command {
	var f receiverFlags
	var schema bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write " + projectName + " from what is in this folder",
		Long: `Writes ` + projectName + `, with the commands of a Procfile or package.json and the names of
the databases, queues and services in .env or .env.example. Gives .env a signing secret
and a key for "serve", where it lacks them, and writes ` + starterPath + `.

It overwrites nothing, starts nothing and prints no secret.`,
		Example: `  sursa-sim init
  sursa-sim init --to localhost:8000/hooks/sursa --env-file .env.test
  sursa-sim init --schema > sursa-sim.schema.json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if schema {
				return writeProjectSchema(a.stdout, projectKeys(cmd.Root()))
			}
			return a.initialise(f)
		},
	}
	f.add(cmd)
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of "+projectName+", for editors, and write nothing")
	return cmd
}

// setup is one run of init.
type setup struct {
	out    io.Writer
	given  receiverFlags
	target wire.Target
	env    *envFile
	guess  guess
}

func (s *setup) say(verb, what string) { fmt.Fprintf(s.out, "%-9s%s\n", verb, text.Safe(what)) }

func (a *app) initialise(f receiverFlags) error {
	target, err := a.target(cmp.Or(f.to, defaultTo))
	if err != nil {
		return err
	}
	secret, err := optionalSecret("--secret", f.secret)
	if err != nil {
		return err
	}
	env, err := openEnvFile(cmp.Or(a.envFile, ".env"))
	if err != nil {
		return err
	}
	s := &setup{out: a.stdout, given: f, target: target, env: env, guess: guessProject(env.path)}
	s.dropCommands(func(command string) bool { return a.hider.AddCommand(command) != command })
	if err := s.addVariables(cmp.Or(secret, signature.Generate())); err != nil {
		return err
	}
	kept := projectHere()
	if err := s.writeProject(kept); err != nil {
		return err
	}
	switch err = writeNew(starterPath, starterScenario); {
	case err == nil:
		s.say("Wrote", starterPath)
	case errors.Is(err, fs.ErrExist):
		s.say("Kept", starterPath)
	default:
		return fmt.Errorf("cannot write the starter scenario: %w", err)
	}
	return a.sayNext(s, kept)
}

// dropCommands leaves out the commands that hold a credential, which the project file must not.
func (s *setup) dropCommands(holdsCredential func(command string) bool) {
	g := &s.guess
	drop := func(command string) bool {
		holds := holdsCredential(command) || signingSecret.MatchString(command)
		if holds {
			g.unread = append(g.unread, "a command of the Procfile, which seems to hold a credential: move that to a variable, and add the command")
		}
		return holds
	}
	g.workers = slices.DeleteFunc(g.workers, drop)
	for _, command := range []*string{&g.exec, &g.reconcile} {
		if drop(*command) {
			*command = ""
		}
	}
}

// addressIsPrivate is true of one with a token in its path, or a query, which may hold one.
func (s *setup) addressIsPrivate() bool {
	return s.target.Shown != s.target.URL || len(hide.PathTokens(s.target.URL)) > 0
}

func (s *setup) addVariables(secret *signature.Secret) error {
	type variable struct{ name, flag, value string }
	variables := []variable{{envSecret, s.given.secret, secret.Reveal()}, {envAdminKey, "", newAPIKey()}}
	if s.addressIsPrivate() {
		variables = append(variables, variable{envTo, s.given.to, shell.Quote(strings.ReplaceAll(s.target.URL, "'", "%27"))})
	}
	var done [][2]string
	for _, v := range variables {
		switch place := v.name + " in " + s.env.path; {
		case s.env.has(v.name) && v.flag != "":
			done = append(done, [2]string{"Kept", place + notGiven})
		case s.env.has(v.name):
			done = append(done, [2]string{"Kept", place})
		case v.flag == "" && os.Getenv(v.name) != "":
			// Another value would split the two sides, and this one may not be meant for a disk.
			done = append(done, [2]string{"Skipped", v.name + ": it is set in the environment"})
		default:
			s.env.set(v.name, v.value)
			done = append(done, [2]string{"Added", v.name + " to " + s.env.path})
		}
	}
	if err := s.env.save(); err != nil {
		return err
	}
	for _, line := range done {
		s.say(line[0], line[1])
	}
	return nil
}

const notGiven = ", not the value that you gave: edit the file to change it"

// writeProject writes the project file, unless there is one to keep.
func (s *setup) writeProject(kept string) error {
	if kept != "" {
		if s.given.to != "" && !s.addressIsPrivate() {
			kept += " and its address" + notGiven
		}
		s.say("Kept", kept)
		return nil
	}
	to := s.target.URL
	if s.addressIsPrivate() {
		to = ""
	}
	content := s.guess.projectText(to)
	if err := writeNew(projectName, content); err != nil {
		return fmt.Errorf("cannot write the project file: %w", err)
	}
	s.say("Wrote", projectName)
	for _, line := range text.Lines(content) {
		if line != "" && !strings.HasPrefix(line, "#") {
			s.say("", "  "+line)
		}
	}
	for _, reason := range s.guess.unread {
		s.say("Skipped", reason)
	}
	return nil
}

// sayNext prints what is left to do. It knows nothing of a project file that was kept.
func (a *app) sayNext(s *setup, kept string) error {
	var steps []string
	if _, from, _ := a.variable(envTo); !s.addressIsPrivate() && (s.env.has(envTo) || os.Getenv(envTo) != "") {
		steps = append(steps, "Remove "+from+", which wins over the address in "+cmp.Or(kept, projectName)+".")
	}
	if kept == "" {
		steps = append(steps, s.guess.nextSteps(func(name string) bool { return s.env.has(name) || os.Getenv(name) != "" })...)
	}
	steps = append(steps, "Keep "+s.env.path+" out of version control.")
	flag := ""
	if a.envFile != "" {
		flag = " --env-file " + shell.Argument(a.envFile)
	}
	fmt.Fprintln(a.stdout)
	for _, step := range steps {
		fmt.Fprintln(a.stdout, text.Safe(step))
	}
	_, err := fmt.Fprintf(a.stdout, "Then:\n  sursa-sim check%s\n  sursa-sim run %s%[1]s\n", flag, filepath.Dir(starterPath))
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
