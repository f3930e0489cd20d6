package judge

import (
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Missing is an event that has had its 2xx, and is waited for.
type Missing struct {
	EventID string
	// Killed is set if a process has been killed while the receiver had it.
	Killed bool
	// Again sends a new event into the same fault, or is nil.
	Again *scenarios.Scenario
}

// Missing lists the events that a trial waits for before a step.
func (j *Judge) Missing(trial, step int) []Missing {
	var all []Missing
	listed := map[*event]bool{}
	for _, as := range j.trials[trial].concerned(step) {
		for _, e := range as.events {
			if listed[e] || e.accepted == 0 || j.cannotShow(as) || as.condition.test(j, e) != Awaited {
				continue
			}
			listed[e] = true
			m := Missing{EventID: e.EventID, Killed: j.Receiver.Killed > e.accepted}
			if e.fault != nil {
				m.Killed = m.Killed || e.fault.Do == scenarios.FaultKill
				m.Again = &scenarios.Scenario{Plain: true, Focused: true, Steps: []*scenarios.Step{stepOf(e.trial, e.fault.Fault)}}
			}
			all = append(all, m)
		}
	}
	return all
}

// Unhandled returns those of some events that have had their 2xx, and have not shown.
func (j *Judge) Unhandled(eventIDs []string) []string {
	return slices.DeleteFunc(slices.Clone(eventIDs), func(id string) bool {
		e := j.events[id]
		return e == nil || e.accepted == 0 || j.isDone(e) || e.trial != nil && !j.owes(e)
	})
}

// isDone reports whether an event has shown wherever it should.
func (j *Judge) isDone(e *event) bool {
	if !j.Has(scenarios.NeedHandled) {
		return e.wasHeld
	}
	return j.missingFrom(e) == ""
}

// Stranded lists the unhandled events at which a fault was aimed.
func (j *Judge) Stranded() []string {
	var ids []string
	for _, e := range j.taken {
		if e.fault != nil {
			ids = append(ids, e.EventID)
		}
	}
	return j.Unhandled(ids)
}

// addStored takes the place of the cards for --state, unless that was given.
func (j *Judge) addStored(r *record.Stored) {
	if r.State == nil || j.Has(scenarios.NeedState) {
		return
	}
	j.settings.Has = append(slices.Clone(j.settings.Has), string(scenarios.NeedState))
	j.note("Each card's state was read from " + r.State.String() + ", where a newer event replaced an older one. If that is the wrong place, give --state.")
}

// addElapsed ends a trial whose step could not let time pass, since what follows would show nothing.
func (j *Judge) addElapsed(r *record.Elapsed) {
	if r.Unable != "" && j.current != nil {
		j.current.stop(untried(diagnosis.PassedOver, r.Unable, "time that passes in the receiver's stores", "none could"))
	}
}

func (j *Judge) addLeftover(r *record.Leftover) {
	e := j.events[r.EventID]
	if e == nil {
		return
	}
	e.leftover = r
	if !r.OnlyAtStart || e.trial == nil || e.fault == nil {
		return
	}
	f := newFinding(record.Fail, lossOf(e, slices.Contains(j.settings.Sources, e.fault.In)), e.fault.In, "handled by the running receiver", e.label()+" was handled only after a restart")
	f.Cause += " " + diagnosis.OnlyAtStart
	f.Sent, f.Attempt, f.Line = e.describe(), e.answer, e.step().Line
	if r.Place != nil {
		f.Actual += "; until then it was in " + whereabouts(r)
	}
	e.trial.add(withFault(f, e.trial, e.fault.Fault))
}

func whereabouts(r *record.Leftover) string {
	words := "`" + r.Place.Name + "` (" + r.Place.In + ")"
	if r.Detail != "" {
		words += ", " + r.Detail
	}
	return words
}

// perhapsLeased is for a loss that the stores cannot tell from a job whose lease has yet to run out.
func perhapsLeased(f finding) finding {
	f.Cause = diagnosis.LostOrLeased + " " + f.Cause
	f.Fix += " " + diagnosis.IfLeased
	return f
}

// metFaultUnstored reports whether an event's fault came no later than its first lasting write.
func (j *Judge) metFaultUnstored(e *event) bool {
	if e.fault == nil || j.faults.path == nil {
		return e.disturbed
	}
	points := j.faults.path.Points
	stored := slices.IndexFunc(points, func(p record.Point) bool { return p.Durable })
	isAt := func(p record.Point) bool { return p.In == e.fault.In && p.At == e.fault.At }
	return e.fault.At == scenarios.AtAnswer || e.fault.At == scenarios.AtStart || slices.ContainsFunc(points[:stored+1], isAt)
}

// withLeftover adds to the finding of a loss what the stores have shown of the event.
func (j *Judge) withLeftover(f finding, e *event) finding {
	if !f.missing {
		return f
	}
	r := e.leftover
	disturbed := e.disturbed || e.fault != nil
	if r == nil {
		if disturbed {
			f = perhapsLeased(f)
		}
		return f
	}
	later := simtime.Format(simtime.FromSeconds(max(r.AgedS, r.WaitedS)))
	if r.AgedS > 0 {
		later += " of the receiver's time"
	}
	if r.Left == record.LeftNothing && j.totals.has(diagnosis.AnswersEarly) && j.metFaultUnstored(e) {
		f.problem, f.Advice = diagnosis.AnswersEarly, diagnosis.AnswersEarly.Explain("")
	}
	// A race or an early answer is the cause, whatever has then become of the job.
	if f.Race == nil && f.problem != diagnosis.AnswersEarly {
		f.Advice = diagnosis.Dropped(f.problem, r.Left).Or(f.Advice)
	}
	switch r.Left {
	case record.LeftNothing:
		f.Actual += "; it is nowhere in the receiver's stores"
		if e.wasHeld {
			f.Actual += ", apart from its card"
		}
	case record.LeftFinished:
		f.Actual += "; it is in " + whereabouts(r) + ", just as a finished event is"
	case record.LeftGivenUp:
		f.Actual += "; it has been given up, in " + whereabouts(r)
	case record.LeftPending:
		what := "it"
		if r.Nameless {
			what = "a job that is likely to be its own"
		}
		f.Actual += "; " + what + " is still in " + whereabouts(r) + ", after " + later
		if r.AgedS == 0 && disturbed {
			f = perhapsLeased(f)
		}
	case record.LeftUnknown:
		if r.Place != nil {
			f.Actual += "; it is in " + whereabouts(r) + ", which does not show how far it has come"
		}
		if len(r.Unread) > 0 {
			f.Actual += "; " + strings.Join(r.Unread, " and ") + " could not be looked into"
		}
		if disturbed {
			f = perhapsLeased(f)
		}
	}
	if e.wasHeld && e.fault != nil && r.Left != record.LeftGivenUp && r.Left != record.LeftPending {
		f.Cause += " " + diagnosis.OrSkipped
		f.Fix += " " + diagnosis.IfSkipped
	}
	return f
}
