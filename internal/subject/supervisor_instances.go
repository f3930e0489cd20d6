package subject

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/sursa-sim/sursa-sim/internal/port"
	"github.com/sursa-sim/sursa-sim/internal/wire"
)

const receiverName = "receiver"

var addressInUse = regexp.MustCompile(`(?i)EADDRINUSE|address (already )?in use|port .* (already )?in use|connection in use|only one usage of each socket`)

// addPrograms adds the instances of --exec or of one --worker. Only a lone receiver
// listens at --to itself. Every other process has a PORT of its own, as under foreman.
func (s *supervisor) addPrograms(family, flag, line string) error {
	for i := range s.instances {
		p := &program{name: family, family: family, flag: flag, line: line, listens: family == receiverName, target: s.target}
		if s.instances > 1 {
			p.name += " #" + strconv.Itoa(i+1)
		}
		if s.instances > 1 || !p.listens {
			if err := s.giveFreePort(p); err != nil {
				return err
			}
		}
		s.programs = append(s.programs, p)
	}
	return nil
}

func (s *supervisor) giveFreePort(p *program) error {
	free, release, err := port.Runs.ClaimFree()
	if err != nil {
		return err
	}
	p.target, s.claims = wire.Target{Hostname: s.target.Hostname, Port: free}, append(s.claims, release)
	return nil
}

func (s *supervisor) Instances() int { return s.instances }

func (s *supervisor) Workers() int { return len(s.programs)/s.instances - 1 }

// runs returns the latest runs of the processes that a name stands for, and those
// that a rolling restart has replaced and not yet retired.
func (s *supervisor) runs(process string) []*run {
	var runs []*run
	for _, p := range s.programs {
		if process == All || process == p.name || process == p.family {
			runs = append(runs, p.replaced.Load(), p.last.Load())
		}
	}
	return slices.Compact(slices.DeleteFunc(runs, func(r *run) bool { return r == nil }))
}

// routable returns the instances that are up: the new ones, or else the old.
func (s *supervisor) routable() []wire.Target {
	var fresh, old []wire.Target
	for _, r := range s.runs(receiverName) {
		switch {
		case !r.is(up):
		case r.isOld():
			old = append(old, r.target)
		default:
			fresh = append(fresh, r.target)
		}
	}
	if len(fresh) == 0 {
		return old
	}
	return fresh
}

// leaveRouter takes the runs that are no longer up out of the router's turn.
func (s *supervisor) leaveRouter() {
	_ = s.router.update() // only opening its port can fail, which Start has reported
}

func (s *supervisor) StartBeside(ctx context.Context, l Launch) (bool, error) {
	if s.router == nil {
		return false, errors.New("a rolling restart needs --instances 2 or more")
	}
	s.RetireOld()
	if err := s.makeRoom(); err != nil {
		return false, err
	}
	return s.Start(ctx, l)
}

// makeRoom marks the runs that are up as old, and finds their programs other ports.
func (s *supervisor) makeRoom() error {
	s.turn.Lock()
	defer s.turn.Unlock()
	for _, p := range s.programs {
		last := p.last.Load()
		if !last.is(up) {
			continue
		}
		if p.spare.Port == "" {
			if err := s.giveFreePort(p); err != nil {
				return err
			}
		} else {
			p.target = p.spare
		}
		p.spare = last.target
		last.old.Store(true)
		p.replaced.Store(last)
	}
	return nil
}

func (s *supervisor) RetireOld() {
	s.turn.Lock()
	defer s.turn.Unlock()
	s.stop(slices.DeleteFunc(s.runs(All), func(r *run) bool { return !r.isOld() }), true)
}

// ignoresPort returns an error if an instance has failed because another holds its port.
func (s *supervisor) ignoresPort(runs []*run) error {
	for _, r := range runs {
		if s.router == nil || !r.listens || r.again || !r.job.HasExited() {
			continue
		}
		r.job.Flush()
		if output := r.output.String(); addressInUse.MatchString(output) {
			return s.errIgnoresPort(r, "found its port in use", output)
		}
	}
	return nil
}

func (s *supervisor) errIgnoresPort(r *run, what, output string) error {
	return fmt.Errorf("the %s was given PORT=%s, and %s. With --instances, the command of --exec has to listen on $PORT, and on no fixed port%s", r.name, r.target.Port, what, onNextLine(output))
}

func onNextLine(text string) string {
	if text == "" {
		return ""
	}
	return ":\n" + text
}
