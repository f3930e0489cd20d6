package judge

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// hookWatch follows whether the hook break breaks anything.
type hookWatch struct {
	// accepted holds the events that got their 2xx since it ran. It is nil outside a break.
	accepted []*event
	// effective is set once a break has been seen to have an effect.
	effective bool
}

// watchHooks takes every record.
func (j *Judge) watchHooks(r record.Record) {
	w := &j.trouble.hooks
	if p, ok := r.(*record.Process); ok && p.Name == "hook "+scenarios.HookBreak {
		w.accepted = []*event{}
	}
	if w.accepted == nil {
		return
	}
	switch r := r.(type) {
	case *record.Process:
		w.effective = w.effective || r.Change == record.Died
	case *record.Attempt:
		switch e := j.events[r.EventID]; {
		case e == nil, r.Counterfeit, r.Simulated():
		case r.Accepted():
			w.accepted = append(w.accepted, e)
		default:
			w.effective = true
		}
	case *record.Progress:
		if r.Stage != record.Mending {
			return
		}
		w.effective = w.effective || j.BreakHoldsWork()
		if !w.effective && len(w.accepted) > 0 {
			j.current.add(untried(diagnosis.BrokeNothing, "", "an event that the break holds up", "none was"))
		}
		w.accepted = nil
	}
}

// BreakUntested reports whether nothing has been sent yet that could show an effect of the hook break.
func (j *Judge) BreakUntested() bool {
	return !j.trouble.hooks.effective && len(j.trouble.hooks.accepted) == 0
}

// BreakHoldsWork reports whether the only effect of the hook break so far is that the
// work of an accepted event has yet to show.
func (j *Judge) BreakHoldsWork() bool {
	return !j.trouble.hooks.effective && slices.ContainsFunc(j.trouble.hooks.accepted, func(e *event) bool {
		return j.Has(scenarios.NeedHandled) && j.missingFrom(e) != "" || j.Has(scenarios.NeedState) && !e.wasHeld && !e.superseded()
	})
}
