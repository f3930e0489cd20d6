package check

import (
	"context"
	"errors"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/judge"
	"github.com/sursa-sim/sursa-sim/internal/play"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// checkup is a check under way.
type checkup struct {
	*Suite
	// blocked, once set, says why no more probes can be played.
	blocked string
	// reported holds the probes that have their results.
	reported map[*scenarios.Scenario]bool
	// hasForged is set once the plainest forgery has been played.
	hasForged bool
}

// Check plays the chosen probes, stage by stage. The control goes first, and a
// receiver that stops serving is reported, whether or not their probes were chosen.
func (s *Suite) Check(ctx context.Context, all, chosen []*scenarios.Scenario) error {
	s.Backdate(chosen)
	c := &checkup{Suite: s, reported: map[*scenarios.Scenario]bool{}}
	if !s.Secret.URLSafe() {
		s.Judge().Note(diagnosis.PlainSecret)
	}
	control := all[slices.IndexFunc(all, func(sc *scenarios.Scenario) bool { return sc.Control })]
	result, passed, err := c.playControl(ctx, control)
	if err != nil {
		return err
	}
	if slices.Contains(chosen, control) || !passed {
		c.report(control, result())
	}
	probes := slices.DeleteFunc(slices.Clone(chosen), func(sc *scenarios.Scenario) bool { return sc == control })
	if !passed {
		c.skip(probes, judge.Blocked, "A genuine delivery must get through first, or a receiver that refuses everything would pass.")
		return nil
	}
	for _, stage := range stages(slices.DeleteFunc(slices.Clone(probes), reviews)) {
		if err := c.playStage(ctx, stage); err != nil {
			return err
		}
	}
	for _, sc := range all {
		if reviews(sc) && (slices.Contains(probes, sc) || reviewsServing(sc) && s.Judge().Troubled()) {
			if err := c.review(ctx, sc); err != nil {
				return err
			}
		}
	}
	s.finished = true
	return nil
}

// reviews reports whether a probe judges the run as a whole.
func reviews(sc *scenarios.Scenario) bool {
	return expects(sc, func(x *scenarios.Expectation) bool { return x.WholeRun != "" })
}

func reviewsServing(sc *scenarios.Scenario) bool {
	return expects(sc, func(x *scenarios.Expectation) bool { return x.WholeRun == scenarios.KeptServing })
}

func expects(sc *scenarios.Scenario, matches func(*scenarios.Expectation) bool) bool {
	return slices.ContainsFunc(sc.Steps, func(s *scenarios.Step) bool { return slices.ContainsFunc(s.Expect, matches) })
}

func stages(probes []*scenarios.Scenario) [][]*scenarios.Scenario {
	var all [][]*scenarios.Scenario
	for i, sc := range probes {
		if i == 0 || sc.Stage != probes[i-1].Stage {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], sc)
	}
	return all
}

// playStage plays probes that share their waits. If one breaks the receiver, it is
// found and reported, and the others are played again without it.
func (c *checkup) playStage(ctx context.Context, probes []*scenarios.Scenario) error {
	for len(probes) > 0 {
		trials, err := c.Play(ctx, play.Round{Scenarios: probes, Admit: c.admit})
		if err == nil {
			err = c.learnFormat(ctx, trials)
		}
		halted := errors.Is(err, play.ErrHalted)
		if halted {
			trials, err = c.investigate(ctx, trials)
		}
		c.reportConcluded(trials, err == nil && !halted)
		if err != nil {
			return err
		}
		if why := c.Judge().Stalled(); why != "" {
			c.blocked = why
		}
		probes = slices.DeleteFunc(slices.Clone(probes), func(sc *scenarios.Scenario) bool { return c.reported[sc] })
	}
	return nil
}

// reportConcluded reports trials: all of them, or only those that have their verdict.
func (c *checkup) reportConcluded(trials []*play.Trial, all bool) {
	var report func(t *play.Trial)
	report = func(t *play.Trial) {
		if c.reported[t.Scenario] || !all && !c.Judge().Concluded(t.Number) {
			return
		}
		c.reported[t.Scenario] = true
		// A result can follow only from one that is out already.
		for _, other := range trials {
			if slices.Contains(t.Scenario.Follows, other.Scenario.ID) {
				report(other)
			}
		}
		c.report(t.Scenario, c.resultOf(t))
	}
	for _, t := range trials {
		report(t)
	}
}

// admit reports whether to play a probe now. If not, it gives the probe its result.
func (c *checkup) admit(sc *scenarios.Scenario) bool {
	result := c.unplayable(sc)
	if result == nil {
		result = c.pointless(sc)
	}
	if result != nil {
		c.reported[sc] = true
		c.report(sc, result)
	}
	return result == nil
}

// pointless returns the result of a probe that could show nothing after what has
// failed already, or nil.
func (c *checkup) pointless(sc *scenarios.Scenario) *record.Result {
	j := c.Judge()
	if c.blocked != "" {
		return j.Skipped(sc, judge.Blocked, c.blocked)
	}
	for _, id := range sc.Requires {
		if j.Problem(id) != "" {
			return j.Skipped(sc, judge.Pointless, "It could show nothing until "+id+" passes.")
		}
	}
	for _, id := range sc.Follows {
		switch j.Problem(id) {
		case diagnosis.Hangs:
			return j.Skipped(sc, judge.Pointless, "The receiver never answers such a request: see "+id+".")
		case diagnosis.DiedOfIt, diagnosis.Wedged:
			return j.Skipped(sc, judge.Pointless, "Such a request stops the receiver: see "+id+".")
		}
	}
	return nil
}

// review plays a probe that judges the run as a whole. It needs no living receiver.
func (c *checkup) review(ctx context.Context, sc *scenarios.Scenario) error {
	if result := c.unplayable(sc); result != nil {
		c.report(sc, result)
		return nil
	}
	// Its own requests are for a run that has had no refusal to look at.
	if sc.Has(scenarios.Request) && !c.hasForged && c.blocked == "" {
		return c.playStage(ctx, []*scenarios.Scenario{sc})
	}
	t, err := c.Review(ctx, sc)
	if err == nil {
		c.report(sc, c.resultOf(t))
	}
	return err
}

// learnFormat finds out which signatures the receiver verifies, by forging each in
// turn. That is no more of a risk than the forgeries that it has just survived.
func (c *checkup) learnFormat(ctx context.Context, trials []*play.Trial) error {
	j := c.Judge()
	i := slices.IndexFunc(trials, func(t *play.Trial) bool {
		return len(t.Scenario.Steps) > 0 && t.Scenario.Steps[0].Tamper.Legacy == forged
	})
	if i < 0 || c.hasForged {
		return nil
	}
	c.hasForged = true
	if j.Problem(trials[i].Scenario.ID) == diagnosis.Hangs {
		return nil
	}
	accepted := 0
	for _, x := range []struct {
		name   string
		tamper scenarios.Tamper
	}{
		{record.ForgedLegacy, scenarios.Tamper{Legacy: forged}},
		{record.ForgedStandard, scenarios.Tamper{Standard: forged}},
		{record.ForgedBoth, scenarios.Tamper{Standard: forged, Legacy: forged}},
	} {
		if x.name == record.ForgedBoth && accepted < 2 {
			break
		}
		_, a, err := c.Control(ctx, play.Experiment{Name: x.name, Tamper: func(r *sender.Request) { x.tamper.Apply(r, "") }})
		if err != nil {
			return err
		}
		if a.Accepted() {
			accepted++
		}
	}
	return c.Confirm(ctx)
}

const forged = "forged"
