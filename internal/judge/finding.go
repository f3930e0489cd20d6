package judge

import (
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// maxFindings bounds those of one status that a result lists.
const maxFindings = 20

// finding is something that went wrong or could not be seen, with its explanation.
type finding struct {
	record.Finding
	diagnosis.Advice
	problem diagnosis.Problem
	recurrence
	// step is where it was found, if it belongs to one.
	step *scenarios.Step
	// output is what the receiver wrote about it.
	output string
	// reproduce is a scenario that repeats the one case.
	reproduce string
	// bySource is set if a source showed it, and missing if an accepted event was waited for in vain.
	bySource, missing bool
	// grave fails even an advised probe: ordinary deliveries no longer work.
	grave bool
	// general marks one that has no cause of the scenario's own, and so follows from
	// any earlier one with its problem.
	general bool
	// gap is record.Untried for an unverified finding for which nothing could be tried.
	gap record.Gap
}

// newFinding returns a finding with the problem's own explanation.
func newFinding(status string, p diagnosis.Problem, fact, expected, actual string) finding {
	return finding{
		Finding: record.Finding{Status: status, Expected: expected, Actual: actual},
		Advice:  p.Explain(fact),
		problem: p,
	}
}

// softenIf makes a failure a warning, where what was expected is only advised.
func (f *finding) softenIf(advised bool) {
	if advised && f.Status == record.Fail {
		f.Status = record.Warn
	}
}

// untried returns an unverified finding that leaves the run partly verified.
func untried(p diagnosis.Problem, fact, expected, actual string) finding {
	f := newFinding(record.Unverified, p, fact, expected, actual)
	f.gap = record.Untried
	return f
}

func lacking(need scenarios.Need, expected string) finding {
	f := untried(diagnosis.LacksFlag, need.Flag(), expected, "cannot be observed without "+need.Flag())
	f.Needs = need.Flag()
	return f
}

func (t *trial) add(f finding) {
	same := 0
	for _, other := range t.findings {
		if other.Status != f.Status {
			continue
		}
		if f.Status == record.Unverified && other.problem == f.problem && other.Cause == f.Cause {
			return
		}
		same++
	}
	if same < maxFindings {
		t.findings = append(t.findings, f)
	}
}

// stop adds a finding after which the remaining steps could tell nothing.
func (t *trial) stop(f finding) {
	t.add(f)
	t.over = true
}

func (t *trial) failed() bool {
	return slices.ContainsFunc(t.findings, func(f finding) bool { return f.Status == record.Fail })
}

// authored returns what the scenario's author says of a failure at a step.
func (t *trial) authored(step *scenarios.Step) diagnosis.Advice {
	return stepAdvice(step).Or(diagnosis.Advice{Cause: t.scenario.Cause, Fix: t.scenario.Fix})
}

func stepAdvice(step *scenarios.Step) diagnosis.Advice {
	return diagnosis.Advice{Cause: step.Cause, Fix: step.Fix}
}

func answerOf(a *record.Attempt) string {
	if a.Detail != "" {
		return a.Answer() + " (" + a.Detail + ")"
	}
	return a.Answer()
}

// describe says in words what a step sent.
func describe(step *scenarios.Step, e *event) string {
	words := []string{e.EventType}
	if step.Of != "" {
		words[0] += " again"
	}
	if e.Note != "" {
		words = append(words, "with "+e.Note)
	}
	return strings.Join(append(words, step.Tamper.Words()...), ", ")
}
