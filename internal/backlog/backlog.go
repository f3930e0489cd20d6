// Package backlog measures, from records alone, how fast a receiver gets through
// many events that are sent at once.
package backlog

import (
	"maps"
	"math"
	"slices"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Least is the fewest events of one step that are a backlog.
const Least = 20

// Meter folds the records of scenarios that are played one after another, and keeps
// the figures of the largest backlog. Its zero value is ready for use.
type Meter struct {
	// events and steps hold those of the scenario in hand, by id and by step.
	events  map[string]*event
	steps   map[int][]*event
	largest *record.Backlog
}

// event holds real times in milliseconds. Zero is never.
type event struct {
	sent, accepted, shown float64
}

// Add takes the next record.
func (m *Meter) Add(r record.Record) {
	switch r := r.(type) {
	case *record.Progress:
		if r.Stage == record.Began {
			m.largest = m.Largest()
			m.events, m.steps = map[string]*event{}, map[int][]*event{}
		}
	case *record.Event:
		if r.Trial != 0 {
			m.events[r.EventID] = &event{}
			m.steps[r.Step] = append(m.steps[r.Step], m.events[r.EventID])
		}
	case *record.Attempt:
		m.attempt(r)
	case *record.Reading:
		for id, showing := range r.Shows {
			if showing.IDs+showing.Marks > 0 {
				m.show(id, r.AtMS)
			}
		}
	case *record.Call:
		for _, id := range r.EventIDs {
			if r.Status/100 == 2 {
				m.show(id, r.AtMS)
			}
		}
	}
}

func (m *Meter) attempt(a *record.Attempt) {
	e := m.events[a.EventID]
	if e == nil || a.Counterfeit || a.Simulated() {
		return
	}
	if e.sent == 0 {
		e.sent = a.AtMS - a.DurationMS
	}
	if e.accepted == 0 && a.Accepted() {
		e.accepted = a.AtMS
	}
}

func (m *Meter) show(id string, at float64) {
	if e := m.events[id]; e != nil && e.shown == 0 {
		e.shown = at
	}
}

// Largest returns the figures of the largest backlog so far, or nil if there was none.
func (m *Meter) Largest() *record.Backlog {
	largest := m.largest
	for _, step := range slices.Sorted(maps.Keys(m.steps)) {
		b := measure(m.steps[step])
		if b != nil && (largest == nil || b.Events > largest.Events) {
			largest = b
		}
	}
	return largest
}

func measure(events []*event) *record.Backlog {
	b := &record.Backlog{}
	began := math.Inf(1)
	var lastAccepted, lastShown float64
	var delays []float64
	for _, e := range events {
		if e.accepted == 0 {
			continue
		}
		b.Events++
		began = min(began, e.sent)
		lastAccepted = max(lastAccepted, e.accepted)
		if e.shown > 0 {
			lastShown = max(lastShown, e.shown, e.accepted)
			// Work that is done before the answer has no delay.
			delays = append(delays, max(e.shown-e.accepted, 0))
		}
	}
	if b.Events < Least {
		return nil
	}
	b.AcceptedPerS = perSecond(b.Events, lastAccepted-began)
	if len(delays) > 0 {
		b.Handled = len(delays)
		b.DrainedPerS = perSecond(b.Handled, lastShown-began)
		b.DelayMS = percentiles(delays)
	}
	return b
}

func perSecond(n int, ms float64) float64 { return rounded(float64(n) * 1000 / ms) }

func percentiles(values []float64) *record.Percentiles {
	slices.Sort(values)
	at := func(percent int) float64 {
		rank := (len(values)*percent + 99) / 100
		return rounded(values[rank-1])
	}
	return &record.Percentiles{P50: at(50), P95: at(95), P99: at(99), Max: at(100)}
}

func rounded(x float64) float64 { return math.Round(x*10) / 10 }
