package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// tally is what the results so far add up to.
type tally struct {
	results      record.Results
	roots        []root
	habits       map[diagnosis.Problem]bool
	needs, notes []string
	// partial is set when something could not be tried, and undecided when
	// something was tried and got no verdict.
	partial, undecided bool
	// drawn is set if the results are a soak's.
	drawn bool
}

func (t *tally) count(f finding) {
	if f.problem.Reach() == diagnosis.Habit {
		t.habits[f.problem] = true
	}
	if f.Status == record.Unverified {
		t.partial = true
		t.undecided = t.undecided || !f.untried
	}
}

func (t *tally) add(result *record.Result) {
	t.results.Add(result.Status)
	for _, flag := range result.Needs {
		if result.Status != record.Fail && !slices.Contains(t.needs, flag) {
			t.needs = append(t.needs, flag)
		}
	}
}

// origin returns the result that another one follows from, or else that one itself.
func (t *tally) origin(result *record.Result) *record.Result {
	for _, r := range t.roots {
		if r.result.ID == result.Follows {
			return r.result
		}
	}
	return result
}

// Note adds a sentence to the summary.
func (j *Judge) Note(note string) {
	if !slices.Contains(j.tally.notes, note) {
		j.tally.notes = append(j.tally.notes, note)
	}
}

// Summarise adds the results and the verdict to a summary. A run that has not
// finished has failed or has no verdict.
func (j *Judge) Summarise(s *record.Summary, finished bool) {
	t := &j.tally
	s.Results, s.Needs, s.Verifies = t.results, t.needs, j.health.verifies()
	s.Notes = slices.Concat(t.notes, j.coverage())
	// What a user's own scenario expects must be seen in full.
	complete := j.Complete || !j.Probing && !t.drawn
	switch verified := t.results.Pass + t.results.Warn + t.results.Unverified; {
	case t.results.Fail > 0:
		s.Verdict = record.VerdictFailed
	case !finished, verified == 0, t.undecided, t.partial && complete:
		s.Verdict = record.VerdictUnverified
	case t.partial:
		s.Verdict = record.VerdictPartly
	default:
		s.Verdict = record.VerdictPassed
	}
}

// coverage says what the run has learnt of how far its evidence goes.
func (j *Judge) coverage() []string {
	var notes []string
	s := &j.sources
	if j.Probing && len(s.handledTypes) > 0 && !j.Named {
		types := strings.Join(slices.Sorted(maps.Keys(s.handledTypes)), ", ")
		notes = append(notes, "Seen handled: "+types+". Only "+j.Handles[0]+" had to be; --events names more.")
	}
	if once := s.once(func(e *event) int { return e.work.count(s.showsIDs) }); once > 1 && j.Once == 0 {
		notes = append(notes, fmt.Sprintf("An ordinary event shows %s in --handled, and that was taken to mean once. --once sets the number.", timesWord(once)))
	}
	if f := j.faults; f.fired+f.missed > 0 && !j.tally.drawn {
		notes = append(notes, fmt.Sprintf("%d of %s fired.", f.fired, text.Count(f.fired+f.missed, "fault", "faults")))
	}
	return notes
}
