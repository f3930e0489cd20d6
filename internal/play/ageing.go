package play

import (
	"context"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/path"
	"github.com/sursa-sim/sursa-sim/internal/subject/stores"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// longestLease is beyond that of any queue's default, which can be four hours.
	longestLease = 5 * time.Hour
	// oldest is how far an event is aged to end a wait. Further on, a queue may clear it away.
	oldest = 72 * time.Hour
	// shortRetry is the longest delay that is skipped at once, however much time has passed already.
	shortRetry = time.Hour
)

// ageing lets time pass in the stores for events that are waited for. It takes ever
// longer steps, since a lease is often stored as its start, with nothing that falls due.
// The receiver acts after each, so that a job is not expired before its retry.
type ageing struct {
	player *Player
	// began is the time of the first step, and changed when the receiver, or we, last changed something.
	began, changed time.Time
	digest         uint64
	// by is the sum of its steps, and pastLeases is when that reached longestLease.
	by         time.Duration
	pastLeases time.Time
	places     []stores.Place
}

// beat is the time in which a worker notices a job that has become due.
func (p *Player) beat() time.Duration {
	pace := p.Subject.Stores.Pace()
	return min(pace.Pickup*5/4, longestPause) + pace.Pause*3/2 + shortPause
}

// allowance is how far time may have passed after the next step. Days pass only after
// the receiver's slow timers have had their turn, since it may give up what is that old.
func (a *ageing) allowance() time.Duration {
	for _, rung := range []time.Duration{2 * time.Minute, 20 * time.Minute, 75 * time.Minute, longestLease} {
		if a.by < rung {
			return rung
		}
	}
	switch since := time.Since(a.began); {
	case since > time.Minute:
		return oldest - 2*shortRetry
	case since > 35*time.Second:
		return 25 * time.Hour
	}
	return longestLease
}

// step lets more time pass, unless the receiver may have one of the events in hand.
// It reports whether it did.
func (a *ageing) step(ctx context.Context, v *stores.Survey, ids []string) bool {
	p, s := a.player, a.player.Subject.Stores
	if digest := v.Digest(ids); digest != a.digest || a.changed.IsZero() {
		a.digest, a.changed = digest, time.Now()
	}
	// A receiver may always be busy with other events.
	still := time.Since(a.changed)
	if !s.CanAge() || still < p.beat() || s.Quiet() < p.beat() && still < p.beat()+longestPause {
		return false
	}
	if a.began.IsZero() {
		a.began = time.Now()
	}
	by := a.allowance() - a.by
	// One step makes every event's next retry due, since a queue may look for them only every few seconds.
	for _, id := range ids[:min(len(ids), mostLeftovers)] {
		if due := v.Outlook([]string{id}).Due; due > 0 && due <= shortRetry {
			by = max(by, due+time.Second)
		}
	}
	by = by.Truncate(time.Second)
	young := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return p.stored.aged[id]+by > oldest })
	if by <= 0 || len(young) == 0 {
		return false
	}
	a.age(ctx, v, young, by)
	if a.by >= longestLease && a.pastLeases.IsZero() {
		a.pastLeases = time.Now()
	}
	a.digest, a.changed = s.Survey(ctx).Digest(ids), time.Now()
	return true
}

// wake sends an ordinary event, if the worker sleeps in a blocking pop. It has set that
// to end when its next job would have been due, and knows nothing of the time that we have moved.
func (p *Player) wake(ctx context.Context) error {
	if !p.paths.all((*path.Path).Blocks) {
		return nil
	}
	_, _, err := p.Control(ctx, Experiment{hasty: true})
	return err
}

// age moves the times of some events.
func (a *ageing) age(ctx context.Context, v *stores.Survey, ids []string, by time.Duration) {
	a.by += by
	for _, id := range ids {
		a.player.stored.aged[id] += by
	}
	for _, place := range v.Age(ctx, ids, by) {
		if !slices.Contains(a.places, place) {
			a.places = append(a.places, place)
		}
	}
	a.player.noteStoreProblems()
}

// record returns what has been done.
func (a *ageing) record() *record.Elapsed {
	return &record.Elapsed{ByS: a.by.Seconds(), RealS: time.Since(a.began).Seconds(), Places: placeRecords(a.places)}
}

// end records the time that has passed, if that has moved anything.
func (a *ageing) end() {
	if len(a.places) > 0 {
		a.player.Emit(a.record())
	}
}

// noteStoreProblems says, once for each store, why time could not pass there.
func (p *Player) noteStoreProblems() {
	for _, status := range p.Subject.Stores.Status() {
		if status.Reads && status.Problem != "" && !p.stored.told[status.Name] {
			p.stored.told[status.Name] = true
			p.Emit(&record.Note{Text: "In " + status.Name + ", " + status.Problem + ". A lease or a backoff there has to be waited out."})
		}
	}
}

// ageBeforeRetry lets the time pass that Sursa would wait after a failed attempt,
// so that a claim which that attempt left has run out as it would have by then.
func (p *Player) ageBeforeRetry(ctx context.Context, failed *record.Attempt) {
	if s := p.Subject.Stores; s.CanAge() {
		a := ageing{player: p, began: time.Now()}
		by := min(time.Duration(failed.WaitS)*time.Second, oldest-p.stored.aged[failed.EventID])
		a.age(ctx, s.Survey(ctx), []string{failed.EventID}, by)
		a.end()
	}
}

// unblock lets time pass for the events that a fault has left unhandled, since a
// queue may keep a later one behind them.
func (a *ageing) unblock(ctx context.Context, waitingSince time.Time) {
	p := a.player
	if !p.Subject.Stores.CanAge() || len(p.broken) > 0 || time.Since(waitingSince) < longestPause || time.Since(a.changed) < p.beat() {
		return
	}
	if ids := p.Judge().Stranded(); len(ids) > 0 {
		a.step(ctx, p.Subject.Stores.Survey(ctx), ids)
	}
}
