package check

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/play"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// A command or a URL is read whole, and grows with the run, so a reading for each
// scenario takes quadratic time. Once batchAfter in a row have passed, the next ones
// share their readings, in batches of a tenth as many as have passed.
const batchAfter = 100

// sendingActions concern only the scenario's own events.
var sendingActions = []scenarios.Action{"", scenarios.Send, scenarios.Request, scenarios.Create, scenarios.Redeliver}

// playNext plays the first of some scenarios, or the first few, and returns a trial for each.
func (s *Suite) playNext(ctx context.Context, rest []*scenarios.Scenario, passed int) ([]*play.Trial, error) {
	size := 0
	for passed >= batchAfter && size < min(passed/10, len(rest)) && s.fitsBatch(rest[size]) {
		size++
	}
	if size < 2 {
		t, err := s.playOne(ctx, rest[0])
		return []*play.Trial{t}, err
	}
	p, batch := s.Player, rest[:size]
	if len(s.held) == 0 {
		p.Forget()
	}
	if up, err := p.Ready(ctx); err != nil || !up {
		return []*play.Trial{p.LeaveOut(rest[0], record.Progress{Stage: record.Unstarted})}, err
	}
	trials, err := p.Play(ctx, play.Round{Scenarios: batch})
	if !errors.Is(err, play.ErrHalted) {
		return trials, err
	}
	// The one in hand answers for the halt, and those without a verdict are played again.
	inHand := cmp.Or(p.InHand(), trials[len(trials)-1])
	if _, err := s.blameHalt(ctx, inHand); err != nil {
		return nil, err
	}
	held := s.held
	s.held = append(slices.Clone(held), inHand) // so that the judge forgets none of them
	defer func() { s.held = held }()
	for i, t := range trials {
		if t != inHand && !s.judge().Concluded(t.Number) {
			if trials[i], err = s.playOne(ctx, t.Scenario); err != nil {
				return nil, err
			}
		}
	}
	return trials, nil
}

// fitsBatch reports whether a scenario can neither disturb another, nor share a card or a title with it.
func (s *Suite) fitsBatch(sc *scenarios.Scenario) bool {
	isShared := func(d scenarios.Draft) bool { return d.Titled || d.Template.Pinned() }
	meddles := func(step *scenarios.Step) bool {
		return !slices.Contains(sendingActions, step.Action) || step.NoWait || slices.ContainsFunc(slices.Concat(step.Stories...), isShared)
	}
	isPlayable := s.misfit(sc) == "" && len(s.judge().Lacks(sc.Uses())) == 0
	return isPlayable && !sc.Focused && !sc.Disturbs() && !slices.ContainsFunc(sc.Steps, meddles)
}
