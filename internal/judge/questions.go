package judge

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// What the player and the planners may ask, in order to know how to go on.

// Over reports whether a trial's remaining steps could tell nothing more.
func (j *Judge) Over(trial int) bool { return j.trials[trial].over }

// Doubts reports whether a trial's last step went wrong in a way that may not be
// its own fault, so that a control event should follow.
func (j *Judge) Doubts(trial int) bool { return j.trials[trial].doubted }

// Concluded reports whether a trial has its verdict, though the run was halted.
func (j *Judge) Concluded(trial int) bool {
	t := j.trials[trial]
	return !t.void && (t.failed() || t.ended && len(t.assertions) == 0)
}

// Passes reports whether a trial has no finding but warnings, and what could not be tried.
func (j *Judge) Passes(trial int) bool {
	return !slices.ContainsFunc(j.trials[trial].findings, func(f finding) bool {
		return f.Status == record.Fail || f.Status == record.Unverified && f.Attempt != nil
	})
}

// WasRefused reports whether a genuine request of a trial was not accepted.
func (j *Judge) WasRefused(trial int) bool {
	return slices.ContainsFunc(j.trials[trial].events, func(e *event) bool { return e.failures > 0 })
}

// Has reports whether the run meets a need.
func (j *Judge) Has(need scenarios.Need) bool { return slices.Contains(j.settings.Has, string(need)) }

// Lacks lists those of needs that the run does not meet.
func (j *Judge) Lacks(needs []scenarios.Need) []scenarios.Need {
	return slices.DeleteFunc(slices.Clone(needs), j.Has)
}

// Problem returns the first problem that has failed a scenario so far, or "".
func (j *Judge) Problem(id string) diagnosis.Problem {
	for _, r := range j.totals.findings {
		if r.ID == id && r.Status != record.Unverified {
			return problemOf(r)
		}
	}
	for _, t := range j.trials {
		if t.scenario.ID == id && !t.void && t.failed() {
			return t.findings[slices.IndexFunc(t.findings, func(f finding) bool { return f.Status == record.Fail })].problem
		}
	}
	return ""
}

// Troubled reports whether the receiver stopped serving for no trial's fault.
func (j *Judge) Troubled() bool { return j.trouble.unexplained != nil }
