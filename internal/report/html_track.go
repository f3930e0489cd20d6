package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// sheetRows is how many rows fold together, which spares a browser laying
	// out thousands at once.
	sheetRows = 100
	// The time axis is linear below about axisKnee seconds and logarithmic above.
	// It spans at least axisLeast, which holds Sursa's whole schedule.
	axisKnee  = 10
	axisLeast = 4 * 24 * 3600
	// markGap is the room that a mark needs, in per cent of the axis.
	markGap = 2.8
)

// track is what one scenario sent: a row for each delivery, and between them
// its captions and its webhooks' changes.
type track struct {
	order    int
	rows     []*lane
	lanes    map[laneKey]*lane
	names    map[string]string // of webhooks, by id
	start    *float64
	longest  float64
	Requests int
}

type laneKey struct {
	webhook, event string
	delivery       int64
}

// lane is one delivery, or else a Note.
type lane struct {
	Note string

	Type, EventID, Webhook string
	Sequence               int64
	Marks                  []mark
	// Start is when it began, counted from the scenario's first row.
	Start string
	first float64
}

// mark is one request.
type mark struct {
	// Label names it, and Sign stands in its circle or square.
	Label, Sign string
	Extra       bool
	// Status is that of a result with the same colour.
	Status                      string
	Answer, Latency, Next, Said string
	// After counts seconds from the lane's first request.
	After float64
	X     float64
}

func (t *track) step(s *record.Step) {
	if s.Caption != "" {
		t.rows = append(t.rows, &lane{Note: oneLine(s.Caption)})
	}
}

func (t *track) webhook(w *record.Webhook) {
	if t.names == nil {
		t.names = map[string]string{}
	}
	t.names[w.WebhookID] = w.Name
	if words := change(w); words != "" {
		t.rows = append(t.rows, &lane{Note: oneLine("Webhook " + w.Name + " " + words), Start: t.since(w.ElapsedS)})
	}
}

func (t *track) attempt(a *record.Attempt) {
	if t.Requests++; t.lanes == nil {
		t.lanes = map[laneKey]*lane{}
	}
	key := laneKey{a.WebhookID, a.EventID, a.DeliveryID}
	l := t.lanes[key]
	if l == nil {
		l = &lane{Type: oneLine(a.EventType), EventID: oneLine(a.EventID), Sequence: a.Sequence, first: a.ElapsedS, Start: t.since(a.ElapsedS)}
		if len(t.names) > 1 {
			l.Webhook = oneLine(t.names[a.WebhookID])
		}
		t.lanes[key], t.rows = l, append(t.rows, l)
	}
	m := mark{
		Label: fmt.Sprint("attempt ", a.Attempt, prefixed(", ", oneLine(a.Injected))), Sign: strconv.Itoa(a.Attempt), Status: record.Fail,
		Answer: oneLine(a.Answer()), Latency: record.Latency(a.DurationMS), Next: oneLine(a.Next()), After: max(a.ElapsedS-l.first, 0),
	}
	switch a.Outcome {
	case record.Succeeded, record.Right:
		m.Status = record.Pass
	case record.Unverified:
		m.Status = record.Unverified
	}
	if a.Extra() {
		m.Extra, m.Label = true, cmp.Or(oneLine(a.Injected), "probe")
		m.Sign = map[string]string{record.Pass: "✓", record.Fail: "✕", record.Unverified: "?"}[m.Status]
	}
	if m.Status != record.Pass {
		m.Said = strings.Clone(text.Excerpt(cmp.Or(a.Detail, diagnosis.Gist(a.Response)), 200))
	}
	l.Marks, t.longest = append(l.Marks, m), max(t.longest, m.After)
}

// since writes a time as counted from the first one that it was given.
func (t *track) since(elapsed float64) string {
	if t.start == nil {
		t.start = &elapsed
	}
	return offsetText(elapsed - *t.start)
}

func offsetText(seconds float64) string {
	if seconds < 1 {
		return "+0s"
	}
	return "+" + record.Span(seconds)
}

// At says when the request went.
func (m mark) At() string { return offsetText(m.After) }

// Last returns the lane's latest request.
func (l *lane) Last() mark { return l.Marks[len(l.Marks)-1] }

// x places a number of seconds on the axis, in per cent.
func (t *track) x(seconds float64) float64 {
	return 100 * math.Log1p(seconds/axisKnee) / math.Log1p(max(t.longest, axisLeast)/axisKnee)
}

// place sets the marks' positions, nudging apart those that would overlap.
func (t *track) place(marks []mark) {
	gap := min(markGap, 100/float64(len(marks)))
	next := 0.0
	for i := range marks {
		room := 100 - gap*float64(len(marks)-1-i)
		x := min(max(t.x(marks[i].After), next), room)
		marks[i].X, next = math.Round(x*10)/10, x+gap
	}
}

type tick struct {
	Label string
	X     float64
}

// Ticks labels the axis.
func (t *track) Ticks() []tick {
	const minute, hour, day = 60, 3600, 24 * 3600
	ticks := []tick{{"0", 0}}
	for _, s := range []float64{minute, 5 * minute, 30 * minute, 2 * hour, 12 * hour, 3 * day, 30 * day, 365 * day} {
		if s <= max(t.longest, axisLeast) {
			ticks = append(ticks, tick{record.Span(s), math.Round(t.x(s)*10) / 10})
		}
	}
	return ticks
}

// sheet is a run of rows under one axis.
type sheet struct {
	// Title is set on those that are folded.
	Title string
	Rows  []*lane
}

// Sheets lays the track out.
func (t *track) Sheets() []sheet {
	var sheets []sheet
	for rows := range slices.Chunk(t.rows, sheetRows) {
		troubled := 0
		for _, l := range rows {
			if t.place(l.Marks); slices.ContainsFunc(l.Marks, func(m mark) bool { return m.Status != record.Pass }) {
				troubled++
			}
		}
		s := sheet{Rows: rows}
		if from := len(sheets) * sheetRows; from > 0 {
			s.Title = fmt.Sprintf("Rows %d to %d%s", from+1, from+len(rows), prefixed(": ", counted(troubled, "with a failed request")))
		}
		sheets = append(sheets, s)
	}
	return sheets
}
