package check

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/play"
	"github.com/sursa-sim/sursa-sim/internal/shrink"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// comeBackWithin is how long a receiver is given to serve again, under a supervisor of its own.
const comeBackWithin = 2 * time.Second

// A receiver that dies again is started this often, and more often within a time.
const leastStarts, mostStarts = 3, 50

const (
	stayedDown = "The receiver stopped serving, and stayed so. With --exec it would be started again."
	notRevived = "The receiver stopped serving, and a restart did not mend it."
	woreOut    = "The receiver stopped serving, for no one probe's fault."
)

// investigate finds out which probe, if any, has stopped the receiver from serving,
// and returns the trials that may be reported, the culprit's first. If the check
// cannot go on, it sets blocked.
func (c *checkup) investigate(ctx context.Context, trials []*play.Trial) ([]*play.Trial, error) {
	inHand, breakdown := c.player.InHand(), c.suite.judge().Breakdown()
	if breakdown.Problem == diagnosis.Banned || breakdown.Problem == diagnosis.Throttled {
		c.blocked = woreOut
		return trials, nil
	}
	if c.player.Subject.Processes == nil {
		return trials, c.guess(ctx, inHand, breakdown.Problem)
	}
	serving, err := c.revive(ctx)
	if err != nil || !serving {
		c.blocked = notRevived
		if inHand != nil && inHand.Scenario.Suspect {
			c.player.Blame(inHand, record.Suspected)
		}
		return trials, err
	}
	culprit, err := c.findCulprit(ctx, inHand, trials)
	if err != nil || culprit == nil {
		c.blocked = woreOut
		return trials, err
	}
	// Its first trial may have been answered rightly, by a receiver that died later.
	trials = slices.DeleteFunc(slices.Clone(trials), func(t *play.Trial) bool { return t.Scenario == culprit.Scenario })
	if serving, err = c.revive(ctx); !serving {
		c.blocked = notRevived
	}
	return append([]*play.Trial{culprit}, trials...), err
}

// guess blames without experiments. A death is blamed on the probe in hand, but a
// receiver that refuses everything has more likely worn out.
func (c *checkup) guess(ctx context.Context, inHand *play.Trial, problem diagnosis.Problem) error {
	if inHand == nil || problem != diagnosis.Died && !inHand.Scenario.Suspect {
		c.blocked = woreOut
		return nil
	}
	c.player.Blame(inHand, record.Suspected)
	id, err := c.player.AwaitServing(ctx, min(comeBackWithin, c.player.Patience()))
	if id == "" {
		c.blocked = stayedDown
	}
	return err
}

// revive starts the receiver afresh, and reports whether it serves, and goes on doing so.
// Its queue may hold many events that each kill it once, so it gets many starts.
func (c *checkup) revive(ctx context.Context) (bool, error) {
	began := time.Now()
	for starts := 0; starts < mostStarts && (starts < leastStarts || time.Since(began) < 3*c.player.Patience()); starts++ {
		up, err := c.player.Restart(ctx)
		if err == nil && up {
			err = c.player.Survives(ctx)
		}
		if err == nil && up || err != nil && !errors.Is(err, play.ErrHalted) {
			return err == nil, err
		}
		if r := &c.suite.judge().Receiver; r.Death == nil && r.NotStarted == nil {
			break // it lives and refuses, which another start would not change
		}
	}
	return false, nil
}

// findCulprit looks for a probe that breaks a fresh receiver by itself, where as many
// ordinary deliveries do not. It tries the one in hand, and then halves of the others:
// an event that was answered long ago may kill the receiver from its queue.
func (c *checkup) findCulprit(ctx context.Context, inHand *play.Trial, trials []*play.Trial) (*play.Trial, error) {
	var suspects []*scenarios.Scenario
	for _, t := range trials {
		if t != inHand {
			suspects = append(suspects, t.Scenario)
		}
	}
	var culprit *play.Trial
	breaks := func(probes []*scenarios.Scenario) (broke bool, err error) {
		culprit, err = c.breaks(ctx, probes...)
		return culprit != nil, err
	}
	var found bool
	var err error
	if inHand != nil {
		found, err = breaks([]*scenarios.Scenario{inHand.Scenario})
	}
	if err == nil && !found {
		found, err = shrink.One(suspects, breaks)
	}
	// A probe that has its result already cannot be given another.
	if err != nil || !found || c.reported[culprit.Scenario] {
		return nil, err
	}
	if worn, err := c.wearsOut(ctx, c.suite.judge().Breakdown().Requests+1); err != nil || worn {
		return nil, err
	}
	c.player.Blame(culprit, record.Proven)
	return culprit, nil
}

// breaks plays probes on a fresh receiver. If it stops serving, it returns the last trial.
func (c *checkup) breaks(ctx context.Context, probes ...*scenarios.Scenario) (*play.Trial, error) {
	if serving, err := c.revive(ctx); err != nil || !serving {
		return nil, err
	}
	trials, err := c.player.Play(ctx, play.Round{Scenarios: probes, Rehearsal: true})
	if errors.Is(err, play.ErrHalted) {
		return trials[len(trials)-1], nil
	}
	return nil, err
}

// wearsOut reports whether so many ordinary deliveries stop a fresh receiver from serving.
func (c *checkup) wearsOut(ctx context.Context, requests int) (bool, error) {
	serving, err := c.revive(ctx)
	if err != nil || !serving {
		return true, err
	}
	for i := 0; i < requests && err == nil; i++ {
		err = c.player.Confirm(ctx)
	}
	if err == nil {
		err = c.player.Survives(ctx)
	}
	if errors.Is(err, play.ErrHalted) {
		return true, nil
	}
	return false, err
}
