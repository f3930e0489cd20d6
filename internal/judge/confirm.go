package judge

import (
	"fmt"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// A loss or an error may be chance. A focused scenario is blamed for one only if it
// comes again when the scenario is played again, and plain events do not suffer it too.

// recurrence says how to know a finding again in another trial of its scenario.
type recurrence struct {
	// key is the same for the same request, and empty for a finding that needs no confirming.
	key string
	// times is in how many trials it must come.
	times int
	// loss is set if an accepted event was never handled.
	loss bool
}

// recursAsError returns how to confirm a wrong answer to one of a step's requests.
func recursAsError(t *trial, step *scenarios.Step, f finding) recurrence {
	a := f.Attempt
	mayBeChance := a.Status/100 == 5 || a.Error == record.ErrTimeout || a.Error == record.ErrClosed && !a.Counterfeit
	// Copies are sent in the hope of a race, which need not come twice.
	if !mayBeChance || !t.isConfirmable() || !a.Extra() || step.Tamper.Copies > 1 || f.Status == record.Unverified {
		return recurrence{}
	}
	r := recurrence{key: fmt.Sprint(f.problem, step.Line, f.Sent), times: 3}
	if a.Error == record.ErrTimeout {
		r.times = 2 // each costs ten seconds
	}
	return r
}

// recursAsLoss returns how to confirm the loss of an event.
func recursAsLoss(t *trial, e *event) recurrence {
	if !t.isConfirmable() || t.scenario.Disturbs() || e.trial == nil {
		return recurrence{loss: t.scenario.Focused}
	}
	return recurrence{key: fmt.Sprint("lost ", slices.Index(t.events, e)), times: 2, loss: true}
}

func (t *trial) isConfirmable() bool { return t.scenario.Focused && !t.scenario.Control }

// plays returns the numbers of the trials of t's scenario that count, in their order.
func (j *Judge) plays(t *trial) []int {
	var plays []int
	for number, other := range j.trials {
		if other.scenario.ID == t.scenario.ID && other.ended && !other.void {
			plays = append(plays, number)
		}
	}
	slices.Sort(plays)
	return plays
}

// isUnconfirmed reports whether a finding has yet to come often enough.
func (j *Judge) isUnconfirmed(t *trial, f finding) bool {
	if f.key == "" || t.blamed {
		return false
	}
	times := 0
	for _, number := range j.plays(t) {
		if slices.ContainsFunc(j.trials[number].findings, func(other finding) bool { return other.key == f.key }) {
			times++
		}
	}
	return times < f.times
}

// Unconfirmed reports whether a trial has a finding that playing it again could confirm.
func (j *Judge) Unconfirmed(trial int) bool {
	t := j.trials[trial]
	return slices.ContainsFunc(t.findings, func(f finding) bool {
		return j.isUnconfirmed(t, f) && len(j.plays(t)) <= f.times && (!f.loss || !j.sources.losesPlain)
	})
}

// Loses reports whether a trial has lost an event, and plain events might be lost as well.
func (j *Judge) Loses(trial int) bool {
	return slices.ContainsFunc(j.trials[trial].findings, func(f finding) bool { return f.loss })
}

// weigh takes the blame off a scenario's own requests, if its finding has proved to be chance.
func (j *Judge) weigh(t *trial, f finding) finding {
	chance := j.isUnconfirmed(t, f) && len(j.plays(t)) > 1
	switch {
	case f.loss && (chance || j.sources.losesPlain):
		f.problem, f.Advice, f.grave = diagnosis.LostAtRandom, diagnosis.LostAtRandom.Explain(""), true
		f.Fault, f.reproduce = "", ""
	case chance:
		f.problem, f.Advice, f.Status = diagnosis.Erratic, diagnosis.Erratic.Explain(""), record.Warn
	}
	return f
}
