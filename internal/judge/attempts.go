package judge

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/health"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func (j *Judge) addAttempt(a *record.Attempt) {
	e := j.events[a.EventID]
	if e == nil {
		return
	}
	e.counterfeited = e.counterfeited || a.Counterfeit
	if health.Genuine(a) {
		j.arrive(e, a)
	} else if a.Refused() || a.Error == record.ErrClosed {
		e.refusal = a
	}
	t := e.trial
	if t == nil {
		return
	}
	j.current, t.lastSent = t, j.Receiver.Now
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

// arrive notes that a genuine request for e reached the receiver.
func (j *Judge) arrive(e *event, a *record.Attempt) {
	j.reach(e)
	switch {
	case e.accepted > 0:
		e.resent, e.between = true, len(j.taken)-e.place
		if j.Receiver.Disturbed > e.lastArrived {
			e.doneBeforeResend = max(j.timesBefore(e, a), 1)
		}
	case a.Accepted() || a.Injected == sender.LostAnswer:
		e.answer = a
		j.accept(e)
	default:
		e.failures++
	}
	e.lastArrived = j.Receiver.Now
}

// timesBefore returns how often an event had been handled when an attempt began. The
// attempt is recorded as it ends, which may be after the calls that it has caused.
func (j *Judge) timesBefore(e *event, a *record.Attempt) int {
	before := *e
	before.work.calls = slices.DeleteFunc(slices.Clone(e.work.calls), func(c *record.Call) bool { return c.AtMS > a.AtMS-a.DurationMS })
	return j.mostTimes(&before)
}

func (j *Judge) reach(e *event) {
	e.card.touched[e] = true
	if e.arrived > 0 {
		return
	}
	e.arrived = j.Receiver.Now
	e.cameInTurn = e.rank > 0 && j.mostTimes(e.card.events[e.rank-1]) > 0
	if j.Receiver.Faulted {
		e.after = j.faults.latest
	}
	// An attempt is recorded when it ends, so it may have met its fault already.
	e.disturbed = e.disturbed || j.Receiver.Broken > 0
	if !e.disturbed {
		j.faults.inHand = append(j.faults.inHand, e)
	}
}

func (j *Judge) accept(e *event) {
	e.accepted = j.Receiver.Now
	j.taken = append(j.taken, e)
	e.place = len(j.taken)
	j.noteExample(e)
	j.sources.noteTypical(e)
	j.noteControlEvent(e)
}

// addRequest keeps a step's request.
func (j *Judge) addRequest(t *trial, a *record.Attempt) {
	if earlier := t.inHand.throttled; earlier != nil && !sender.Throttled(a) {
		j.noteLimiter(earlier)
	}
	t.inHand.throttled = nil
	t.inHand.requests = append(t.inHand.requests, a)
}

// setAsideLastRequest leaves the copies of a request that is sent again out of the step's answers.
func (s *sent) setAsideLastRequest() {
	s.throttled = s.requests[len(s.requests)-1]
	for len(s.requests) > 0 && s.requests[len(s.requests)-1].DeliveryID == s.throttled.DeliveryID {
		s.requests = s.requests[:len(s.requests)-1]
	}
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
	if !a.Simulated() && j.Receiver.Disturbed < d.event.trial.began {
		j.noteLimiter(a)
	}
}
