package report

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// entry is what the file reports keep of a result. Its text is Safe, which
// leaves each format only its own escaping to do.
type entry struct {
	*outcome
	Name, File string
	Known      bool
	// Gist is the reason for the status, in one line.
	Gist        string
	Brief, Full []describe.Section
	DurationMS  float64
	Track       *track
	// Anchor numbers the results of a run from 1.
	Anchor int
}

func newEntry(r *record.Result, t *track) *entry {
	e := &entry{
		outcome: outcomeOf(r), Name: oneLine(r.Name), File: oneLine(r.File), Known: r.Known, Gist: describe.Gist(r),
		Brief: describe.Result(r, describe.Brief), Full: describe.Result(r, describe.Full),
		DurationMS: r.DurationMS, Track: t,
	}
	if e.Name == e.ID {
		e.Name = ""
	}
	return e
}

// Word is the entry's status as a report says it.
func (e *entry) Word() string {
	if e.Known && e.Status == record.Warn {
		return "known failure"
	}
	return text.Safe(e.Status)
}

// finding returns the section of a finding, counted from 0 with the decisive ones
// first, or nil if the layout had no room for it.
func (e *entry) finding(n int) *describe.Section {
	for i, s := range e.Full {
		if s.Status == "" {
			continue
		}
		if n == 0 {
			return &e.Full[i]
		}
		n--
	}
	return nil
}

// Advice returns the parts that give the cause and the fix.
func (e *entry) Advice() []describe.Part {
	var advice []describe.Part
	for _, s := range e.Brief {
		for _, p := range s.Parts {
			if p.Label == describe.CauseLabel || p.Label == describe.FixLabel {
				advice = append(advice, p)
			}
		}
	}
	return advice
}

// explaining returns the entry with a part that names the results which follow from it.
func (e *entry) explaining(followers overview) *entry {
	if len(followers) == 0 {
		return e
	}
	part := describe.Part{Label: "Explains", Form: describe.Prose, Text: oneLine(followers.ids())}
	root := *e
	root.Brief = append(slices.Clip(e.Brief), describe.Section{Parts: []describe.Part{part}})
	return &root
}
