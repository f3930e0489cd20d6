package check

import (
	"context"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/play"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// plainEvents shows whether the receiver loses events whatever they hold. It has no result of its own.
const plainEvents = `
plain: true
invariants: true
focused: true
control: true
steps:
  - { request: default, count: 24 }
  - { expect: { state: newest }, needs: state }
`

// playAndConfirm plays a round, and then again each scenario whose loss or error may
// be chance. It returns for each scenario the trial that is to be reported.
func (s *Suite) playAndConfirm(ctx context.Context, round play.Round) ([]*play.Trial, error) {
	trials, err := s.Player.Play(ctx, round)
	latest := slices.Concat(round.Earlier, trials)
	for err == nil && s.judge().Stalled() == "" {
		var again play.Round
		if again, err = s.secondRound(latest); err != nil || len(again.Scenarios) == 0 {
			break
		}
		latest, err = s.Player.Play(ctx, again)
		for _, t := range latest {
			i := slices.IndexFunc(trials, func(first *play.Trial) bool { return first.Scenario == t.Scenario })
			// An event that was lost once stays lost, but an error that does not come again is forgiven.
			if i >= 0 && (!s.judge().Loses(trials[i].Number) || t == s.Player.InHand()) {
				s.noteChance(trials[i], t)
				trials[i] = t
			}
		}
	}
	return trials, err
}

// secondRound returns what must be played to confirm the findings of trials.
func (s *Suite) secondRound(trials []*play.Trial) (play.Round, error) {
	j := s.judge()
	round, lost := play.Round{Brief: true}, false
	for _, t := range trials {
		lost = lost || j.Loses(t.Number)
		if j.Unconfirmed(t.Number) {
			round.Scenarios = append(round.Scenarios, t.Scenario)
			round.Brief = round.Brief && j.Loses(t.Number)
		}
	}
	if !lost || s.triedPlain {
		return round, nil
	}
	s.triedPlain = true
	plain, err := s.Player.Parse("", []byte(plainEvents))
	if err == nil {
		plain.ID = record.ByControl
		round.Scenarios = append(round.Scenarios, plain)
	}
	return round, err
}

// noteChance tells of an error that a second trial did not repeat.
func (s *Suite) noteChance(first, second *play.Trial) {
	before, after := s.resultOf(first), s.resultOf(second)
	if len(after.Findings) == 0 && len(before.Findings) > 0 {
		s.Player.Emit(&record.Note{Text: first.Scenario.ID + " got " + before.Findings[0].Actual + " once, and passed when it was played again."})
	}
}
