package judge

import (
	"fmt"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// totals is what the results so far add up to.
type totals struct {
	results record.Results
	// findings holds the results that have any.
	findings     []*record.Result
	gaps         []record.Gap
	needs, notes []string
	// completed is set if nothing has cut the run short.
	completed bool
	soak      *record.Soak
}

func (j *Judge) addResult(result *record.Result) {
	t := &j.totals
	t.results.Add(result.Status)
	t.gaps = appendNew(t.gaps, result.Gap)
	if len(result.Findings) > 0 {
		t.findings = append(t.findings, result)
	}
	if result.Status != record.Fail {
		t.needs = appendNew(t.needs, result.Needs...)
	}
}

// has reports whether a result has reported a problem.
func (t *totals) has(p diagnosis.Problem) bool {
	return slices.ContainsFunc(t.findings, func(r *record.Result) bool {
		return slices.ContainsFunc(r.Findings, func(f record.Finding) bool { return f.Problem == string(p) })
	})
}

// appendNew appends those of values that are not zero, and not in the list yet.
func appendNew[T comparable](list []T, values ...T) []T {
	var zero T
	for _, value := range values {
		if value != zero && !slices.Contains(list, value) {
			list = append(list, value)
		}
	}
	return list
}

// origin returns the result that another one follows from, or else that one itself.
func (t *totals) origin(result *record.Result) *record.Result {
	for _, r := range t.findings {
		if r.ID == result.Follows {
			return r
		}
	}
	return result
}

func (j *Judge) note(sentence string) { j.totals.notes = appendNew(j.totals.notes, sentence) }

// Summarise adds the results and the verdict to a summary. A run that has not
// finished has failed or has no verdict.
func (j *Judge) Summarise(s *record.Summary) {
	t := &j.totals
	s.Results, s.Needs, s.Verifies = t.results, t.needs, j.trouble.verifies()
	s.Notes = slices.Concat(t.notes, j.coverage())
	s.Soak = t.soak
	if j.isCheckOfWork() {
		s.Work = j.Work()
	}
	partial := slices.Contains(t.gaps, record.Untried)
	switch verified := t.results.Pass + t.results.Warn + t.results.Unverified; {
	case t.results.Fail > 0:
		s.Verdict = record.VerdictFailed
	case !t.completed, verified == 0, slices.ContainsFunc(t.gaps, j.PreventsVerdict):
		s.Verdict = record.VerdictUnverified
	case partial:
		s.Verdict = record.VerdictPartly
	default:
		s.Verdict = record.VerdictPassed
	}
}

// PreventsVerdict reports whether a result with that gap leaves the run unverified.
func (j *Judge) PreventsVerdict(gap record.Gap) bool {
	return gap == record.Undecided || gap == record.Untried && j.settings.Complete
}

// isCheckOfWork reports whether probes have seen the receiver at work.
func (j *Judge) isCheckOfWork() bool {
	return j.sources.shown > 0 && j.current != nil && j.current.scenario.Focused
}

// coverage says what the run has learnt of how far its evidence goes.
func (j *Judge) coverage() []string {
	var notes []string
	if j.isCheckOfWork() && !j.settings.Named {
		notes = append(notes, "Only "+j.controlType()+" had to be handled; --events names more.")
	}
	for _, source := range j.Silent() {
		if j.isCheckOfWork() && source != record.SourceHandled {
			notes = append(notes, "No call to "+source+" held an event's id or title, so its calls were not checked.")
		}
	}
	if once := j.usual(j.controlType(), record.SourceHandled); once > 1 && j.settings.Once == 0 {
		notes = append(notes, fmt.Sprintf("An ordinary event shows %s in --handled, and that was taken to mean once. --once sets the number.", timesWord(once)))
	}
	if f := j.faults; f.fired+f.missed > 0 && j.totals.soak == nil {
		notes = append(notes, fmt.Sprintf("%d of %s fired.", f.fired, text.Count(f.fired+f.missed, "fault", "faults")))
	}
	return notes
}
