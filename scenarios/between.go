package scenarios

import (
	"context"
	"errors"
	"slices"
	"time"
)

// provenPrompt is after how many steps a receiver is trusted to handle an event
// before it answers. Reading --handled at every step takes quadratic time.
const provenPrompt = 100

// lookBefore observes what must be seen before step s can change it. Otherwise
// it only lets the receiver finish, so that events are handled in their order.
func (t *trial) lookBefore(ctx context.Context, s *step) error {
	if len(t.looks) == 0 || s.action == "" || s.action == doCreate {
		return nil
	}
	// Earlier steps have seen to the looks before these.
	from := len(t.looks)
	for from > 0 && !t.looks[from-1].awaited {
		from--
	}
	if t.stalled != nil || slices.ContainsFunc(t.looks[from:], (*look).queued) {
		return t.observe(ctx, t)
	}
	var toHandle, toHold []*look
	earlier, recent := t.looks[:from], slices.Clone(t.looks[from:])
	for _, l := range recent {
		if l.awaited = true; l.state && slices.ContainsFunc(l.events, func(e *event) bool { return !e.ownCard }) {
			toHold = append(toHold, l)
			continue
		}
		if earlier = append(earlier, l); !l.state {
			toHandle = append(toHandle, l)
		}
	}
	held, err := t.awaitHeld(ctx, toHold)
	if t.looks = earlier; !held {
		t.looks = append(t.looks, toHold...)
	}
	observeNow := !held || s.of != "" || s.action == doRestart || s.action == doReconcile
	if err == nil && !observeNow {
		observeNow, err = t.awaitHandled(ctx, toHandle)
	}
	if err != nil && !errors.As(err, new(*unreadable)) {
		return err
	}
	if observeNow || err != nil {
		return t.observe(ctx, t)
	}
	return nil
}

// awaitHeld reports whether looks of --state are soon met, in a way that nothing
// else in the receiver's hands could undo. That needs no sentinel.
func (t *trial) awaitHeld(ctx context.Context, looks []*look) (held bool, err error) {
	if len(looks) == 0 {
		return true, nil
	}
	if t.stateBlind || slices.ContainsFunc(looks, (*look).contested) {
		return false, nil
	}
	began := time.Now()
	_, err = t.poll(ctx, false, true, func(v *view) (bool, int) {
		held = !slices.ContainsFunc(looks, func(l *look) bool { verdict, _, _ := l.test(v); return verdict != met })
		return held || time.Since(began) > doubt+3*t.lag, 0
	})
	if err != nil || !held {
		return false, err
	}
	t.stateWorks, t.lag = true, max(t.lag, time.Since(began))
	for _, l := range looks {
		t.hold(l.events)
	}
	return true, nil
}

// contested reports whether the receiver may still be at work on another event
// for one of the look's objects.
func (l *look) contested() bool {
	return slices.ContainsFunc(l.events, func(e *event) bool {
		return slices.ContainsFunc(l.trial.lives[e.Object.ID], func(other *event) bool { return other != e && other.stirred })
	})
}

// awaitHandled waits for the events of looks, and reports whether any is late.
func (t *trial) awaitHandled(ctx context.Context, looks []*look) (late bool, err error) {
	if len(looks) == 0 || t.prompt >= provenPrompt {
		return false, nil
	}
	awaits := func(l *look, v *view) bool { verdict, _, _ := l.test(v); return verdict == awaiting }
	t.prompt++
	v, err := t.poll(ctx, true, false, func(v *view) (bool, int) {
		if slices.ContainsFunc(looks, func(l *look) bool { return awaits(l, v) }) {
			t.prompt = 0
			return false, len(v.handled.ids)
		}
		return true, 0
	})
	if err != nil {
		return false, err
	}
	for _, l := range looks {
		l.late = awaits(l, v)
		late = late || l.late
	}
	return late, nil
}
