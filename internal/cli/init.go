package cli

import (
	"cmp"
	_ "embed" // the starter scenario
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/detect"
	"github.com/sursa-sim/sursa-sim/internal/dotenv"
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
		Long: `Writes ` + projectName + ` from a Procfile, the dotenv and Compose files, and the conventions of
Rails, Django, Laravel, Spring, Next.js, Node and Go. What is not certain becomes a comment.
Gives .env a signing secret and a key for "serve", where it lacks them, and writes ` + starterPath + `.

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
	dotenv *dotenv.Variables
	found  detect.Project
}

func (s *setup) say(verb, what string) { fmt.Fprintf(s.out, "%-9s%s\n", verb, text.Safe(what)) }

func (a *app) initialise(f receiverFlags) error {
	secret, err := optionalSecret("--secret", f.secret)
	if err != nil {
		return err
	}
	env, err := openEnvFile(cmp.Or(a.envFile, ".env"))
	if err != nil {
		return err
	}
	if env.saved == nil && a.envFile != "" {
		a.dotenv = new(dotenv.Variables) // the file is yet to be made
	}
	if err := a.readDotenv(); err != nil {
		return err
	}
	s := &setup{out: a.stdout, given: f, env: env, dotenv: a.dotenv}
	kept := projectHere()
	if kept == "" {
		s.found = detect.Folder("", a.dotenv)
		s.dropCredentials(func(value string) bool { return a.hider.AddCommand(value) != value })
	}
	if s.target, err = a.target(cmp.Or(f.to, s.foundAddress())); err != nil {
		return err
	}
	if err := s.addVariables(cmp.Or(secret, signature.Generate())); err != nil {
		return err
	}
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

// foundAddress returns the receiver's address as far as its code shows it.
func (s *setup) foundAddress() string {
	return "localhost:" + cmp.Or(s.found.Port, "3000") + cmp.Or(s.found.Path, "/sursa")
}

// dropCredentials leaves out what holds a credential, which the project file must not.
func (s *setup) dropCredentials(holdsCredential func(value string) bool) {
	p := &s.found
	drop := func(key, value string) bool {
		holds := holdsCredential(value)
		if holds {
			if name, _, _ := strings.Cut(value, "="); key == "env" || key == "dependency" {
				key = name
			}
			p.Unread = append(p.Unread, "a value for "+key+", which holds a credential: move that to a variable in .env, and add the rest")
		}
		return holds
	}
	if drop("exec", p.Exec) {
		p.Exec = ""
	}
	dropFrom := func(key string, entries *detect.Entries) {
		*entries = slices.DeleteFunc(*entries, func(entry detect.Entry) bool { return drop(key, entry.Value) })
	}
	dropFrom("worker", &p.Workers)
	dropFrom("env", &p.Env)
	dropFrom("dependency", &p.Dependencies)
	dropFrom("reconcile", &p.Reconcile)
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
	for _, name := range slices.Sorted(maps.Keys(s.found.Passwords)) {
		variables = append(variables, variable{name, "", dotenv.Quote(s.found.Passwords[name])})
	}
	var done [][2]string
	for _, v := range variables {
		layer := s.dotenv.Lookup(v.name)
		isKept := s.env.has(v.name) || layer.File != "" && layer.Value != ""
		switch place := v.name + " in " + cmp.Or(layer.File, s.env.path); {
		case isKept && v.flag != "":
			done = append(done, [2]string{"Kept", place + notGiven})
		case isKept:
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
	content := projectText(s.found, to)
	if err := writeNew(projectName, content); err != nil {
		return fmt.Errorf("cannot write the project file: %w", err)
	}
	s.say("Wrote", projectName)
	for _, line := range text.Lines(content) {
		if line != "" && !strings.HasPrefix(line, "#") {
			s.say("", "  "+line)
		}
	}
	for _, reason := range s.found.Unread {
		s.say("Skipped", reason)
	}
	return nil
}

// sayNext prints what is left to do. It knows nothing of a project file that was kept.
func (a *app) sayNext(s *setup, kept string) error {
	var steps []string
	if to, from, _ := a.variable(envTo); !s.addressIsPrivate() && to != "" {
		steps = append(steps, "Remove "+from+", which wins over the address in "+cmp.Or(kept, projectName)+".")
	}
	if kept == "" {
		steps = append(steps, s.nextSteps()...)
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
	_, err := fmt.Fprintf(a.stdout, "Then follow one event through the app, to see that the file is right, and check it:\n  sursa-sim trace%s\n  sursa-sim check%[1]s\n", flag)
	return err
}

// nextSteps says what the user must know or do before a first check.
func (s *setup) nextSteps() []string {
	p := s.found
	steps := []string{"Read " + projectName + ": what is not certain is a comment."}
	switch {
	case s.given.to != "":
	case p.Path == "":
		steps = append(steps, `No route for Sursa was found, so /sursa is a guess: give "to" the path of your receiver.`)
	default:
		steps = append(steps, `See that "to" has the path of your receiver.`)
	}
	if events := knownEvents(p.Events); len(events) > 1 {
		steps = append(steps, `Enable "events" if it must handle all of `+strings.Join(events, ", ")+". Otherwise only card.published is required.")
	}
	if p.Exec == "" {
		return append(steps, `Give it "exec", or start the receiver yourself with this `+envSecret+".")
	}
	if len(p.Real) > 0 {
		steps = append(steps, "A check sends hundreds of events, and these have no stand-in, so calls to them are real:")
		for _, service := range p.Real {
			steps = append(steps, "  "+service)
		}
	}
	steps = append(steps, p.Steps...)
	switch {
	case len(p.Compose) > 0:
		steps = append(steps, "Start its stores, with their tables: docker compose up --detach "+strings.Join(p.Compose, " "))
	case len(p.Dependencies.Certain()) > 0:
		steps = append(steps, "Start its stores for development, with their tables.")
	}
	return append(steps, "Stop the receiver if it runs, since sursa-sim starts it.")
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
