// Package judge makes every verdict. Scenarios and records go in, and findings
// come out: it does no I/O, reads no clock and starts no goroutine.
//
// Answers are judged as each step ends (answers.go). What the sources must show
// becomes a look (looks.go), which is judged when a wait ends (handling.go with
// losses.go and repeats.go, and state.go). Trouble with the receiver as a whole is in health.go and
// outages.go. results.go
// grades the findings, and verdict.go sums up the run.
package judge

import (
	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Settings say what a run can observe, and how strictly it is graded.
type Settings struct {
	// Has holds the needs that the run's flags meet.
	Has map[scenarios.Need]bool
	// Sources names where handled work can show: record.SourceHandled, and each outbound service.
	Sources []string
	// Handles lists the types of event that the receiver must handle.
	Handles []string
	// Named is set if the user listed them.
	Named bool
	// Once, if not zero, is how often one handling shows in --handled.
	Once int
	// Probing is set for a check, whose probes explain each other and may lack flags.
	Probing bool
	// Strict makes a warning a failure, and Complete leaves no room for "partly verified".
	Strict, Complete bool
	// Known holds the scenarios that are known to fail.
	Known map[*scenarios.Scenario]bool
}

// Judge folds the records of one run. It is not safe for concurrent use.
type Judge struct {
	Settings
	scenarios map[string]*scenarios.Scenario
	history
	sources sources
	health  health
	faults  faults
	tally   tally
}

// New returns a Judge that has seen nothing.
func New(s Settings) *Judge {
	return &Judge{
		Settings:  s,
		scenarios: map[string]*scenarios.Scenario{},
		history:   newHistory(),
		sources:   newSources(),
		health:    health{formats: map[string]bool{}},
		tally:     tally{habits: map[diagnosis.Problem]bool{}},
	}
}

// Learn makes a scenario known, before a record says that it has begun.
func (j *Judge) Learn(sc *scenarios.Scenario) { j.scenarios[sc.ID] = sc }

// Add takes the next record.
func (j *Judge) Add(r record.Record) {
	j.now++
	switch r := r.(type) {
	case *record.Progress:
		j.progress(r)
	case *record.Webhook:
		j.addWebhook(r)
	case *record.Event:
		j.addEvent(r)
	case *record.Delivery:
		j.addDelivery(r)
	case *record.Attempt:
		j.addAttempt(r)
	case *record.Reading:
		j.addReading(r)
	case *record.Call:
		j.addCall(r)
	case *record.Fault:
		j.addFault(r)
	case *record.Process:
		j.addProcess(r)
	}
}

func (j *Judge) progress(p *record.Progress) {
	if p.Stage == record.Began {
		j.begin(p.Trial, j.scenarios[p.Scenario])
		return
	}
	t := j.trials[p.Trial]
	switch p.Stage {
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
	}
}

// played judges a step that has just ended.
func (j *Judge) played(t *trial, index int) {
	step := t.scenario.Steps[index]
	t.doubted = false
	t.claim(index)
	j.judgeProcesses(t, index)
	j.judgeInjections(t, step, index)
	if step.Fault != nil {
		j.judgeFaults(t, index)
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
	if x.Serving && j.health.refusal != nil {
		t.unmet(step, x, "a receiver that still serves", answerOf(j.health.refusal), nil)
	}
	if x.WholeRun != "" {
		j.judgeWholeRun(t, x)
	}
	if !t.over {
		j.addLooks(t, step, x)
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
	j.addImpliedLooks(t)
}
