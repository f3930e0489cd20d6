package judge

import (
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Trace is how the sources show an event.
type Trace struct {
	// Times is how often it shows as handled.
	Times int
	// Held is set if --state shows it as its card's current event.
	Held bool
}

// Traces returns, for each step of the latest trial, how the last event that it made shows.
func (j *Judge) Traces() map[int]Trace {
	traces := map[int]Trace{}
	for _, e := range j.current.events {
		traces[e.Step] = Trace{Times: j.mostTimes(e), Held: held{}.test(j, e) == Met}
	}
	return traces
}

// Unstall lets the work of a receiver that had stalled be observed again, once it
// has been started afresh.
func (j *Judge) Unstall() { j.sources.stalled = "" }

// Recount makes these the only results that count towards the verdict. A soak grades
// each history and each replay, and reports a few. Since nobody wrote its expectations,
// one that lacks only a flag leaves it partly verified.
func (j *Judge) Recount(results []*record.Result) {
	j.tally = tally{habits: j.tally.habits, notes: j.tally.notes, drawn: true}
	for _, result := range results {
		j.tally.add(result)
		if result.Status == record.Unverified {
			j.tally.partial = true
			j.tally.undecided = j.tally.undecided || len(result.Needs) == 0
		}
	}
}
