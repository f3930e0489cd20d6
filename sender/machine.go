package sender

import (
	"container/heap"
	"net/http"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// machine holds Sursa's rules of delivery. Time and answers go in, jobs and
// records come out: it does no I/O, starts no goroutine and reads no clock.
type machine struct {
	seed         uint64
	unsentBytes  int // what is left of Config.UnsentBytes
	maxAttempts  int
	realWait     time.Duration
	now          simtime.Time
	lastDelivery int64
	retries      deadlines
	counts       record.Summary
	emit         func(record.Record)
}

// job is the next thing to do for a webhook: wait until a wall time, send an
// injection's extra request, or make an attempt.
type job struct {
	until     time.Time
	injection string
	delivery  *Delivery
	envelope
	// answer, if set, stands for the receiver, for the reason in injection.
	answer *wire.Answer
}

// envelope is what the webhook adds to a request.
type envelope struct {
	target    wire.Target
	secrets   []*signature.Secret
	timestamp int64
}

// next returns the job that is due for h, if there is one.
func (m *machine) next(h *hook, wall time.Time) (job, bool) {
	if h.dueAt() > m.now {
		return job{}, false
	}
	if d := h.duplicate; d != nil {
		h.duplicate = nil
		return job{injection: Duplicate, delivery: d}, true
	}
	j := job{delivery: h.queue[0]}
	switch {
	case wall.Before(h.notBefore):
		j.until = h.notBefore
		return j, true
	case m.now < h.downUntil:
		j.injection, j.answer = Outage, &wire.Answer{Error: record.ErrRefused, Detail: "simulated outage"}
	case len(h.script) > 0 && h.script[0].Status/100 != 2:
		j.injection, j.answer = Scripted, h.script[0].wire()
		h.script = h.script[1:]
	default:
		if j.injection = j.delivery.take(Stale, Future, Forged); j.injection != "" {
			return j, true
		}
		h.script = h.script[min(len(h.script), 1):]
	}
	j.envelope = envelope{h.Target, h.Secrets(m.now), h.stamps.next(j.delivery.Event.ID, wall)}
	return j, true
}

// finish applies the answer in a to the attempt that j made, completes a and
// emits it.
func (m *machine) finish(h *hook, j job, a *record.Attempt, wall time.Time) {
	d := j.delivery
	d.Attempts++
	m.counts.Attempts++
	last := d.Attempts >= m.maxAttempts || d.Event.Test
	if a.Injected = j.injection; a.Injected == "" && d.reordered {
		a.Injected = Reorder
	}
	if a.Accepted() && !last && d.take(LostAnswer) != "" {
		a.Status, a.Error, a.Detail, a.Injected = 0, record.ErrTimeout, "the answer was lost on its way back", LostAnswer
	}
	switch {
	case d.Event.Test:
	case a.Accepted():
		h.Failures = 0
	default:
		h.Failures++
	}
	a.Failures = h.Failures
	switch {
	case a.Accepted():
		a.Outcome = record.Succeeded
		if d.take(Duplicate) != "" {
			h.duplicate = d
		}
	case a.Status == http.StatusGone && !d.Event.Test:
		a.Outcome = record.Disabled
	case last:
		a.Outcome = record.Exhausted
	default:
		a.Outcome = record.Retry
		m.retry(h, j, a, wall)
	}
	m.emit(a)
	if h.State == record.Deleted || len(h.queue) == 0 || h.queue[0] != d {
		return // cancelled while in flight
	}
	if a.Outcome == record.Succeeded || a.Outcome == record.Exhausted {
		m.dequeue(h, a.Outcome)
	}
	switch {
	case a.Outcome == record.Disabled:
		m.setState(h, record.Disabled, record.ReasonGone)
	case h.Failures >= record.PauseAfter && h.State == record.Active:
		m.setState(h, record.Paused, record.ReasonFailures)
	}
}

func (m *machine) retry(h *hook, j job, a *record.Attempt, wall time.Time) {
	d := j.delivery
	nominal := ScheduledWait(d.Attempts)
	varied := jittered(nominal, chance(m.seed, h.key(), d.Position, d.Attempts))
	asked, _ := RetryAfter(a.Response, wall)
	wait := max(varied, asked)
	a.WaitS, a.NominalS, a.JitteredS, a.RetryAfterS = simtime.Seconds(wait), simtime.Seconds(nominal), simtime.Seconds(varied), simtime.Seconds(asked)
	d.Due = m.now.Add(wait)
	if j.answer == nil {
		h.notBefore = wall.Add(d.patience.grant(asked, m.realWait))
	}
	m.await(h, wall)
}

// await notes the deadline of h, if that lies ahead.
func (m *machine) await(h *hook, wall time.Time) {
	if at := h.dueAt(); at > m.now && at != simtime.Never {
		heap.Push(&m.retries, deadline{at, h, wall})
	}
}

// nextDeadline returns the earliest retry.
func (m *machine) nextDeadline() (deadline, bool) {
	for len(m.retries) > 0 {
		if first := m.retries[0]; first.hook.dueAt() == first.at {
			return first, true
		}
		heap.Pop(&m.retries)
	}
	return deadline{}, false
}

// popDue returns a webhook whose retry has fallen due, or nil.
func (m *machine) popDue() *hook {
	first, ok := m.nextDeadline()
	if !ok || first.at > m.now {
		return nil
	}
	heap.Pop(&m.retries)
	return first.hook
}

func (m *machine) setState(h *hook, state, reason string) {
	h.State = state
	m.emit(m.describe(h, reason))
	if state == record.Disabled || state == record.Deleted {
		m.cancel(h)
	}
}

func (m *machine) resume(h *hook) {
	h.Failures, h.notBefore = 0, time.Time{}
	if len(h.queue) > 0 {
		h.queue[0].Due = m.now
	}
	m.setState(h, record.Active, record.ReasonResumed)
}

func (m *machine) describe(h *hook, reason string) *record.Webhook {
	r := h.Record(reason, m.now)
	if m.now < h.downUntil {
		r.OutageUntilS = h.downUntil.Seconds()
	}
	return r
}
