package tui

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/simtime"
)

// run is the state of one run, from its run record on.
type run struct {
	record.Run
	clock clock
	// stamp is the latest simulated time that a record has named.
	stamp float64

	hooks      []*hook
	hookByID   map[string]*hook
	deliveries []*delivery
	// newest is the delivery of the latest request.
	newest *delivery
	// changed spans the rows that a filter has to look at again.
	changed span
	// rows counts the deliveries ever held; thinAt is how many may be held now.
	rows, thinAt int
	states       map[string]int
	wrong        int
	// The widest of each, which size the columns.
	topSequence   int64
	typeWidth     int
	hasInjections bool

	caption  string
	verdicts []*verdict
	byName   map[string]*verdict
	results  record.Results

	ended   bool
	summary *record.Summary
}

// verdict is a probe or a scenario. It has no Result while it runs.
type verdict struct {
	id string
	*record.Result
}

// span is a range of rows, from included and to left out.
type span struct{ from, to int }

var (
	noRows  = span{math.MaxInt, 0}
	allRows = span{0, math.MaxInt}
)

func newRun(rec *record.Run, wall time.Time) *run {
	return &run{
		Run: *rec, clock: newClock(rec.Pace, wall), changed: noRows, thinAt: maxDeliveries,
		hookByID: map[string]*hook{}, states: map[string]int{}, byName: map[string]*verdict{},
	}
}

func (r *run) add(rec record.Record, wall time.Time) {
	switch rec := rec.(type) {
	case *record.Webhook:
		r.reach(rec.ElapsedS, wall)
		r.webhook(rec)
	case *record.Delivery:
		r.reach(rec.ElapsedS, wall)
		d := r.delivery(rec)
		d.redelivery = rec.RedeliveryOf != 0
		if rec.State == record.Pending {
			d.made, d.due = rec.Attempts, rec.DueS
		}
		r.setState(d, rec.State)
		if r.newest == nil {
			r.newest = d
		}
	case *record.Clock:
		r.clock, r.stamp = clock{*rec, wall}, rec.ElapsedS
	case *record.Wait:
		r.hook(rec.WebhookID).realUntil = wall.Add(simtime.FromSeconds(rec.RealS))
	case *record.Step:
		r.caption = cmp.Or(rec.Caption, r.caption)
		r.verdict(rec.Scenario)
	case *record.Result:
		v := r.verdict(rec.ID)
		v.Result = rec
		delete(r.byName, rec.ID) // two files may give their scenarios one name
		r.results.Add(rec.Status)
	case *record.Summary:
		r.summary, r.ended = rec, true
		r.clock.ElapsedS, r.clock.Rate = rec.ElapsedS, 0
	}
}

func (r *run) reach(elapsed float64, wall time.Time) {
	r.stamp = max(r.stamp, elapsed)
	r.clock.reach(elapsed, wall)
}

func (r *run) backdate(written time.Time) {
	if r.clock.Rate > 0 {
		r.clock.ElapsedS, r.clock.since = r.stamp, written
	}
}

func (r *run) verdict(id string) *verdict {
	v := r.byName[id]
	if v == nil {
		v = &verdict{id: id}
		r.verdicts, r.byName[id] = append(r.verdicts, v), v
	}
	return v
}

func (r *run) hook(id string) *hook {
	h := r.hookByID[id]
	if h == nil {
		h = &hook{Webhook: record.Webhook{WebhookID: id, State: record.Active}, byID: map[int64]*delivery{}}
		r.hooks, r.hookByID[id] = append(r.hooks, h), h
	}
	return h
}

func (r *run) webhook(rec *record.Webhook) {
	h := r.hook(rec.WebhookID)
	h.Webhook = *rec
	if rec.State != record.Active || rec.Reason == record.ReasonResumed {
		h.realUntil = time.Time{}
	}
	if rec.Reason == record.ReasonResumed && len(h.queue) > 0 {
		h.queue[0].due = rec.ElapsedS
	}
	if rec.State == record.Deleted {
		r.hooks = slices.DeleteFunc(r.hooks, func(other *hook) bool { return other == h })
	}
}

// stopped counts the webhooks that are paused or disabled.
func (r *run) stopped() (n int) {
	for _, h := range r.hooks {
		if h.State != record.Active {
			n++
		}
	}
	return n
}

func (r *run) find(webhookID string, deliveryID int64) *delivery {
	if h := r.hookByID[webhookID]; h != nil {
		return h.byID[deliveryID]
	}
	return nil
}

// delivery returns the row that a record is about, and marks it as changed.
func (r *run) delivery(rec *record.Delivery) *delivery {
	h := r.hook(rec.WebhookID)
	d := h.byID[rec.DeliveryID]
	if d == nil {
		d = &delivery{hook: h, id: rec.DeliveryID, eventID: rec.EventID, eventType: rec.EventType, sequence: rec.Sequence, row: r.rows}
		r.rows++
		r.deliveries, h.byID[d.id] = append(r.deliveries, d), d
		r.topSequence, r.typeWidth = max(r.topSequence, d.sequence), max(r.typeWidth, len(d.eventType))
	}
	r.changed = span{min(r.changed.from, d.row), max(r.changed.to, d.row+1)}
	return d
}

func (r *run) setState(d *delivery, state string) {
	h := d.hook
	switch d.state {
	case state:
		return
	case "":
		h.seen++
	case record.Pending:
		h.front(d)
		h.queue[0], h.queue = nil, h.queue[1:]
		fallthrough
	default:
		r.states[d.state]--
	}
	if d.state = state; state == record.Pending {
		h.queue = append(h.queue, d)
	}
	r.states[state]++
}

func (r *run) attempt(a *record.Attempt, t *try, wall time.Time) {
	r.reach(a.ElapsedS, wall)
	d := r.delivery(&record.Delivery{WebhookID: a.WebhookID, DeliveryID: a.DeliveryID, EventID: a.EventID, EventType: a.EventType, Sequence: a.Sequence})
	h := d.hook
	if len(d.tries) == maxTries {
		d.tries = slices.Delete(d.tries, 0, 1)
	}
	d.tries, r.newest, h.realUntil = append(d.tries, t), d, time.Time{}
	r.hasInjections = r.hasInjections || a.Injected != ""
	if a.Extra() {
		if a.Outcome == record.Wrong {
			r.wrong++
		}
		return
	}
	d.made = a.Attempt
	// A snapshot's attempts are older than its webhook records.
	if a.ElapsedS >= h.ElapsedS {
		h.Failures = a.Failures
	}
	switch {
	case a.Outcome == record.Succeeded || a.Outcome == record.Exhausted:
		r.setState(d, a.Outcome)
	case d.state == "" || d.state == record.Pending:
		r.setState(d, record.Pending)
		h.front(d)
		d.due = a.ElapsedS + a.DurationMS/1000*min(r.clock.Rate, 1) + a.WaitS
	}
}

// counts returns the deliveries by state. A send names its deliveries only as
// they near the head of the queue, so the rest are taken from its plan.
func (r *run) counts() record.Summary {
	c := record.Summary{
		Succeeded: r.states[record.Succeeded], Exhausted: r.states[record.Exhausted],
		Pending: r.states[record.Pending], Cancelled: r.states[record.Cancelled],
	}
	if r.Command == "send" {
		for _, h := range r.hooks {
			h.unseen = max(r.Deliveries/len(r.hooks)-h.seen, 0)
			if h.State == record.Disabled {
				r.states[record.Cancelled] += h.unseen
				c.Cancelled += h.unseen
				h.seen, h.unseen = h.seen+h.unseen, 0
			}
			c.Pending += h.unseen
		}
	}
	if r.summary != nil {
		return *r.summary
	}
	return c
}

// thin drops a quarter of the rows: the oldest that are over, and those without
// a failure first. It returns how many went.
func (r *run) thin() int {
	const quota = maxDeliveries / 4
	left := quota
	for _, failuresToo := range []bool{false, true} {
		recent := r.rows - quota
		r.deliveries = slices.DeleteFunc(r.deliveries, func(d *delivery) bool {
			if left == 0 || d.row >= recent || d.state == record.Pending || !failuresToo && d.lastFailure() >= 0 {
				return false
			}
			left--
			delete(d.hook.byID, d.id)
			return true
		})
	}
	// A queue is never dropped, and must not be searched again at every record.
	r.thinAt, r.changed = max(maxDeliveries, len(r.deliveries)+quota), allRows
	return quota - left
}
