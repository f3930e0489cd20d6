// Package ledger folds a run's records into its webhooks and deliveries.
//
// The UI and the HTML report each keep a Ledger. A server stores its deliveries
// and expires them, so it keeps its own index, with a History for each.
package ledger

import (
	"cmp"
	"slices"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// maxPerDelivery bounds the requests, and the incidents, that one delivery keeps.
const maxPerDelivery = 1000

// Ledger is what the records of one run have said so far.
type Ledger struct {
	// Webhooks leaves out the deleted ones.
	Webhooks []*Webhook
	// Deliveries are in the order in which records first named them.
	Deliveries []*Delivery
	// Rows counts the deliveries ever held, and Wrong the wrong answers to extra requests.
	Rows, Wrong int
	// Incidents counts the faults, changes of processes and calls.
	Incidents int

	webhooks map[string]*Webhook
	states   map[string]int
	// planned is the number of deliveries that a send will make.
	planned int
	// rate is the clock's, in simulated seconds a real second.
	rate float64

	// scenario is that of the latest record that named one.
	scenario string
	threads  map[string]*thread
	// early holds the incidents since the last request that name an event with no delivery.
	early []*Incident
	// byEvent holds each event's latest delivery. It is nil until an incident
	// names an event, which spares a load test the cost.
	byEvent map[string]*Delivery
}

// New returns an empty Ledger.
func New() *Ledger {
	return &Ledger{webhooks: map[string]*Webhook{}, states: map[string]int{}, threads: map[string]*thread{}}
}

// Entry is what a record became. Parts that do not apply are nil.
type Entry struct {
	Delivery *Delivery
	Attempt  *Attempt
	Incident *Incident
}

// Add folds in the next record.
func (l *Ledger) Add(r record.Record) Entry {
	l.scenario = cmp.Or(ScenarioOf(r), l.scenario)
	switch r := r.(type) {
	case *record.Run:
		if r.Command == "send" {
			l.planned = r.Deliveries
		}
		if r.Pace == sender.Real.String() {
			l.rate = 1
		}
	case *record.Clock:
		l.rate = r.Rate
	case *record.Webhook:
		l.addWebhook(r)
	case *record.Delivery:
		return Entry{Delivery: l.addDelivery(r)}
	case *record.Attempt:
		return l.addAttempt(r)
	}
	if IsIncident(r) {
		return Entry{Incident: l.addIncident(r)}
	}
	return Entry{}
}

// ScenarioOf returns the scenario that a record names, or "".
func ScenarioOf(r record.Record) string {
	switch r := r.(type) {
	case *record.Attempt:
		return r.Scenario
	case *record.Webhook:
		return r.Scenario
	case *record.Step:
		return r.Scenario
	case *record.Progress:
		return r.Scenario
	case *record.Fault:
		return r.Scenario
	}
	return ""
}

// Find returns a delivery, or nil.
func (l *Ledger) Find(webhookID string, deliveryID int64) *Delivery {
	if w := l.webhooks[webhookID]; w != nil {
		return w.byID[deliveryID]
	}
	return nil
}

// Webhook returns the webhook with an id. One that no record has told of is
// added as active, since a journal may begin in the middle of a run.
func (l *Ledger) Webhook(id string) *Webhook {
	w := l.webhooks[id]
	if w == nil {
		w = &Webhook{Webhook: record.Webhook{WebhookID: id, State: record.Active}, byID: map[int64]*Delivery{}}
		l.webhooks[id] = w
		l.Webhooks = append(l.Webhooks, w)
	}
	return w
}

func (l *Ledger) addWebhook(r *record.Webhook) {
	w := l.Webhook(r.WebhookID)
	w.Webhook = *r
	if r.Reason == record.ReasonResumed && len(w.Queue) > 0 {
		w.Queue[0].DueS = r.ElapsedS
	}
	if r.State == record.Deleted {
		l.Webhooks = slices.DeleteFunc(l.Webhooks, func(other *Webhook) bool { return other == w })
	}
}

// delivery returns the delivery that a record is about, and adds it if it is new.
func (l *Ledger) delivery(r *record.Delivery) *Delivery {
	w := l.Webhook(r.WebhookID)
	d := w.byID[r.DeliveryID]
	// Extra requests about different events may carry the same delivery id.
	if d != nil && (d.State != "" || d.EventID == r.EventID) {
		return d
	}
	d = &Delivery{Webhook: w, ID: r.DeliveryID, EventID: r.EventID, EventType: r.EventType, Sequence: r.Sequence, Row: l.Rows}
	l.Rows++
	l.Deliveries = append(l.Deliveries, d)
	w.byID[d.ID] = d
	if l.byEvent != nil {
		l.byEvent[d.EventID] = d
	}
	return d
}

func (l *Ledger) addDelivery(r *record.Delivery) *Delivery {
	d := l.delivery(r)
	d.Redelivery = r.RedeliveryOf != 0
	if r.State == record.Pending {
		d.Made, d.DueS = r.Attempts, r.DueS
	}
	before := d.State
	d.State = r.State
	l.stateChanged(d, before)
	return d
}

func (l *Ledger) addAttempt(a *record.Attempt) Entry {
	d := l.delivery(&record.Delivery{WebhookID: a.WebhookID, DeliveryID: a.DeliveryID, EventID: a.EventID, EventType: a.EventType, Sequence: a.Sequence})
	w := d.Webhook
	w.Scenario = cmp.Or(w.Scenario, a.Scenario)
	l.claimEarly(d)
	l.turnTo(d)
	if len(d.Attempts) == maxPerDelivery {
		d.dropFirstAttempt()
	}
	before := d.State
	entry := Entry{Delivery: d, Attempt: d.Add(a)}
	l.stateChanged(d, before)
	if a.Outcome == record.Wrong {
		l.Wrong++
	}
	if a.Extra() {
		return entry
	}
	d.Made = a.Attempt
	// A snapshot's attempts are older than its webhook records.
	if a.ElapsedS >= w.ElapsedS {
		w.Failures = a.Failures
	}
	if d.State == record.Pending {
		w.moveToFront(d)
		d.DueS = a.ElapsedS + a.DurationMS/1000*min(l.rate, 1) + a.WaitS
	}
	return entry
}

// stateChanged brings the queue and the counts in line with a delivery's state.
func (l *Ledger) stateChanged(d *Delivery, before string) {
	if d.State == before {
		return
	}
	w := d.Webhook
	l.states[d.State]++
	if before == "" {
		w.seen++
	} else {
		l.states[before]--
	}
	if before == record.Pending {
		w.moveToFront(d)
		w.Queue[0] = nil
		w.Queue = w.Queue[1:]
	}
	if d.State == record.Pending {
		w.Queue = append(w.Queue, d)
	}
}

// Counts returns the deliveries by state. A send names its deliveries only as
// they near the head of the queue, so the rest are taken from its plan.
func (l *Ledger) Counts() record.Summary {
	unseen := 0
	for _, w := range l.Webhooks {
		w.unseen = max(l.planned/len(l.Webhooks)-w.seen, 0)
		if w.State == record.Disabled {
			l.states[record.Cancelled] += w.unseen
			w.seen += w.unseen
			w.unseen = 0
		}
		unseen += w.unseen
	}
	return record.Summary{
		Succeeded: l.states[record.Succeeded], Exhausted: l.states[record.Exhausted],
		Pending: l.states[record.Pending] + unseen, Cancelled: l.states[record.Cancelled],
	}
}

// Drop forgets up to n deliveries that are over, and returns how many went. The
// oldest go first, those with a failure last, and the latest n never. Counts
// stay as they are.
func (l *Ledger) Drop(n int) int {
	left, emptied := n, map[*Webhook]bool{}
	for _, failuresToo := range []bool{false, true} {
		l.Deliveries = slices.DeleteFunc(l.Deliveries, func(d *Delivery) bool {
			if left == 0 || d.Row >= l.Rows-n || d.State == record.Pending || !failuresToo && d.LastFailure() >= 0 {
				return false
			}
			left--
			delete(d.Webhook.byID, d.ID)
			emptied[d.Webhook] = len(d.Webhook.byID) == 0
			return true
		})
	}
	// Each scenario and each control has webhooks of its own, which no record ends.
	l.Webhooks = slices.DeleteFunc(l.Webhooks, func(w *Webhook) bool {
		over := emptied[w] && w.Scenario != ""
		if over {
			delete(l.webhooks, w.WebhookID)
		}
		return over
	})
	l.byEvent = nil
	return n - left
}
