package judge

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// faults is what has been done to the receiver, and to what is behind it.
type faults struct {
	// last is the latest fault or kill, killed the latest kill, and started the latest start.
	last, killed, started moment
	// broken counts the faults that have not been mended.
	broken int
	// latest is the last fault to fire, and trial the one that fired it, until its
	// events have been judged.
	latest *record.Fault
	trial  *trial
	// inHand lists the events that have arrived since the last fault.
	inHand []*event
	// output is the receiver's latest, and judged counts the events that were
	// judged after a fault.
	output string
	judged int
	// fired and missed count the cases of sweeps.
	fired, missed int
}

// firing is a fault that was aimed at an event.
type firing struct {
	*record.Fault
	// afterAnswer is set if the event had its 2xx by then, and answeredInside if it
	// got that before the fault was mended.
	afterAnswer, answeredInside bool
}

// disturb notes that the events in the receiver's hands may have been hit.
func (j *Judge) disturb() {
	j.faults.last = j.now
	for _, e := range j.faults.inHand {
		e.disturbed, e.doneBefore = true, j.mostTimes(e)
	}
	j.faults.inHand = nil
}

func (j *Judge) addFault(f *record.Fault) {
	t, e := j.current, j.events[f.EventID]
	if t == nil {
		return
	}
	t.inHand.faults = append(t.inHand.faults, f)
	switch f.Change {
	case record.Fired:
		j.disturb()
		j.faults.broken++
		j.faults.latest = f
		if f.Do != scenarios.FaultKill {
			j.faults.trial = t
		}
		if e != nil {
			j.faults.fired++
			e.fault, e.disturbed = &firing{Fault: f, afterAnswer: e.accepted > 0}, true
		}
	case record.Mended:
		j.faults.broken = max(j.faults.broken-1, 0)
		if e != nil && e.fault != nil {
			e.fault.answeredInside = e.accepted > 0
		}
	case record.Missed:
		j.faults.missed++
	case record.Encrypted:
		j.Note("The traffic through " + f.In + " is encrypted, so its points have numbers and no words. Without TLS, as with sslmode=disable, findings quote your own commands.")
	case record.LeftOut:
		j.Note(fmt.Sprintf("The receiver is slow to start, so %s left out. To try them all: sursa-sim check --show %s > kills.yaml, then sursa-sim run kills.yaml with the same flags.",
			text.Count(f.Cases, "kill was", "kills were"), f.Scenario))
	}
}

func (j *Judge) addProcess(p *record.Process) {
	if t := j.current; t != nil {
		t.inHand.processes = append(t.inHand.processes, p)
	}
	switch p.Change {
	case record.Started:
		j.health.death, j.health.refusal, j.health.whileStarting = nil, nil, nil
		j.health.requests, j.health.forgeries, j.health.untilTrouble = 0, 0, 0
		j.faults.started, j.faults.output = j.now, ""
		j.sources.started()
	case record.Killed, record.Terminated:
		j.disturb()
		j.faults.killed = j.now
		j.sources.stopped()
	case record.Died:
		j.died(p)
	case record.NotStarted:
		j.health.notStarted = p
	case record.Wrote:
		j.faults.output = p.Output
	case record.PrintedSecret:
		j.health.lapse(newFinding(record.Warn, diagnosis.PrintsSecret, "", "output without the secret", "the "+p.Name+" printed it"))
	case record.Finished:
		// We cannot know what a hook has done to the receiver.
		if p.Name != reconcileName {
			j.disturb()
		}
	}
}

const reconcileName = "reconcile"

func (j *Judge) died(p *record.Process) {
	j.health.death = p
	j.disturb()
	j.sources.stopped()
	if t := j.faults.trial; t != nil && !t.has(diagnosis.EndsOnError) {
		f := newFinding(record.Warn, diagnosis.EndsOnError, "", "a receiver that outlives the error", "the "+p.Name+" died: "+p.How)
		f.output = p.Output
		t.add(withFault(f, t, j.faults.latest))
	}
}

// judgeProcesses looks at how the user's commands fared in a step.
func (j *Judge) judgeProcesses(t *trial, index int) {
	step := t.scenario.Steps[index]
	for _, p := range t.steps[index].processes {
		var f finding
		switch {
		case p.Change == record.Survived:
			f = untried(diagnosis.OutOfReach, "", "a restart of the receiver", "it still listens after its processes were killed")
		case p.Change == record.NotStarted && step.Secret != "":
			continue // not to start without a secret is right
		case p.Change == record.NotStarted:
			f = notStarted(p)
		case p.Name == reconcileName:
			j.judgeReconcile(t, index, p)
			continue
		default:
			continue
		}
		f.Line = step.Line
		t.stop(f)
	}
}

func notStarted(p *record.Process) finding {
	f := newFinding(record.Fail, diagnosis.NotStarted, "", "a "+p.Name+" that starts", p.How)
	f.Advice, f.output, f.grave = diagnosis.OfStart(p.How, p.Output).Advice(), p.Output, true
	return f
}

// judgeReconcile judges a run of the reconciler, which may fail only if the API did.
func (j *Judge) judgeReconcile(t *trial, index int, p *record.Process) {
	var feedError *record.Call
	metError := false
	for _, c := range t.steps[index].apiCalls {
		metError = metError || c.Scripted
		if strings.HasSuffix(c.Path, "/webhook-events") {
			feedError = nil
			if c.Scripted {
				feedError = c
			}
		}
	}
	// A reconciler reads the events of the other trials too.
	for _, e := range j.events {
		if e.trial != nil && e.step().Action == scenarios.Send {
			e.resent, e.reconciled = e.resent || e.reconciled || e.accepted > 0, true
		}
	}
	var f finding
	switch {
	case p.Change == record.Failed && metError:
		return
	case p.Change == record.Failed:
		f = newFinding(record.Fail, diagnosis.ReconcileFailed, p.How, "a reconciliation that succeeds", p.How)
	case feedError != nil:
		answer := fmt.Sprint(feedError.Status, " ", http.StatusText(feedError.Status))
		f = newFinding(record.Fail, diagnosis.IgnoresFeedError, answer, "another try, or an exit code that is not 0", "exit code 0 after "+answer)
	default:
		for _, e := range t.events {
			if e.step().Action == scenarios.Send && e.accepted == 0 {
				j.reach(e)
				j.accept(e)
			}
		}
		return
	}
	f.Line, f.output = t.scenario.Steps[index].Line, p.Output
	t.stop(f)
}

// judgeFaults judges the deliveries of a step with a fault, and what it could not try.
func (j *Judge) judgeFaults(t *trial, index int) {
	step, sent := t.scenario.Steps[index], &t.steps[index]
	for _, d := range sent.deliveries {
		if f, bad := j.judgeFaulted(d); bad {
			f.Line, f.step = step.Line, step
			t.add(f)
			t.over = t.over || d.state != record.Succeeded
		}
	}
	explained := false
	for _, r := range sent.faults {
		var f finding
		switch r.Change {
		case record.Unused:
			f = newFinding(record.Unverified, diagnosis.NoTraffic, r.In, "traffic through "+r.In, "none came")
		case record.Pointless:
			f = untried(diagnosis.NoPoints, r.In, "the event's id in the traffic through "+r.In, "it never showed")
		default:
			continue
		}
		f.Line, explained = step.Line, true
		t.add(f)
	}
	if slices.ContainsFunc(sent.events, func(e *event) bool { return e.fault != nil }) || t.over {
		return
	}
	if !explained {
		t.add(newFinding(record.Unverified, diagnosis.NeverFired, "", "a fault that fires", "none did"))
	}
	t.over = true
}

func (j *Judge) judgeFaulted(d *delivery) (f finding, bad bool) {
	e := d.event
	if len(d.attempts) == 0 {
		return f, false
	}
	last := d.attempts[len(d.attempts)-1]
	fault := j.faults.latest
	if e.fault != nil {
		fault = e.fault.Fault
	}
	failing := func(p diagnosis.Problem) finding {
		f := newFinding(record.Fail, p, "", "the delivery succeeds once all is mended", fmt.Sprintf("attempt %d got %s", last.Attempt, answerOf(last)))
		f.Attempt, f.output = last, j.faults.output
		return f
	}
	switch {
	case last.Status == http.StatusGone:
		f = failing(diagnosis.GoneOnError)
	case d.state != record.Succeeded && j.health.refusal != nil:
		f = failing(diagnosis.NeverRecovers)
		f.grave = true
		j.sources.stall("The receiver has refused everything since the fault in " + e.trial.scenario.ID + ".")
	case d.state != record.Succeeded:
		f = failing(diagnosis.RefusedForGood)
	case e.fault != nil && e.fault.Do == scenarios.FaultHold && !e.fault.answeredInside:
		first := d.attempts[0]
		f = newFinding(record.Fail, diagnosis.WaitsForCall, fault.In, "an answer that does not wait", first.Answer()+" only after the call had ended, in "+record.Latency(first.DurationMS))
	default:
		return f, false
	}
	f.Sent = e.label()
	return withFault(f, e.trial, fault), true
}

// lossOf says how an event that was accepted, and never handled, came to be lost.
func lossOf(e *event, outbound bool) diagnosis.Problem {
	switch fault := e.fault; {
	case fault == nil:
		return diagnosis.Lost
	case outbound && fault.Do != scenarios.FaultKill:
		return diagnosis.CallDropped
	case e.failures > 0:
		return diagnosis.LostOnRetry
	case fault.Do == scenarios.FaultKill:
		return diagnosis.LostInCrash
	case fault.afterAnswer:
		return diagnosis.LostByWorker
	}
	return diagnosis.Swallowed
}

// killRepeats is how often a scenario repeats a kill that races with the receiver.
const killRepeats = 5

// withFault adds a fault's words to a finding, with a scenario that repeats that one case.
func withFault(f finding, t *trial, fault *record.Fault) finding {
	if fault == nil {
		return f
	}
	f.Fault = fault.Words
	if fault.EventID == "" {
		return f
	}
	step := &scenarios.Step{
		Action: scenarios.Send,
		Events: []string{"default"},
		Fault:  &scenarios.Fault{Do: []string{fault.Do}, In: fault.In, At: fault.At},
		Expect: []*scenarios.Expectation{{Handled: new(1)}},
	}
	if fault.Do == scenarios.FaultKill && fault.In == "" {
		step.Count = killRepeats
	}
	if i := slices.IndexFunc(t.events, func(e *event) bool { return e.EventID == fault.EventID }); i >= 0 {
		step.Events = t.events[i].step().Events
	}
	f.reproduce = string((&scenarios.Scenario{Plain: t.scenario.Plain, Steps: []*scenarios.Step{step}}).YAML())
	return f
}
