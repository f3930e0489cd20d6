package subject

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject/process"
)

// lingerFor is how long a command's output may stay open after its shell has
// ended, before what holds it open is killed.
const lingerFor = 50 * time.Millisecond

// commandSource reads what a command prints.
type commandSource struct {
	flag  string
	shell process.Command
	life  *lifetime

	mu sync.Mutex
	// group serves one reading after another, which saves starting a watchdog for
	// each. It is replaced when a reading has to be killed.
	group *process.Group
}

func (s *commandSource) Read(ctx context.Context, take func(io.Reader, bool) error) error {
	ctx, leave := s.life.enter(ctx)
	defer leave()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := context.Cause(ctx); err != nil {
		return err
	}
	printed, write, err := os.Pipe()
	if err != nil {
		return err
	}
	defer printed.Close()
	complaints := new(output)
	job, err := s.start(write, complaints)
	_ = write.Close() // the command has its own copy
	if err != nil {
		return fmt.Errorf("%s: %w", s.flag, err)
	}

	reading, abort := context.WithCancel(ctx)
	defer abort()
	allRead := make(chan struct{})
	var guard sync.WaitGroup
	guard.Go(func() {
		if !endsWell(reading, job, allRead) {
			s.killGroup()
		}
		if reading.Err() != nil {
			_ = printed.Close() // for a writer that is out of reach
		}
	})
	err = give(ctx, printed, "the output of the command of "+s.flag, false, func(text io.Reader, appended bool) error {
		if err := take(text, appended); err != nil {
			return err
		}
		// The command's status counts, and it cannot end while its output is unread.
		_, err := io.Copy(io.Discard, text)
		return err
	})
	if err != nil {
		abort()
	}
	close(allRead)
	guard.Wait()
	job.Close()
	complaints.finish()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return err
	case job.Unrunnable():
		return hopeless{unrunnable(s.flag, job, complaints)}
	case !job.Status().Success():
		return fmt.Errorf("%s: %s", ending(job), complaints)
	}
	return nil
}

func (s *commandSource) start(stdout *os.File, complaints io.Writer) (*process.Job, error) {
	if s.group == nil {
		group, err := process.NewGroup()
		if err != nil {
			return nil, err
		}
		s.group = group
	}
	shell := s.shell
	shell.Stdout, shell.Output = stdout, complaints
	return s.group.Start(shell)
}

// endsWell waits for a job, and reports whether it ended with its output closed.
func endsWell(ctx context.Context, job *process.Job, allRead <-chan struct{}) bool {
	select {
	case <-job.Exited:
	case <-ctx.Done():
		return false
	}
	select {
	case <-allRead:
		return ctx.Err() == nil
	case <-time.After(lingerFor):
		return false
	}
}

func (s *commandSource) killGroup() {
	if s.group != nil {
		s.group.Kill()
		s.group = nil
	}
}

func (s *commandSource) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.killGroup()
}
