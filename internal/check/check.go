package check

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/play"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// checkup is a check under way.
type checkup struct {
	suite  *Suite
	player *play.Player
	// blocked, once set, says why no more probes can be played.
	blocked string
	// reported holds the probes that have their results, or are held.
	reported map[*scenarios.Scenario]bool
	// open holds the trials that have left their last wait to the next stage.
	open []*play.Trial
}

// Check plays the chosen probes, stage by stage. The control goes first, and a
// receiver that stops serving is reported, whether or not their probes were chosen.
func (s *Suite) Check(ctx context.Context, all, chosen []*scenarios.Scenario) error {
	c := &checkup{suite: s, player: s.Player, reported: map[*scenarios.Scenario]bool{}}
	c.player.Backdate(chosen)
	control := all[slices.IndexFunc(all, func(sc *scenarios.Scenario) bool { return sc.Control })]
	t, err := c.playControl(ctx, control, all)
	if err != nil {
		return err
	}
	passed := s.judge().Passes(t.Number)
	if slices.Contains(chosen, control) || !passed {
		c.report(t)
	}
	probes := slices.DeleteFunc(slices.Clone(chosen), func(sc *scenarios.Scenario) bool { return sc == control })
	if !passed {
		s.skip(probes, "A genuine delivery must get through first, or a receiver that refuses everything would pass.")
		return nil
	}
	if err := c.player.StudyFor(ctx, probes...); err != nil {
		return err
	}
	for rest := stages(probes); len(rest) > 0 && err == nil; rest = rest[1:] {
		err = c.playStage(ctx, rest[0], len(rest) > 1)
	}
	if err := cmp.Or(err, c.reportHeld(ctx)); err != nil {
		return err
	}
	for _, sc := range all {
		if sc.Reviews() && slices.Contains(probes, sc) || sc.Reviews(scenarios.KeptServing) && s.judge().Troubled() {
			if err := c.review(ctx, sc); err != nil {
				return err
			}
		}
	}
	if err := c.reportHeld(ctx); err != nil {
		return err
	}
	c.player.Announce(record.Completed)
	return nil
}

func (c *checkup) report(t *play.Trial) {
	c.reported[t.Scenario] = true
	c.suite.report(t)
}

// reportHeld reports the probes that had passed for now, however the run ends.
func (c *checkup) reportHeld(ctx context.Context) error {
	held, err := c.suite.release(ctx)
	for _, t := range held {
		c.report(t)
	}
	return err
}

// reportFailed reports at once the failures that nothing in the rest of their round could change.
func (c *checkup) reportFailed(trials []*play.Trial) {
	j := c.suite.judge()
	for _, t := range trials {
		// It may follow from a probe whose verdict is yet to come.
		awaits := func(other *play.Trial) bool {
			return slices.Contains(t.Scenario.Follows, other.Scenario.ID) && !c.reported[other.Scenario] && j.MayFollow(t.Number, other.Number)
		}
		if !c.reported[t.Scenario] && j.HasFailed(t.Number) && !slices.ContainsFunc(trials, awaits) {
			c.report(t)
		}
	}
}

// stages groups the probes by stage, and leaves out those that review the whole run.
func stages(probes []*scenarios.Scenario) [][]*scenarios.Scenario {
	var all [][]*scenarios.Scenario
	probes = slices.DeleteFunc(slices.Clone(probes), func(sc *scenarios.Scenario) bool { return sc.Reviews() })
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
func (c *checkup) playStage(ctx context.Context, probes []*scenarios.Scenario, hasNext bool) error {
	earlier := c.open
	c.open = nil
	for len(probes)+len(earlier) > 0 {
		// Their wait cannot be finished, so they are left out as the others are.
		for ; c.blocked != "" && len(earlier) > 0; earlier = earlier[1:] {
			probes = append(probes, earlier[0].Scenario)
		}
		round := play.Round{Scenarios: probes, Admit: c.admit, Ended: c.reportFailed, Earlier: earlier, MayLeaveOpen: hasNext && len(earlier) == 0}
		trials, err := c.suite.playAndConfirm(ctx, round)
		if err == nil {
			err = c.learnFormat(ctx, trials)
		}
		halted := errors.Is(err, play.ErrHalted)
		if halted {
			trials, err = c.investigate(ctx, trials)
		} else {
			trials, earlier = slices.Concat(earlier, trials), nil
		}
		c.reportConcluded(trials, err == nil && !halted)
		if err != nil {
			return err
		}
		if why := c.suite.judge().Stalled(); why != "" {
			c.blocked = why
		}
		c.open = append(c.open, slices.DeleteFunc(trials, func(t *play.Trial) bool { return !t.Open || c.reported[t.Scenario] })...)
		probes = slices.DeleteFunc(slices.Clone(probes), func(sc *scenarios.Scenario) bool {
			return c.reported[sc] || slices.ContainsFunc(c.open, func(t *play.Trial) bool { return t.Scenario == sc })
		})
	}
	return nil
}

// reportConcluded reports trials: all of them, or only those that have their verdict.
func (c *checkup) reportConcluded(trials []*play.Trial, all bool) {
	var report func(t *play.Trial)
	report = func(t *play.Trial) {
		if c.reported[t.Scenario] || t.Open || !all && !c.suite.judge().Concluded(t.Number) {
			return
		}
		c.reported[t.Scenario] = true
		// A result can follow only from one that is out already.
		for _, other := range trials {
			if slices.Contains(t.Scenario.Follows, other.Scenario.ID) {
				report(other)
			}
		}
		// A warning with a cause of its own is news, and is not kept back for what else may come.
		result := c.suite.resultOf(t)
		if open, _ := c.suite.judge().Open(t.Number); open && (result.Status != record.Warn || result.Follows != "") {
			c.suite.held = append(c.suite.held, t)
		} else {
			c.report(t)
		}
	}
	for _, t := range trials {
		report(t)
	}
}

// admit reports whether to play a probe now. One that can never be played gets its result.
func (c *checkup) admit(sc *scenarios.Scenario) bool {
	// What it requires may have failed by chance, so it waits for the next round.
	if slices.ContainsFunc(slices.Concat(sc.Requires, sc.Follows), c.isUnconfirmed) {
		return false
	}
	t := c.suite.unplayable(sc)
	if gap, why := c.obstacle(sc); t == nil && why != "" {
		t = c.suite.leaveOut(sc, gap, why)
	}
	if t != nil {
		c.report(t)
	}
	return t == nil
}

func (c *checkup) isUnconfirmed(id string) bool {
	j := c.suite.judge()
	reported := slices.ContainsFunc(slices.Collect(maps.Keys(c.reported)), func(sc *scenarios.Scenario) bool { return sc.ID == id })
	return !reported && j.Latest(id) > 0 && j.Unconfirmed(j.Latest(id))
}

// obstacle says why a probe could show nothing after what has failed already, if that is so.
func (c *checkup) obstacle(sc *scenarios.Scenario) (gap record.Gap, why string) {
	j := c.suite.judge()
	if c.blocked != "" {
		return record.Undecided, c.blocked
	}
	for _, id := range sc.Requires {
		if j.Problem(id) != "" {
			return record.Untried, "It could show nothing until " + id + " passes."
		}
	}
	for _, id := range sc.Follows {
		switch j.Problem(id) {
		case diagnosis.Hangs:
			return record.Untried, "The receiver never answers such a request: see " + id + "."
		case diagnosis.DiedOfIt, diagnosis.Wedged:
			return record.Untried, "Such a request stops the receiver: see " + id + "."
		}
	}
	return "", ""
}

// review plays a probe that judges the run as a whole. It needs no living receiver.
func (c *checkup) review(ctx context.Context, sc *scenarios.Scenario) error {
	if t := c.suite.unplayable(sc); t != nil {
		c.report(t)
		return nil
	}
	// Its own requests are for a run that has had no refusal to look at.
	if sc.Has(scenarios.Request) && c.suite.judge().Receiver.Forged == 0 && c.blocked == "" {
		return c.playStage(ctx, []*scenarios.Scenario{sc}, false)
	}
	t, err := c.player.Review(ctx, sc)
	if err == nil {
		c.report(t)
	}
	return err
}

// learnFormat finds out which signatures the receiver verifies, by forging each in
// turn. That is no more of a risk than the forgeries that it has just survived.
func (c *checkup) learnFormat(ctx context.Context, trials []*play.Trial) error {
	i := slices.IndexFunc(trials, func(t *play.Trial) bool { return t.Scenario.ThenFormats })
	if i < 0 || c.suite.judge().Problem(trials[i].Scenario.ID) == diagnosis.Hangs {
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
		_, a, err := c.player.Control(ctx, play.Experiment{Name: x.name, Tamper: func(r *sender.Request) { x.tamper.Apply(r, "") }})
		if err != nil {
			return err
		}
		if a.Accepted() {
			accepted++
		}
	}
	return c.player.Confirm(ctx)
}

const forged = "forged"
