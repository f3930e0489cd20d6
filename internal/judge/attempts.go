package judge

import (
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func (j *Judge) addAttempt(a *record.Attempt) {
	e := j.events[a.EventID]
	if e == nil {
		return
	}
	genuine := isGenuine(a)
	j.noteAnswer(a, genuine)
	e.counterfeited = e.counterfeited || a.Counterfeit
	if genuine {
		j.arrive(e, a)
	} else if a.Refused() || a.Error == record.ErrClosed {
		e.refusal = a
	}
	t := e.trial
	if t == nil {
		return
	}
	j.current, t.lastSent = t, j.now
	switch {
	case a.Extra() && a.WaitS > 0: // it was made again after its Retry-After
	case a.Injected == record.ByStep:
		j.addRequest(t, a)
	case a.Extra():
		t.inHand.injected = append(t.inHand.injected, a)
	default:
		j.addDeliveryAttempt(a)
	}
}

// isGenuine reports whether a request reached the receiver as one that it may act on.
func isGenuine(a *record.Attempt) bool {
	switch a.Injected {
	case record.ByStep:
		return !a.Counterfeit
	case "", record.ByControl, sender.Duplicate, sender.Reorder, sender.LostAnswer:
		return true
	}
	return false
}

// arrive notes that a genuine request for e reached the receiver.
func (j *Judge) arrive(e *event, a *record.Attempt) {
	j.reach(e)
	switch {
	case e.accepted > 0:
		e.resent, e.between = true, len(j.taken)-e.place
	case a.Accepted() || a.Injected == sender.LostAnswer:
		e.answer = a
		j.accept(e)
	default:
		e.failures++
	}
}

func (j *Judge) reach(e *event) {
	e.card.stirred[e] = true
	if e.arrived > 0 {
		return
	}
	e.arrived, e.inAftermath = j.now, j.faults.trial != nil
	// An attempt is recorded when it ends, so it may have met its fault already.
	e.disturbed = e.disturbed || j.faults.broken > 0
	if !e.disturbed {
		j.faults.inHand = append(j.faults.inHand, e)
	}
}

func (j *Judge) accept(e *event) {
	e.accepted = j.now
	j.taken = append(j.taken, e)
	e.place = len(j.taken)
}

// addRequest keeps a step's request. If it was made again because a limiter or a
// proxy had answered in the receiver's place, the earlier answers are dropped.
func (j *Judge) addRequest(t *trial, a *record.Attempt) {
	requests := t.inHand.requests
	for j.health.askedSince && len(requests) > 0 {
		last := requests[len(requests)-1]
		if last.DeliveryID != a.DeliveryID {
			break
		}
		if !sender.Throttled(a) {
			j.noteLimiter(last)
		}
		requests = requests[:len(requests)-1]
	}
	j.health.askedSince = false
	requests = append(requests, a)
	t.inHand.requests = requests
}

func (j *Judge) addDeliveryAttempt(a *record.Attempt) {
	d := j.deliveries[a.DeliveryID]
	if d == nil {
		return
	}
	d.attempts = append(d.attempts, a)
	if a.Outcome == record.Succeeded || a.Outcome == record.Exhausted {
		d.setState(a.Outcome)
	}
	if w := j.webhooks[a.WebhookID]; w != nil {
		w.failures = a.Failures
	}
	if !a.Simulated() && j.faults.last < d.event.trial.began {
		j.noteLimiter(a)
	}
}
