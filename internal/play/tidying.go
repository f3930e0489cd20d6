package play

import (
	"context"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject/stores"
)

// slowestCleaner is a little more than the 30 s that River's waits between its turns.
const slowestCleaner = 35 * time.Second

// awaitTidying gives the receiver the time to delete what has grown old in some places, if it
// does that on a timer. A command that has been silent for long is taken to have no timer.
func (p *Player) awaitTidying(ctx context.Context, ids []string, places []stores.Place) error {
	if len(places) == 0 {
		return nil
	}
	s, began := p.Subject.Stores, time.Now()
	quick := min(p.settle(false), defaultSettle)
	silence := quick
	// A slow cleaner is worth its time only if nothing else could tell a duplicate.
	if p.Settle == 0 && !p.keepsIDs(ctx, ids) {
		silence = slowestCleaner
	}
	isAwaited := func(last time.Time) bool {
		return last.Before(began) && (time.Since(last) < silence || time.Since(p.started) < quick)
	}
	// A file's statements cannot be seen, so its worker is given one poll.
	if len(p.Subject.Files) > 0 {
		if err := sleep(ctx, min(longestPause, quick)); err != nil {
			return err
		}
	}
	waiting := p.newNotice()
	defer waiting.end()
	// A young receiver may have a timer that has yet to show itself.
	for time.Since(p.stored.studied) < quick || slices.ContainsFunc(s.TidiedAt(places), isAwaited) {
		waiting.say("the receiver to clear away what has grown old", "it may do that on a timer", silence-time.Since(began))
		if err := sleep(ctx, slowestPoll); err != nil {
			return err
		}
	}
	return nil
}

// keepsIDs reports whether one of the events is a key in a place that is never tidied.
func (p *Player) keepsIDs(ctx context.Context, ids []string) bool {
	s := p.Subject.Stores
	v := s.Survey(ctx)
	isUntidied := func(place stores.Place) bool { return len(s.TidiedAt([]stores.Place{place})) == 0 }
	return slices.ContainsFunc(ids, func(id string) bool { return slices.ContainsFunc(v.KeyedIn(id), isUntidied) })
}
