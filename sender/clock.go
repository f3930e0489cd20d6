package sender

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Pace is the most real time that one simulated wait takes.
type Pace time.Duration

const (
	// Instant skips every wait.
	Instant Pace = 0
	// Real skips none: the clock runs with the wall clock.
	Real Pace = math.MaxInt64
)

// ParsePace reads "instant", "real" or a duration.
func ParsePace(s string) (Pace, error) {
	switch strings.ToLower(s) {
	case "instant":
		return Instant, nil
	case "real":
		return Real, nil
	}
	d, err := simtime.Parse(s)
	if err != nil {
		return 0, fmt.Errorf("%q is not a pace: write instant, real or a duration such as 1s", s)
	}
	return Pace(d), nil
}

func (p Pace) String() string {
	switch p {
	case Instant:
		return "instant"
	case Real:
		return "real"
	}
	return simtime.Format(time.Duration(p))
}

// clock maps wall time to simulated time: from base, at rate, up to limit.
type clock struct {
	pace  Pace
	held  bool
	base  simtime.Time
	since time.Time
	rate  float64
	limit simtime.Time
	// repaced is when the pace or the hold last changed; waits count from there.
	repaced time.Time
}

func (c *clock) at(wall time.Time) simtime.Time {
	if c.rate == 0 {
		return c.base
	}
	moved := float64(wall.Sub(c.since)) * c.rate
	if moved >= float64(c.limit-c.base) {
		return c.limit
	}
	return c.base.Add(time.Duration(moved))
}

// rest sets how the clock moves when no wait is being skipped.
func (c *clock) rest() {
	c.rate, c.limit = 0, simtime.Never
	if c.pace == Real && !c.held {
		c.rate = 1
	}
}

// move sets the clock going from the machine's present time.
func (e *Engine) move(rate float64, limit simtime.Time) {
	c := &e.clock
	quiet := rate == 0 && c.rate == 0 && c.pace == Instant
	same := rate == c.rate && limit == c.limit && rate == 0 && c.base == e.m.now
	c.base, c.since, c.rate, c.limit = e.m.now, time.Now(), rate, limit
	if !quiet && !same {
		e.emit(e.clockRecord())
	}
}

// jump sets the clock to t, unless it is past that.
func (e *Engine) jump(t simtime.Time) {
	e.m.now = max(e.m.now, t)
	resting := e.clock
	resting.rest()
	e.move(resting.rate, resting.limit)
	e.notify()
}

func (e *Engine) clockRecord() *record.Clock {
	c := &e.clock
	r := &record.Clock{ElapsedS: e.m.now.Seconds(), Rate: c.rate, Pace: c.pace.String(), Held: c.held}
	if c.limit != simtime.Never {
		r.UntilS = c.limit.Seconds()
	}
	return r
}

// Clock describes the simulated clock.
func (e *Engine) Clock() *record.Clock {
	e.lock()
	defer e.mu.Unlock()
	return e.clockRecord()
}

// Now returns the simulated time.
func (e *Engine) Now() simtime.Time {
	e.lock()
	defer e.mu.Unlock()
	return e.m.now
}

// SetPace changes the pace.
func (e *Engine) SetPace(p Pace) { e.adjust(func(c *clock) { c.pace = p }) }

// Hold stops the clock, or lets it go on. What is due is still sent.
func (e *Engine) Hold(held bool) { e.adjust(func(c *clock) { c.held = held }) }

func (e *Engine) adjust(f func(*clock)) {
	wall := e.lock()
	defer e.mu.Unlock()
	c := &e.clock
	f(c)
	c.base, c.since, c.repaced = e.m.now, wall, wall
	c.rest()
	e.emit(e.clockRecord())
	e.notify()
}

// Skip ends the present wait now, in real time as well.
func (e *Engine) Skip() {
	e.lock()
	defer e.mu.Unlock()
	for _, h := range e.hooks {
		h.stopWaiting()
	}
	to := e.clock.limit
	if next, ok := e.m.nextDeadline(); ok {
		to = min(to, next.at)
	}
	if to != simtime.Never && e.busy == 0 {
		e.jump(to)
		e.dispatchDue()
	}
}

func (e *Engine) dispatchDue() {
	for h := e.m.popDue(); h != nil; h = e.m.popDue() {
		e.dispatch(h)
	}
}

// Settle returns once nothing is in flight or due. It skips no wait.
func (e *Engine) Settle(ctx context.Context) error { return e.drive(ctx, course{}) }

// Drain runs the clock at its pace until nothing more is due at any time.
func (e *Engine) Drain(ctx context.Context) error { return e.drive(ctx, course{until: simtime.Never}) }

// Run is Drain for a long-lived sender: it returns only when ctx or the engine ends.
func (e *Engine) Run(ctx context.Context) error {
	return e.drive(ctx, course{until: simtime.Never, forever: true})
}

// Wait runs the clock at its pace for d, and returns once all that fell due has settled.
func (e *Engine) Wait(ctx context.Context, d time.Duration) error {
	return e.drive(ctx, course{until: e.Now().Add(d)})
}

// Advance is Wait at once, whatever the pace, and even while the clock is held.
func (e *Engine) Advance(ctx context.Context, d time.Duration) error {
	e.advancing.Lock()
	defer e.advancing.Unlock()
	return e.drive(ctx, course{until: e.Now().Add(d), atOnce: true})
}

// course is how far, and how, a caller drives the clock.
type course struct {
	until           simtime.Time
	forever, atOnce bool
	began           time.Time
}

func (e *Engine) drive(ctx context.Context, c course) error {
	c.began = time.Now()
	for e.ctx.Err() == nil {
		wall := e.lock()
		sleep, done := e.steer(c, wall)
		if e.changed == nil {
			e.changed = make(chan struct{})
		}
		changed := e.changed
		e.mu.Unlock()
		if done {
			break
		}
		if sleep == 0 {
			continue
		}
		select {
		case <-changed:
		case <-time.After(sleep):
		case <-e.ctx.Done():
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return e.Err()
}

// steer moves the clock towards the next deadline on the course. It returns how
// long to sleep before looking again, unless something changes first.
func (e *Engine) steer(c course, wall time.Time) (sleep time.Duration, done bool) {
	const indefinitely = simtime.MaxDuration
	e.dispatchDue()
	now, clock := e.m.now, &e.clock
	stop, since := c.until, c.began
	if next, ok := e.m.nextDeadline(); ok && (next.at <= stop || stop <= now) {
		stop, since = next.at, next.since
	}
	idle := e.busy == 0
	switch {
	case idle && !c.forever && (now >= c.until || stop == simtime.Never):
		return 0, true
	case stop == simtime.Never || stop <= now:
		return indefinitely, false
	case idle && (c.atOnce || clock.pace == Instant && !clock.held):
		e.jump(stop)
		return 0, false
	case clock.held:
		return indefinitely, false
	case clock.pace == Real:
		return stop.Sub(now), false
	case !idle:
		return indefinitely, false
	}
	if clock.repaced.After(since) {
		since = clock.repaced
	}
	sleep = min(stop.Sub(now), since.Add(time.Duration(clock.pace)).Sub(wall))
	if sleep < time.Millisecond {
		e.jump(stop)
		return 0, false
	}
	if clock.limit != stop {
		e.move(float64(stop.Sub(now))/float64(sleep), stop)
	}
	return sleep, false
}
