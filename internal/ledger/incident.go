package ledger

import (
	"iter"
	"slices"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Incident is something that happened behind the receiver: a fault, a change of
// a process, or a call.
type Incident struct {
	Record   record.Record
	ElapsedS float64
	Scenario string
	// Between is set if it came between two deliveries, and is about neither. It
	// is then on the timelines of both.
	Between bool

	// owner is set if it names an event whose first record came after it.
	owner *Delivery
}

// IsIncident reports whether a record has a place on a timeline, among the attempts.
func IsIncident(r record.Record) bool {
	switch r := r.(type) {
	case *record.Fault, *record.Call:
		return true
	case *record.Process:
		// What a process printed is shown with the result that it explains, and
		// Listening adds little to the Started before it.
		return r.Change != record.Wrote && r.Change != record.PrintedSecret && r.Change != record.Listening
	}
	return false
}

// Circumstances returns the time of an incident's record, and the events that it names.
func Circumstances(r record.Record) (elapsedS float64, eventIDs []string) {
	switch r := r.(type) {
	case *record.Fault:
		if r.EventID != "" {
			eventIDs = []string{r.EventID}
		}
		return r.ElapsedS, eventIDs
	case *record.Call:
		return r.ElapsedS, r.EventIDs
	case *record.Process:
		return r.ElapsedS, nil
	}
	return 0, nil
}

// placedIncident is an incident on one delivery's timeline.
type placedIncident struct {
	*Incident
	// after counts the delivery's requests that came before it.
	after int
}

// thread follows one scenario through a run in which scenarios take turns.
type thread struct {
	// latest is the delivery of its latest request or fault.
	latest *Delivery
	// struck is set from a fault aimed at that delivery until it is mended.
	struck bool
	// since holds the incidents that have come between that delivery and the next.
	since []*Incident
}

func (l *Ledger) thread(scenario string) *thread {
	if l.threads[scenario] == nil {
		l.threads[scenario] = &thread{}
	}
	return l.threads[scenario]
}

// turnTo makes a delivery the latest of its scenario.
func (l *Ledger) turnTo(d *Delivery) {
	t := l.thread(d.Webhook.Scenario)
	if t.latest != d {
		t.struck = false
		for _, incident := range t.since {
			if incident.owner == nil {
				d.place(incident)
			}
		}
	}
	t.latest, t.since = d, nil
}

// claimEarly gives a delivery the incidents that named its event while its request
// was in flight. An extra request has no record until it is answered.
func (l *Ledger) claimEarly(d *Delivery) {
	for _, incident := range l.early {
		_, eventIDs := Circumstances(incident.Record)
		if slices.Contains(eventIDs, d.EventID) {
			incident.owner, incident.Between = d, false
			d.place(incident)
		}
	}
	l.early = nil
}

func (l *Ledger) addIncident(r record.Record) *Incident {
	l.Incidents++
	elapsed, eventIDs := Circumstances(r)
	incident := &Incident{Record: r, ElapsedS: elapsed, Scenario: l.scenario}
	named := l.deliveriesOf(eventIDs)
	for _, d := range named {
		// A fault's record comes before that of the attempt which it strikes.
		if fault, ok := r.(*record.Fault); ok {
			if fault.Change == record.Fired {
				l.turnTo(d)
			}
			l.thread(d.Webhook.Scenario).struck = fault.Change == record.Fired
		}
		incident.Scenario = d.Webhook.Scenario
		d.place(incident)
	}
	if len(named) > 0 {
		return incident
	}
	if len(eventIDs) > 0 && len(l.early) < maxPerDelivery {
		l.early = append(l.early, incident)
	}
	t := l.thread(l.scenario)
	if t.latest != nil {
		t.latest.place(incident)
	}
	incident.Between = t.latest == nil || t.latest.State != record.Pending && !t.struck
	if incident.Between && len(t.since) < maxPerDelivery {
		t.since = append(t.since, incident)
	}
	return incident
}

// deliveriesOf returns a delivery for each event that has one: that which is
// being tried, or else its latest.
func (l *Ledger) deliveriesOf(eventIDs []string) []*Delivery {
	if l.byEvent == nil && len(eventIDs) > 0 {
		l.byEvent = map[string]*Delivery{}
		for _, d := range l.Deliveries {
			l.byEvent[d.EventID] = d
		}
	}
	var found []*Delivery
	for _, id := range eventIDs {
		d := l.byEvent[id]
		if d == nil {
			continue
		}
		if queue := d.Webhook.Queue; len(queue) > 0 && queue[0].EventID == id {
			d = queue[0]
		}
		found = append(found, d)
	}
	return found
}

func (d *Delivery) place(incident *Incident) {
	if len(d.incidents) < maxPerDelivery {
		d.incidents = append(d.incidents, placedIncident{incident, len(d.Attempts)})
	}
}

func (d *Delivery) dropFirstAttempt() {
	d.Attempts = slices.Delete(d.Attempts, 0, 1)
	for i := range d.incidents {
		d.incidents[i].after--
	}
}

// Timeline yields the delivery's requests and incidents in the order of their
// records. One of each pair is nil.
func (d *Delivery) Timeline() iter.Seq2[*Attempt, *Incident] {
	return func(yield func(*Attempt, *Incident) bool) {
		incidents := slices.DeleteFunc(slices.Clone(d.incidents), func(p placedIncident) bool { return p.owner != nil && p.owner != d })
		for i := 0; i <= len(d.Attempts); i++ {
			for len(incidents) > 0 && incidents[0].after <= i {
				if !yield(nil, incidents[0].Incident) {
					return
				}
				incidents = incidents[1:]
			}
			if i < len(d.Attempts) && !yield(d.Attempts[i], nil) {
				return
			}
		}
	}
}
