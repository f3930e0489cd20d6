package play

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// awaitHandled waits for one event to show as handled, or for stop to say so. It gives
// up once no event at all has shown for limit.
func (p *Player) awaitHandled(ctx context.Context, eventID string, limit time.Duration, stop func() bool) error {
	began, blockers := time.Now(), ageing{player: p}
	defer blockers.end()
	progressed := began
	for pause := firstPoll; !stop() && time.Since(progressed) < limit; pause = nextPoll(pause, progressed) {
		if err := p.readUnlessReached(ctx); errors.Is(err, subject.ErrHopeless) {
			return err
		}
		if p.Judge().Handled(eventID) {
			break
		}
		progressed = p.lastNews(began)
		blockers.unblock(ctx, began)
		if err := errors.Join(sleep(ctx, pause), p.reviveAfterFault(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// readUntil reads all the sources until done says so, for up to limit.
func (p *Player) readUntil(ctx context.Context, limit time.Duration, done func() bool) error {
	began := time.Now()
	for pause := firstPoll; !done() && time.Since(began) < limit; pause = nextPoll(pause, began) {
		if err := p.read(ctx, true, true); errors.Is(err, subject.ErrHopeless) {
			return err
		}
		if done() {
			break
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
	return nil
}

// Close reads the sources a last time for trials that were passed for what did not
// happen. If one expects that there is no work, it goes on until quiet.
func (p *Player) Close(ctx context.Context, trials []*Trial, quiet time.Time) error {
	defer p.Announce(record.Closed)
	overturned := func(t *Trial) bool { return p.Judge().Overturned(t.Number) }
	waiting := p.newNotice()
	defer waiting.end()
	_ = p.read(ctx, true, false) // these trials have been judged, so a source that fails now changes nothing
	err := p.readUntil(ctx, time.Until(quiet), func() bool {
		waiting.say("work that must not come", "a scenario expects none", time.Until(quiet))
		return !slices.ContainsFunc(trials, func(t *Trial) bool { return !overturned(t) })
	})
	if err != nil || !quiet.IsZero() {
		return err
	}
	// A control event that is half written makes the others seem repeated.
	return p.readUntil(ctx, doubt, func() bool { return !slices.ContainsFunc(trials, overturned) })
}
