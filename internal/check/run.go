package check

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/play"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Run plays a user's scenarios. What they expect must be seen in full.
func (s *Suite) Run(ctx context.Context, all []*scenarios.Scenario) error {
	s.settings.Complete = true
	s.Player.Emit(new(s.settings))
	// passed counts the scenarios in a row that have passed.
	for done, passed := 0, 0; done < len(all); {
		trials, err := s.playNext(ctx, all[done:], passed)
		if err != nil {
			return err
		}
		for _, t := range trials {
			if passed++; !s.judge().Passes(t.Number) {
				passed = 0
			}
			// The scenarios that expect no work share one wait, while the others go on.
			if _, expectsNone := s.judge().Open(t.Number); expectsNone {
				s.held, s.quiet = append(s.held, t), time.Now().Add(s.Player.Patience())
			} else {
				s.report(t)
			}
		}
		if done == 0 && neverStarted(s.resultOf(trials[0])) {
			s.skip(all[1:], "The receiver did not start.")
			break
		}
		if done += len(trials); done < len(all) && time.Now().Before(s.quiet) {
			continue
		}
		held, err := s.release(ctx)
		if err != nil {
			return err
		}
		for _, t := range held {
			s.report(t)
		}
	}
	s.Player.Announce(record.Completed)
	return nil
}

func neverStarted(result *record.Result) bool {
	return len(result.Findings) == 1 && result.Findings[0].Problem == string(diagnosis.NotStarted) && result.Findings[0].Line == 0
}

// RunOne plays one scenario, and returns its result without reporting it.
func (s *Suite) RunOne(ctx context.Context, sc *scenarios.Scenario) (*record.Result, error) {
	t, err := s.playOne(ctx, sc)
	if err != nil {
		return nil, err
	}
	return s.resultOf(t), nil
}

// playOne plays a scenario on a receiver that runs with the run's secret. It forgets the ones before.
func (s *Suite) playOne(ctx context.Context, sc *scenarios.Scenario) (*play.Trial, error) {
	p := s.Player
	// The stores may yet show where the state is.
	lacks := slices.DeleteFunc(s.judge().Lacks(sc.Needs), func(need scenarios.Need) bool { return need == scenarios.NeedState && p.Subject.Stores.CanRead() })
	if len(lacks) > 0 || s.misfit(sc) != "" {
		return s.unplayable(sc), nil
	}
	if len(s.held) == 0 {
		p.Forget()
	}
	up, err := p.Ready(ctx)
	if err == nil && up {
		err = p.AwaitReady(ctx)
	}
	if err == nil && up {
		err = p.StudyFor(ctx, sc)
	}
	if err != nil {
		return nil, err
	}
	if !up {
		return p.LeaveOut(sc, record.Progress{Stage: record.Unstarted}), nil
	}
	if t := s.unplayable(sc); t != nil {
		return t, nil
	}
	began, hadServed := time.Now(), s.judge().Receiver.Served()
	trials, err := s.playAndConfirm(ctx, play.Round{Scenarios: []*scenarios.Scenario{sc}})
	if errors.Is(err, play.ErrHalted) {
		trials[0], err = s.blameHalt(ctx, trials[0])
	}
	if err != nil {
		return nil, err
	}
	// The attempts that a proxy took while the receiver started spoil a scenario's counts.
	r := &s.judge().Receiver
	if p.Wait > 0 && !hadServed && r.Served() && len(r.Starting) > 0 && !s.judge().Passes(trials[0].Number) {
		return s.playOne(ctx, sc)
	}
	trials[0].Took = time.Since(began)
	return trials[0], nil
}

// blameHalt returns the trial that answers for a receiver that stopped serving, and starts
// that again. A probe gets the experiments that it would get in a check.
func (s *Suite) blameHalt(ctx context.Context, t *play.Trial) (*play.Trial, error) {
	p := s.Player
	var proven *play.Trial
	var err error
	if t.Scenario.Focused && p.Subject.Processes != nil {
		c := &checkup{suite: s, player: p}
		if proven, err = c.findCulprit(ctx, t, nil); err != nil {
			return t, err
		}
	}
	if proven == nil {
		p.Blame(t, record.Suspected)
	}
	if p.Subject.Processes != nil {
		_, err = p.Restart(ctx)
	}
	return cmp.Or(proven, t), err
}
