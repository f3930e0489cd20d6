package judge

import (
	"fmt"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// lacks is the status of an event whose work has not shown.
func (j *Judge) lacks(e *event) Status {
	// What was not answered 2xx is never waited for, nor is a source that drops things.
	if e.accepted == 0 || j.sources.gone > 0 || j.sources.gapped && e.disturbed {
		return Wrong
	}
	return Awaited
}

// owes reports whether a receiver that has accepted an event must be seen to handle it.
func (j *Judge) owes(e *event) bool {
	recognisable := e.Mark != "" || j.sources.showsIDs
	hasWork := slices.Contains(j.settings.Handles, e.EventType) ||
		slices.ContainsFunc(j.settings.Sources, func(source string) bool { return j.owed(e, source) > 0 })
	// Of a card's shuffled events, even the newest may rightly have found nothing to do.
	return recognisable && hasWork && !e.trial.shuffled && !e.card.deleted && !e.superseded()
}

func (j *Judge) explainLoss(as *assertion, e *event, waited string) finding {
	source := j.missingFrom(e)
	if e.Mark == "" && !j.sources.showsIDs && len(j.sources.handledTypes) > 0 {
		const why = "The sources show titles and no ids, and this event's title has no mark: put {{mark}} in it."
		return newFinding(record.Unverified, diagnosis.Unobserved, why, as.condition.expected(), "could not be observed")
	}
	if len(j.sources.anonymous) > 0 && len(j.sources.handledTypes) == 0 {
		j.sources.stall("No source shows which event was handled.")
		return newFinding(record.Unverified, diagnosis.Anonymous, "", as.condition.expected(), "calls came, but for no event that they name")
	}
	problem, fact := diagnosis.Lost, flagOf(source)
	switch {
	case e.fault != nil:
		problem, fact = lossOf(e, e.fault.In != "" && slices.Contains(j.settings.Sources, e.fault.In)), e.fault.In
	case j.mayBeAtHandOver(as.trial, e):
		problem = diagnosis.LostAtPop
	case j.Receiver.Killed > e.accepted && (e.disturbed || e.trial == nil || e.trial.scenario.Has(scenarios.Restart)):
		problem = diagnosis.LostInCrash
	case e.trial == nil && (e.disturbed || e.after != nil), e.after != nil && e.step().Fault != nil:
		problem = diagnosis.LostByWorker
	case j.isPlain(e) && j.Countable(e.EventType):
		problem = diagnosis.LostAtRandom
	case e.answer != nil && isPage(e.answer) && len(j.sources.handledTypes) == 0:
		problem = diagnosis.AnsweredWithPage
	}
	within := waited + " (--settle)"
	if e.leftover != nil {
		within = simtime.Format(simtime.FromSeconds(e.leftover.WaitedS))
	}
	actual := e.label() + " was not handled within " + within + ", going by " + flagOf(source)
	if made, _ := j.count(e, source); made > 0 {
		actual += fmt.Sprintf(", which had only %d of its %d calls", made, j.owed(e, source))
	}
	f := newFinding(record.Fail, problem, fact, as.condition.expected(), actual)
	f.Sent, f.Attempt, f.output = e.describe(), e.answer, e.output
	f.missing = true
	f.grave = problem == diagnosis.LostAtRandom
	// After a dependency has failed, its dead connections may lose plain events too.
	if e.after == nil && (e.fault == nil || e.fault.Do == scenarios.FaultKill) || j.sources.losesPlain {
		f.recurrence = recursAsLoss(as.trial, e)
	}
	if problem == diagnosis.LostAtPop {
		f.Status, f.missing, f.recurrence = record.Warn, false, recurrence{}
	}
	switch {
	case e.fault != nil:
		if problem == diagnosis.Swallowed && e.fault.In == scenarios.InHooks {
			f.Cause += " " + diagnosis.OrTheWorker
		}
		return withFault(f, e.trial, e.fault.Fault)
	case problem == diagnosis.LostByWorker && e.after != nil && e.trial != nil && !e.disturbed:
		f.Fault = "it came soon after " + e.after.Words
	case problem == diagnosis.LostInCrash && !as.optional:
		f.Advice = stepAdvice(as.step).Or(f.Advice)
	case problem != diagnosis.Lost:
	case as.optional:
		f.Advice = as.trial.authored(as.step).Then(f.Advice)
	default:
		f.Advice = stepAdvice(as.step).Or(f.Advice)
	}
	if e.answer != nil {
		f.Fix = diagnosis.Fill(f.Fix, e.answer)
	}
	return f
}

// mayBeAtHandOver reports whether a kill that was aimed at another event may have met this
// one in its queue's gap. The aimed ones tell whether the receiver loses any elsewhere.
func (j *Judge) mayBeAtHandOver(t *trial, e *event) bool {
	hasGap := j.faults.path != nil && j.faults.path.HandOver
	return hasGap && e.disturbed && j.Receiver.Killed > e.accepted && t.scenario.Focused && !t.scenario.Has(scenarios.Restart)
}

// isPlain reports whether nothing but chance sets an event apart from the controls.
func (j *Judge) isPlain(e *event) bool {
	return !e.disturbed && (e.trial == nil || e.trial.scenario.Control)
}

func isPage(a *record.Attempt) bool {
	return a.Response != nil && diagnosis.Gist(a.Response) != a.Response.Body
}

// lossOf says how an event that was accepted, and never handled, came to be lost.
func lossOf(e *event, outbound bool) diagnosis.Problem {
	switch fault := e.fault; {
	case fault == nil:
		return diagnosis.Lost
	case fault.HandOver:
		return diagnosis.LostAtPop
	case e.failures > 0: // the receiver did notice the fault, even that of a call
		return diagnosis.LostOnRetry
	case outbound && fault.Do != scenarios.FaultKill:
		return diagnosis.CallDropped
	case fault.Do == scenarios.FaultKill:
		return diagnosis.LostInCrash
	case fault.afterAnswer:
		return diagnosis.LostByWorker
	}
	return diagnosis.Swallowed
}
