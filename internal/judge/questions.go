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
		if r.ID == id && r.Findings[0].Status == record.Fail {
			return problemOf(r)
		}
	}
	if t := j.trials[j.Latest(id)]; t != nil && t.failed() {
		return t.findings[slices.IndexFunc(t.findings, func(f finding) bool { return f.Status == record.Fail })].problem
	}
	return ""
}

// Latest returns the last trial of a scenario that was played on a sound receiver, or zero.
func (j *Judge) Latest(id string) int {
	latest := 0
	for number, t := range j.trials {
		if t.scenario.ID == id && t.began > 0 && !t.void {
			latest = max(latest, number)
		}
	}
	return latest
}

// HasFailed reports whether a trial's failure is certain, whatever the rest of its round shows.
func (j *Judge) HasFailed(trial int) bool {
	t := j.trials[trial]
	return t.ended && t.failed() && t.lastSent <= j.Receiver.Accepted && !j.Unconfirmed(trial) && !j.Loses(trial)
}

// MayFollow reports whether a trial's findings could turn out to have the same cause as another's.
func (j *Judge) MayFollow(trial, from int) bool {
	other := j.trials[from]
	return !other.ended || slices.ContainsFunc(j.trials[trial].findings, func(f finding) bool { return f.bySource || other.has(f.problem) })
}

// Shown reports whether any source has shown an event.
func (j *Judge) Shown(eventID string) bool {
	e, ours := j.events[eventID]
	return ours && e.showings > 0
}

// Silent lists the sources of work that have shown no event.
func (j *Judge) Silent() []string {
	return slices.DeleteFunc(slices.Clone(j.settings.Sources), func(source string) bool { return j.sources.works[source] })
}

// Uncalled reports whether a service has had no call at all.
func (j *Judge) Uncalled(service string) bool {
	return !j.sources.works[service] && !slices.Contains(j.sources.anonymous, service)
}

// ShowsState reports whether --state has shown an event.
func (j *Judge) ShowsState() bool { return j.sources.works[record.SourceState] }

// FirstControl returns the id of the one event that is followed through the whole run, or "".
func (j *Judge) FirstControl() string {
	if j.sources.firstControl == nil {
		return ""
	}
	return j.sources.firstControl.EventID
}

// Troubled reports whether the receiver stopped serving for no trial's fault.
func (j *Judge) Troubled() bool { return j.trouble.unexplained != nil }
