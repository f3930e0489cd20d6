package play

import (
	"context"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject/stores"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// evenRetries is after how many retries at an even pace a receiver is taken to go on for ever.
const evenRetries = 30

// realOutage is how long an outage lasts where there is no time to move: 15 s by default.
func (p *Player) realOutage() time.Duration { return min(p.settle(false), defaultSettle) * 3 / 2 }

// elapse is the step. It lets time pass for the trial's events.
func (p *Player) elapse(ctx context.Context, step activeStep) error {
	s, ids := p.Subject.Stores, step.trial.made
	a := ageing{player: p, began: time.Now()}
	isOutage := len(p.broken) > 0
	waiting := p.newNotice()
	defer waiting.end()
	if err := a.stepThroughRetries(ctx, ids, step.Length, waiting); err != nil {
		return err
	}
	var unable string
	switch {
	case isOutage && a.by == 0:
		// What is in hand keeps its lease.
	case !s.CanAge():
		unable = "No store can be written to, so time cannot pass in one."
	default:
		v, err := p.awaitStillness(ctx, ids, quietFor)
		if err != nil {
			return err
		}
		a.age(ctx, v, ids, step.Length-a.by)
		unable = p.whyUnaged(v, ids, a.places)
	}
	if isOutage {
		unable = ""
	} else if err := p.awaitTidying(ctx, ids, a.places); err != nil {
		return err
	}
	elapsed := a.record()
	elapsed.Step, elapsed.Unable = true, unable
	p.Emit(elapsed)
	return nil
}

// whyUnaged says why events have not aged, or "" if they have. One that is stored
// with no time at all has aged as far as it can.
func (p *Player) whyUnaged(v *stores.Survey, ids []string, moved []stores.Place) string {
	isStored := func(id string) bool { return len(v.Places(id)) > 0 }
	switch {
	case len(moved) > 0 || len(ids) == 0:
		return ""
	case v.Outlook(ids).Movable:
		return "The times that the events left could not be moved."
	case !slices.ContainsFunc(ids, isStored):
		return "The events were found in no store that can be written to, so time cannot pass for them."
	}
	return ""
}

// stepThroughRetries goes from one retry of the unhandled events to the next, for
// up to length. During an outage, real time passes where no retry is stored.
func (a *ageing) stepThroughRetries(ctx context.Context, ids []string, length time.Duration, waiting *notice) error {
	p, s := a.player, a.player.Subject.Stores
	isOutage, limit := len(p.broken) > 0, min(p.realOutage(), length)
	// Time must not pass for a job that is in a worker's hands, or its lease would end.
	isLetGo := func(open []string, since time.Time) bool { return !p.isServiceDown() || s.HasPutBack(open, since) }
	var firstDelay time.Duration
	var digest uint64
	stepped := time.Time{}
	for even := 0; time.Since(a.began) < limit && even < evenRetries; {
		waiting.say("the receiver to try again", "time is passing for it", limit-time.Since(a.began))
		if err := p.reviveAfterFault(ctx); err != nil {
			return err
		}
		_ = p.read(ctx, true, false) // the next wait reports a source that fails
		open := p.Judge().Unhandled(ids)
		if len(open) == 0 || !isOutage && !s.CanAge() {
			return nil
		}
		if !s.CanAge() {
			if err := sleep(ctx, slowestPoll); err != nil {
				return err
			}
			continue
		}
		wasLetGo := isLetGo(open, stepped)
		v, err := p.awaitStillness(ctx, open, quietFor)
		if err != nil {
			return err
		}
		isPending := func(id string) bool { return stageOf(v.Find(id)) == record.LeftPending }
		due := v.Outlook(open).Due.Truncate(time.Second) + time.Second
		hasDue := v.Outlook(open).Due > 0 && slices.ContainsFunc(open, isPending)
		hasTried := v.Digest(open) != digest || time.Since(stepped) > p.realOutage()/2
		switch {
		case !isOutage && !hasDue && hasTried:
			return nil
		case !hasDue || !hasTried || !wasLetGo || !isLetGo(open, stepped):
			continue
		case a.by+due >= length && a.by > 0:
			return nil
		case a.by+due >= length:
			a.age(ctx, v, ids, length)
			return nil
		}
		stepped = time.Now()
		a.age(ctx, v, ids, due)
		digest = s.Survey(ctx).Digest(open)
		if due > longestPause {
			if err := p.wake(ctx); err != nil {
				return err
			}
		}
		if firstDelay == 0 {
			firstDelay = due
		}
		// A backoff that grows soon gets there, even if each retry waits for a slow poll.
		if even++; due > firstDelay*3/2 {
			even, limit = 0, min(time.Since(a.began)+p.realOutage(), 4*p.realOutage())
		}
	}
	return nil
}
