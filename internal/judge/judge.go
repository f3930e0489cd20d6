// Package judge makes every verdict. Records go in, and findings come out: it does no
// I/O, reads no clock, and is told nothing in any other way. So a journal can be
// judged again, with the same results (replay.go).
//
// Answers are judged as each step ends (answers.go). What the sources must show
// becomes an assertion (assertions.go), which is judged when a wait ends (observed.go)
// by its condition (handling.go, state.go, intact.go). Trouble with the receiver as a
// whole is in trouble.go and breakdowns.go. results.go grades a trial's findings, and
// verdict.go sums up the results.
package judge

import (
	"cmp"

	"github.com/sursa-sim/sursa-sim/internal/health"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Judge folds the records of one run. It is not safe for concurrent use.
type Judge struct {
	// Receiver is the state of the receiver, which the player reads too.
	Receiver health.State
	settings record.Settings
	history
	sources sources
	trouble trouble
	faults  faults
	totals  totals
}

// New returns a Judge that has seen nothing.
func New() *Judge {
	return &Judge{history: newHistory(), sources: newSources(), trouble: trouble{formats: map[string]bool{}}}
}

// Add takes the next record.
func (j *Judge) Add(r record.Record) {
	before := j.Receiver
	j.Receiver.Add(r)
	if j.Receiver.Disturbed > before.Disturbed {
		j.assignControls(j.current, true)
		j.disturb()
	}
	j.watchHooks(r)
	switch r := r.(type) {
	case *record.Settings:
		if r.Control != j.settings.Control {
			j.sources.firstControl, j.sources.lastSentinel, j.controls = nil, nil, nil
		}
		j.settings = *r
	case *record.Scenario:
		j.addScenario(r)
	case *record.Progress:
		j.progress(r)
	case *record.Webhook:
		j.addWebhook(r)
	case *record.Event:
		j.addEvent(r)
	case *record.Delivery:
		j.addDelivery(r)
	case *record.Attempt:
		j.noteAnswer(r, before.Refusal)
		j.addAttempt(r)
	case *record.Reading:
		j.addReading(r)
	case *record.Call:
		j.addCall(r)
	case *record.Path:
		j.faults.path = r
	case *record.Stored:
		j.addStored(r)
	case *record.Elapsed:
		j.addElapsed(r)
	case *record.Leftover:
		j.addLeftover(r)
	case *record.Fault:
		j.addFault(r)
	case *record.Process:
		j.addProcess(r)
	case *record.Diagnosis:
		j.trials[r.Trial].diagnosis = r
	case *record.Note:
		j.note(r.Text)
	case *record.Result:
		j.addResult(r)
	case *record.Soak:
		j.totals.soak = r
	}
}

func (j *Judge) progress(p *record.Progress) {
	t := j.trials[p.Trial]
	switch p.Stage {
	case record.Began:
		j.current, t.began = t, j.Receiver.Now
	case record.Skipped:
		t.skip = p
	case record.Unequipped:
		for _, need := range j.Lacks(t.scenario.Needs) {
			t.add(lacking(need, cmp.Or(t.scenario.Name, t.scenario.ID)))
		}
	case record.Unstarted:
		t.add(notStarted(j.Receiver.NotStarted))
	case record.Resent:
		t.inHand.setAsideLastRequest()
	case record.Played:
		j.played(t, p.Step)
	case record.Lacked:
		j.lacked(t, p.Step)
	case record.Observed:
		j.observed(t, p)
	case record.Ended:
		j.ended(t)
	case record.Halted:
		j.halted(t)
	case record.Proven, record.Suspected:
		j.blame(t, p.Stage == record.Proven)
	case record.RoundEnded:
		j.faults.trial = nil
	case record.Afresh:
		j.sources.stalled = ""
	case record.Learned:
		j.noteBlindSources()
	case record.Closed:
		j.closeAll()
	case record.Forgotten:
		j.forget()
	case record.Completed:
		j.totals.completed = true
	}
}

// played judges a step that has just ended.
func (j *Judge) played(t *trial, index int) {
	step := t.scenario.Steps[index]
	t.doubted = false
	t.assign(index)
	j.judgeProcesses(t, index)
	j.judgeInjections(t, step, index)
	if step.Fault != nil && !j.judgeFaults(t, index) {
		return
	}
	if step.Action == scenarios.Delete {
		for _, e := range t.steps[index].events {
			e.card.deleted = true
		}
	}
	if t.over {
		return
	}
	for _, x := range step.Expect {
		j.judgeExpectation(t, index, x)
	}
}

func (j *Judge) judgeExpectation(t *trial, index int, x *scenarios.Expectation) {
	step := t.scenario.Steps[index]
	if x.AtEnd {
		t.owed[x.About] = x
		return
	}
	if x.OnAttempts() {
		j.judgeAnswers(t, step, x)
	}
	if x.Webhook != "" {
		j.judgeWebhooks(t, step, x)
	}
	if x.Serving && j.Receiver.Refusal != nil {
		t.unmet(step, x, "a receiver that still serves", answerOf(j.Receiver.Refusal), nil)
	}
	if x.WholeRun != "" {
		j.judgeWholeRun(t, x)
	}
	if !t.over {
		j.addAssertions(t, step, x)
	}
}

// lacked notes a step that the run lacks a flag for.
func (j *Judge) lacked(t *trial, index int) {
	step := t.scenario.Steps[index]
	for _, need := range j.Lacks(step.ActionNeeds()) {
		f := lacking(need, "the step "+string(step.Action))
		f.Line = step.Line
		t.stop(f)
	}
}

// ended judges what had to wait for the end of the steps.
func (j *Judge) ended(t *trial) {
	t.ended = true
	for index, step := range t.scenario.Steps {
		if x := t.owed[index]; x != nil && !t.over {
			j.judgeDeliveries(t, step, x)
		}
	}
	j.judgeCoverage(t)
	j.addImpliedAssertions(t)
}
