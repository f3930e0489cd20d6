package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// durableSign marks a point whose write outlives a crash.
const durableSign = "●"

// trace prints each path as it comes, and then where its event was found.
type trace struct {
	// results prints the start of the run, its progress and whatever goes wrong.
	*results
	paths []*record.Path
	// shown holds, by source and event, the latest reading that showed the event.
	shown map[sighting]record.Showing
	calls map[string][]*record.Call
}

type sighting struct{ source, eventID string }

// Trace returns the plain view of the paths of events.
func Trace(c *Console) record.Sink {
	t := &trace{results: newResults(c), shown: map[sighting]record.Showing{}, calls: map[string][]*record.Call{}}
	return func(r record.Record) error { return c.locked(func() { t.add(r) }) }
}

func (t *trace) add(r record.Record) {
	switch r := r.(type) {
	case *record.Path:
		t.paths = append(t.paths, r)
		if !t.Quiet {
			t.path(r)
		}
	case *record.Reading:
		for id, showing := range r.Shows {
			// A later event for the card takes this one's place in the state.
			if showing.IDs+showing.Marks > 0 {
				t.shown[sighting{r.Source, id}] = showing
			}
		}
	case *record.Call:
		for _, id := range r.EventIDs {
			t.calls[id] = append(t.calls[id], r)
		}
	case *record.Result:
		if r.Status == record.Pass || r.Status == record.Unverified { // found says what could not be seen
			return
		}
	case *record.Summary:
		t.summary(r)
		return
	}
	t.results.add(r)
}

func (t *trace) path(p *record.Path) {
	rows := [][]string{{"     at", "   took", "from", "to", " ", ""}}
	for _, point := range p.Points {
		from, to := describe.PointEnds(point)
		took, sign := "", ""
		if point.TookMS > 0 {
			took = record.Latency(point.TookMS)
		}
		if point.Durable {
			sign = durableSign
		}
		rows = append(rows, []string{fmt.Sprintf("%7s", record.Latency(point.AtMS)), fmt.Sprintf("%7s", took), from, to, sign, describe.PointWords(point)})
	}
	lines := describe.Columns(rows)
	t.gap()
	t.printf("%s  %s", t.paint(text.Bold, describe.PathTitle(p)), t.paint(text.Dim, text.Safe(p.EventID)))
	t.printf("  %s", t.paint(text.Dim, lines[0]))
	inks := map[record.PointKind]text.Ink{record.PointRead: text.Dim, record.PointCall: text.Cyan, record.PointAnswer: text.Green}
	for i, point := range p.Points {
		t.printf("  %s", t.paint(inks[point.Kind], lines[i+1]))
	}
	t.gap()
}

func (t *trace) summary(s *record.Summary) {
	durable := func(p *record.Path) bool {
		return slices.ContainsFunc(p.Points, func(point record.Point) bool { return point.Durable })
	}
	if !t.Quiet && slices.ContainsFunc(t.paths, durable) {
		t.printf("%s", t.paint(text.Dim, durableSign+" marks a write that outlives a crash."))
		t.gap()
	}
	for _, p := range t.paths {
		t.found(p)
	}
	word, colour := "TRACED", text.Green
	switch {
	case ending(s) != "":
		word, colour = ending(s), text.Yellow
	case s.Verdict == record.VerdictFailed:
		word, colour = "FAILED", text.Red
	}
	if !t.Quiet {
		t.gap()
	}
	t.printf("%s  %s, in %s.", t.paint(text.Bold|colour, word), text.Count(len(t.paths), "path", "paths"), record.Latency(s.DurationMS))
	for _, note := range s.Notes {
		t.field("", "Note", note)
	}
	t.verbatimField("", "Logs", describe.OutputFiles(t.run.OutputFiles))
}

// found says where the work and the state of a path's event were seen.
func (t *trace) found(p *record.Path) {
	t.printf("%s", t.paint(text.Bold, describe.PathTitle(p)))
	handled := t.shown[sighting{record.SourceHandled, p.EventID}]
	work := callCounts(t.calls[p.EventID])
	if times := cmp.Or(handled.IDs, handled.Marks); times > 0 {
		work = append(work, "--handled shows it "+text.Count(times, "time", "times"))
	}
	t.field(resultIndent, "Work", cmp.Or(strings.Join(work, "; "), "None was seen. --outbound counts calls as work, and --handled reads a log or a table."))
	t.evidence(handled)

	state, seen := t.shown[sighting{record.SourceState, p.EventID}]
	where := "None was seen. --state reads each card's current title."
	if seen {
		where = "The card shows it"
	}
	t.field(resultIndent, "State", where)
	t.evidence(state)
}

// evidence quotes the start of each line that shows an event, since a row may hold a whole card.
func (t *trace) evidence(s record.Showing) {
	var starts []string
	for _, line := range s.Lines {
		starts = append(starts, text.Clip(line, statusWidth))
	}
	t.quote(resultIndent+strings.Repeat(" ", labelWidth), strings.Join(starts, "\n"), 3)
}

// callCounts says how many calls went to each outbound service, as in "2 calls to SLACK_URL".
func callCounts(calls []*record.Call) []string {
	counts := map[string]int{}
	var services []string
	for _, call := range calls {
		if call.Service == record.ServiceAPI {
			continue
		}
		if counts[call.Service] == 0 {
			services = append(services, call.Service)
		}
		counts[call.Service]++
	}
	var words []string
	for _, service := range services {
		words = append(words, text.Count(counts[service], "call", "calls")+" to "+service)
	}
	return words
}
