// Package process runs a user's shell commands so that nothing they start
// outlives us.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/scenarios"
)

const (
	tailBytes = 8 << 10
	tailLines = 30
	// drainFor is how long output is waited for once its writers were killed.
	drainFor = 200 * time.Millisecond
)

// tail keeps the end of what is written to it.
type tail struct {
	mu  sync.Mutex
	buf []byte
	cut bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.buf = append(t.buf, p...); len(t.buf) > 2*tailBytes {
		t.buf, t.cut = append(t.buf[:0], t.buf[len(t.buf)-tailBytes:]...), true
	}
	return len(p), nil
}

// String returns whole lines only: part of a secret could not be recognised and hidden.
func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.Split(strings.TrimRight(string(t.buf), "\r\n"), "\n")
	if t.cut {
		lines = lines[1:]
	}
	return strings.Join(lines[max(len(lines)-tailLines, 0):], "\n")
}

// job is a shell command that runs in a group of its own.
type job struct {
	*group
	cmd    *exec.Cmd
	output tail
	// exited closes when the shell has ended, and silent when all that shared its
	// output have.
	exited, silent chan struct{}
}

// start runs command. Its standard output goes to stdout, or with its errors.
func start(command string, env []string, stdout *os.File) (*job, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer write.Close()
	j := &job{cmd: shell(command), exited: make(chan struct{}), silent: make(chan struct{})}
	j.cmd.Env, j.cmd.Stdout, j.cmd.Stderr = env, write, write
	if stdout != nil {
		j.cmd.Stdout = stdout
	}
	if j.group, err = startInGroup(j.cmd); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start a shell: %w", err), read.Close())
	}
	go func() {
		defer close(j.silent)
		defer read.Close()
		_, _ = io.Copy(&j.output, read) // ends with the pipe
	}()
	go func() {
		defer close(j.exited)
		_ = j.cmd.Wait() // ProcessState tells how it ended
	}()
	return j, nil
}

// end kills all of the job that is left.
func (j *job) end() {
	j.kill()
	<-j.exited
	select {
	case <-j.silent:
	case <-time.After(drainFor):
	}
}

// failure says how a job that has ended failed, or returns nil. A command that
// the shell cannot find or run is a mistake in the flag, not the receiver's.
func (j *job) failure(flag string) error {
	const cannotRun, notFound = 126, 127
	switch state := j.cmd.ProcessState; state.ExitCode() {
	case 0:
		return nil
	case cannotRun, notFound:
		return fmt.Errorf("%w of %s (%s): %s", scenarios.ErrCannotRun, flag, state, j.output.String())
	default:
		return &scenarios.Died{How: "the command ended with " + state.String(), Output: j.output.String()}
	}
}

// Run runs the command of a flag to its end. A failure is a *scenarios.Died.
func Run(ctx context.Context, flag, command string, env []string) error {
	return run(ctx, flag, command, env, nil)
}

func run(ctx context.Context, flag, command string, env []string, stdout *os.File) error {
	j, err := start(command, env, stdout)
	if err != nil {
		return err
	}
	select {
	case <-j.exited:
	case <-ctx.Done():
	}
	j.end()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return j.failure(flag)
}

// Source reads what the command of a flag prints.
func Source(flag, command string, env []string) scenarios.Source {
	return func(ctx context.Context) (string, error) {
		read, write, err := os.Pipe()
		if err != nil {
			return "", err
		}
		ran := make(chan error, 1)
		go func() { ran <- errors.Join(run(ctx, flag, command, env, write), write.Close()) }()
		defer context.AfterFunc(ctx, func() { _ = read.Close() })()
		printed, unread := scenarios.ReadSource(read, "the command's output")
		_ = read.Close() // ends a command that prints without end
		err = <-ran
		if died := new(scenarios.Died); unread == nil && errors.As(err, &died) {
			err = fmt.Errorf("%s: %s", died.How, died.Output)
		}
		if unread != nil && ctx.Err() == nil {
			return "", unread
		}
		return printed, err
	}
}
