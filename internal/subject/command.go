package subject

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/subject/process"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const defaultCommandLimit = 2 * time.Minute

var (
	hookName = regexp.MustCompile(`^[\pL\pN_.-]+$`)
	// The value is not quoted, since a command may hold a password.
	errHookForm = errors.New("--hook takes NAME=COMMAND, as in --hook 'break=chmod 000 app.db'")
	errNoMend   = errors.New("--hook break needs --hook mend, which undoes it")
)

// command is --reconcile or a hook.
type command struct {
	name, flag string
	shell      process.Command
	limit      time.Duration
	// keepsDaemons lets what it started run on, as a database that a hook brings back.
	keepsDaemons bool
}

func (c command) run(ctx context.Context) (*record.Process, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	group, err := process.NewGroup()
	if err != nil {
		return nil, err
	}
	written := new(output)
	c.shell.Output = written
	job, err := group.Start(c.shell)
	if err != nil {
		group.Kill()
		return nil, fmt.Errorf("%s: %w", c.flag, err)
	}
	select {
	case <-job.Exited:
	case <-time.After(c.limit):
	case <-ctx.Done():
	}
	finished := job.HasExited()
	if finished && c.keepsDaemons {
		group.Release()
		job.Abandon()
	} else {
		group.Kill()
		job.Close()
	}
	if !finished {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		how := "the command had not ended after " + simtime.Format(c.limit) + ", and was killed"
		return &record.Process{Name: c.name, Change: record.Failed, How: how, Output: written.String()}, nil
	}
	written.finish()
	switch {
	case job.Unrunnable():
		return nil, unrunnable(c.flag, job, written)
	case !job.Status().Success():
		return &record.Process{Name: c.name, Change: record.Failed, How: ending(job), Output: written.String()}, nil
	}
	return &record.Process{Name: c.name, Change: record.Finished, Output: written.String()}, nil
}

// ending says how a job's shell ended.
func ending(job *process.Job) string { return "the command ended with " + job.Status().String() }

// unrunnable is the error for a command that the shell cannot find or run, which
// is a mistake in the flag and not the receiver's.
func unrunnable(flag string, job *process.Job, written *output) error {
	return fmt.Errorf("the shell cannot run the command of %s (%s): %s", flag, job.Status(), written)
}

// parseHooks reads the values of --hook into command lines by name.
func parseHooks(values []string) (map[string]string, error) {
	lines := map[string]string{}
	for _, value := range values {
		name, line, _ := strings.Cut(value, "=")
		name = strings.ToLower(strings.TrimSpace(name))
		switch {
		case !hookName.MatchString(name) || strings.TrimSpace(line) == "":
			return nil, errHookForm
		case lines[name] != "":
			return nil, fmt.Errorf("--hook %s is given twice", name)
		}
		lines[name] = line
	}
	if lines["break"] != "" && lines["mend"] == "" {
		return nil, errNoMend
	}
	return lines, nil
}
