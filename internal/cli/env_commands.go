package cli

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/detect"
	"github.com/sursa-sim/sursa-sim/internal/dotenv"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/internal/text"
)

// giveVariables puts the environment before the variables that c has.
//
// The commands of a Procfile get the dotenv files too, as under foreman. No other
// command does: a variable that is set wins over the app's own loader, which may
// have chosen another file.
func (a *app) giveVariables(c *subject.Config) error {
	c.Variable = func(name string) (string, error) {
		value, _, err := a.variable(name)
		return value, err
	}
	if len(c.Outbound) > 0 && a.readDotenv() == nil { // Variable reports a file that cannot be read
		c.Names = a.dotenv.Names()
	}
	inherited := os.Environ()
	if c.Exec != "" && detect.FromProcfile(c.Dir, append([]string{c.Exec}, c.Workers...)) {
		if err := a.readDotenv(); err != nil {
			return err
		}
		inherited = append(inherited, a.dotenv.Environ()...)
		c.Rebuild = a.dotenv.BuiltFrom
	}
	c.Environment = append(inherited, c.Environment...)
	return checkLauncher(c)
}

var (
	procfileRunner = regexp.MustCompile(`\b(foreman|honcho)\b.* (?:s|start|run)\b`)
	commentLine    = regexp.MustCompile(`(?m)^\s*#.*`)
	namesEnvFile   = regexp.MustCompile(` (-e|--env)\b`)
)

// scriptOf returns the text of the short script that a command is, such as Rails' bin/dev, or "".
func scriptOf(dir, command string) string {
	const longest = 4 << 10
	path := below(dir, command)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	source, _ := text.ReadFile(path, longest) // a longer file is a program
	return "\n" + commentLine.ReplaceAllString(string(source), "")
}

// checkLauncher refuses a command that would undo our variables, and so let the
// app go round the proxies to its real stores and services.
func checkLauncher(c *subject.Config) error {
	path := below(c.Dir, ".env")
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // without that file, they leave the environment alone
	}
	var ours []string
	for _, value := range slices.Concat(c.Dependencies, c.Outbound, c.Set) {
		if name, _, _ := strings.Cut(strings.TrimPrefix(value, "smtp:"), "="); !strings.HasPrefix(name, "sqlite:") {
			ours = append(ours, name)
		}
	}
	for _, command := range append([]string{c.Exec}, c.Workers...) {
		command += scriptOf(c.Dir, command)
		if len(ours) > 0 && strings.Contains(command, "artisan serve") && !strings.Contains(command, "--no-reload") {
			return errors.New("--exec: `php artisan serve` drops the variables that we give it, such as " + ours[0] + ": add --no-reload")
		}
		runner := procfileRunner.FindStringSubmatch(command)
		if runner == nil || namesEnvFile.MatchString(command) {
			continue
		}
		file, err := dotenv.Read(dotenv.Options{}, path)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(ours, func(name string) bool { return slices.Contains(file.Names(), name) }); at >= 0 {
			return fmt.Errorf("--exec: %s lets %s in .env override the value that we give it: give the Procfile's own commands as exec and worker, as `sursa-sim init` does", runner[1], ours[at])
		}
	}
	return nil
}
