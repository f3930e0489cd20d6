// Package process runs a user's shell commands so that nothing they start
// outlives us, and tells whether a listening port is theirs.
//
// A command runs as a Job in a Group. On Linux a group holds all that its
// commands start, daemons too. On macOS it is a process group with its descendants,
// and on Windows a job object. Only Linux can tell who owns a port.
package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
)

// Command is a line for the shell.
type Command struct {
	Line, Dir string
	// Env is its whole environment.
	Env []string
	// Output gets what it writes. If Stdout is set, only its errors go to Output.
	Output io.Writer
	Stdout *os.File
}

// Job is a command that was started.
type Job struct {
	// Exited closes when the shell has ended. What it started may still run.
	Exited <-chan struct{}
	cmd    *exec.Cmd
	output *outputPipe
}

// Start runs a command in the group.
func (g *Group) Start(c Command) (*Job, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer write.Close()
	line, marked := g.mark.apply(c.Line)
	cmd := shell(line, c.Env)
	cmd.Dir = c.Dir
	cmd.Env = append([]string{}, slices.Concat(c.Env, marked)...) // nil would mean our own
	cmd.Stdout, cmd.Stderr = write, write
	if c.Stdout != nil {
		cmd.Stdout = c.Stdout
	}
	if err := g.start(cmd); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start a shell: %w", err), read.Close())
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // ProcessState tells how it ended
	}()
	job := &Job{Exited: exited, cmd: cmd, output: copyOutput(read, c.Output)}
	g.last.Store(job)
	return job, nil
}

// HasExited reports whether the shell has ended.
func (j *Job) HasExited() bool { return IsClosed(j.Exited) }

// Status waits for the shell, and returns how it ended.
func (j *Job) Status() *os.ProcessState {
	<-j.Exited
	return j.cmd.ProcessState
}

// Unrunnable waits for the shell, and reports whether it could not find or run the command.
func (j *Job) Unrunnable() bool { return slices.Contains(unrunnableCodes, j.Status().ExitCode()) }

// Flush passes on all that the job has written so far.
func (j *Job) Flush() { j.output.flush() }

// Close passes on the rest of the job's output, and stops reading it.
func (j *Job) Close() { j.output.close() }

// IsClosed reports, without waiting, whether a channel was closed.
func IsClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
