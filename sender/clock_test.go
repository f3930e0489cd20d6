package sender_test

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender"
)

// inBubble runs f on a fake wall clock, with one delivery whose first attempt
// has failed. An outage fails the rest, so no socket is opened.
func inBubble(t *testing.T, pace sender.Pace, f func(r *rig, wall func() time.Duration)) {
	synctest.Test(t, func(t *testing.T) {
		r, began := newRigIn(t.Context(), t, sender.Config{Pace: pace}), time.Now()
		r.ok(r.Outage(r.add("127.0.0.1:1", sender.Webhook{ID: "wh"}).ID, simtime.MaxDuration))
		r.publish(1, nil)
		r.ok(r.Settle(r.ctx))
		f(r, func() time.Duration { return time.Since(began) })
	})
}

// run keeps the clock running until the test ends.
func (r *rig) run() {
	go func() { _ = r.Run(r.ctx) }()
	synctest.Wait()
}

func (r *rig) hasMade(attempts int) {
	r.t.Helper()
	synctest.Wait()
	equal(r.t, "attempts", len(r.attempts()), attempts)
}

func TestAPaceIsTheMostThatOneWaitTakes(t *testing.T) {
	for _, pace := range []sender.Pace{sender.Instant, sender.Pace(time.Second), sender.Pace(time.Hour), sender.Real} {
		inBubble(t, pace, func(r *rig, wall func() time.Duration) {
			r.ok(r.Drain(r.ctx))
			r.hasMade(9)
			var want, simulated time.Duration
			for _, a := range r.attempts() {
				equal(r.t, "time of an attempt", simtime.FromSeconds(a.ElapsedS), simulated)
				want += min(simtime.FromSeconds(a.WaitS), time.Duration(pace))
				simulated += simtime.FromSeconds(a.WaitS)
			}
			equal(r.t, "fake wall time at pace "+pace.String(), wall(), want)
		})
	}
}

func TestAPacedClockMovesEvenlyThroughAWait(t *testing.T) {
	inBubble(t, sender.Pace(2*time.Second), func(r *rig, _ func() time.Duration) {
		r.run()
		time.Sleep(time.Second)
		half := simtime.FromSeconds(r.attempts()[0].WaitS) / 2
		equal(r.t, "halfway", (r.Now().Sub(0)-half).Abs() < time.Millisecond, true)
	})
}

func TestHoldStopsTheClockAndSkipEndsOneWait(t *testing.T) {
	for _, pace := range []sender.Pace{sender.Instant, sender.Pace(time.Second), sender.Real} {
		inBubble(t, pace, func(r *rig, _ func() time.Duration) {
			r.Hold(true)
			r.run()
			time.Sleep(100 * time.Hour)
			r.hasMade(1)
			equal(r.t, "held at", r.Now(), 0)
			r.Skip()
			r.hasMade(2)
			r.Hold(false)
			time.Sleep(100 * time.Hour)
			r.hasMade(9)
		})
	}
}

func TestANewPaceAppliesToThePresentWait(t *testing.T) {
	inBubble(t, sender.Real, func(r *rig, _ func() time.Duration) {
		r.run()
		time.Sleep(10 * time.Second)
		r.SetPace(sender.Pace(time.Second))
		r.hasMade(1)
		time.Sleep(time.Second)
		r.hasMade(2)
		r.SetPace(sender.Instant)
		r.hasMade(9)
	})
}

func TestAdvanceVisitsEachDeadlineWhileRunIsRunning(t *testing.T) {
	for _, pace := range []sender.Pace{sender.Pace(time.Second), sender.Real} {
		inBubble(t, pace, func(r *rig, wall func() time.Duration) {
			r.run()
			var both sync.WaitGroup
			for range 2 {
				both.Go(func() { equal(r.t, "error", r.Advance(r.ctx, 30*time.Minute), nil) })
			}
			both.Wait()
			r.hasMade(4)
			equal(r.t, "simulated and fake wall time", []time.Duration{r.Now().Sub(0), wall()}, []time.Duration{time.Hour, 0})
			equal(r.t, "time of the second attempt", r.attempts()[1].ElapsedS, r.attempts()[0].WaitS)
		})
	}
}

func TestWaitStopsAtItsEndAndAPausedWebhookHasNoDeadline(t *testing.T) {
	inBubble(t, sender.Instant, func(r *rig, _ func() time.Duration) {
		r.ok(r.Wait(r.ctx, 10*time.Minute))
		r.hasMade(3)
		r.ok(r.Pause("wh"))
		r.ok(r.Drain(r.ctx))
		r.hasMade(3)
		equal(r.t, "time", r.Now().Sub(0), 10*time.Minute)
	})
}

func TestCloseEndsRun(t *testing.T) {
	inBubble(t, sender.Real, func(r *rig, _ func() time.Duration) {
		time.AfterFunc(time.Second, r.Close)
		equal(r.t, "ended by Close", errors.Is(r.Run(r.ctx), sender.ErrClosed), true)
	})
}
