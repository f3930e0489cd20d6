package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/ledger"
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

// track is what one scenario sent: a row for each delivery, and between them its
// captions, its webhooks' changes and its incidents.
type track struct {
	scenario string
	// judged is set once its scenario has a result.
	judged bool
	rows   []trackRow
	drawn  map[*ledger.Delivery]bool
	// names holds the names of its webhooks. A scenario that is played again uses the same.
	names    map[string]bool
	longest  float64
	Requests int
}

// trackRow is a delivery, an incident or a note.
type trackRow struct {
	delivery *ledger.Delivery
	incident *ledger.Incident
	note     string
	// elapsed is negative for a caption, which has no time.
	elapsed float64
}

func newTrack(scenario string) *track {
	return &track{scenario: oneLine(scenario), drawn: map[*ledger.Delivery]bool{}, names: map[string]bool{}}
}

// lane is a row as it is drawn: one delivery, or else a Note.
type lane struct {
	Note string
	// Tone is the class of a Note.
	Tone string

	Type, EventID, Webhook string
	Sequence               int64
	Marks                  []mark
	// Last is its latest request, and Fault the first fault that it met.
	Last  mark
	Fault string
	// Start is when it began, counted from the scenario's first row.
	Start string
}

// mark is one request or incident.
type mark struct {
	// Label names it, and Sign stands in its shape.
	Label, Sign     string
	Extra, Incident bool
	// Status is the class that colours it: a result's status, or an incident's tone.
	Status                      string
	Answer, Latency, Next, Said string
	// After counts seconds from the lane's first request.
	After float64
	X     float64
}

func (t *track) step(s *record.Step) {
	if s.Caption != "" {
		t.rows = append(t.rows, trackRow{note: oneLine(s.Caption), elapsed: -1})
	}
}

func (t *track) webhook(w *record.Webhook) {
	t.names[w.Name] = true
	if words := change(w); words != "" {
		t.rows = append(t.rows, trackRow{note: oneLine("Webhook " + w.Name + " " + words), elapsed: w.ElapsedS})
	}
}

func (t *track) incident(incident *ledger.Incident) {
	t.rows = append(t.rows, trackRow{incident: incident, elapsed: incident.ElapsedS})
}

func (t *track) attempt(a *record.Attempt, added ledger.Entry) {
	t.Requests++
	d := added.Delivery
	if !t.drawn[d] {
		t.drawn[d] = true
		t.rows = append(t.rows, trackRow{delivery: d, elapsed: a.ElapsedS})
	}
	if added.Attempt.Failed() {
		added.Attempt.Text = strings.Clone(text.Excerpt(cmp.Or(a.Detail, diagnosis.Gist(a.Response)), 200))
	}
	t.longest = max(t.longest, a.ElapsedS-d.Attempts[0].ElapsedS)
}

// lanes draws the rows. An incident of a delivery is drawn in that delivery's lane.
func (t *track) lanes() []*lane {
	var lanes []*lane
	start := -1.0
	for _, row := range t.rows {
		l := &lane{Note: row.note}
		switch {
		case row.delivery != nil:
			l = t.deliveryLane(row.delivery)
		case row.incident != nil && !row.incident.Between:
			continue
		case row.incident != nil:
			m := incidentMark(row.incident)
			l.Note, l.Tone = m.Sign+" "+m.Label+": "+m.Next, m.Status
		}
		if start < 0 {
			start = row.elapsed
		}
		if row.elapsed >= 0 {
			l.Start = offsetText(row.elapsed - start)
		}
		lanes = append(lanes, l)
	}
	return lanes
}

func (t *track) deliveryLane(d *ledger.Delivery) *lane {
	l := &lane{Type: oneLine(d.EventType), EventID: oneLine(d.EventID), Sequence: d.Sequence}
	if len(t.names) > 1 {
		l.Webhook = oneLine(d.Webhook.Name)
	}
	first := d.Attempts[0].ElapsedS
	for a, incident := range d.Timeline() {
		switch {
		case a != nil:
			l.Last = attemptMark(d, a)
			l.Last.After = max(a.ElapsedS-first, 0)
			l.Marks = append(l.Marks, l.Last)
		case !incident.Between:
			m := incidentMark(incident)
			m.After = max(incident.ElapsedS-first, 0)
			l.Marks = append(l.Marks, m)
			if f, ok := incident.Record.(*record.Fault); ok && f.Change == record.Fired {
				l.Fault = cmp.Or(l.Fault, m.Next)
			}
		}
	}
	t.place(l.Marks)
	return l
}

func attemptMark(d *ledger.Delivery, brief *ledger.Attempt) mark {
	a := d.Record(brief)
	m := mark{
		Label: fmt.Sprint("attempt ", a.Attempt, prefixed(", ", oneLine(a.Injected))), Sign: strconv.Itoa(a.Attempt), Status: record.Fail,
		Answer: oneLine(a.Answer()), Latency: record.Latency(a.DurationMS), Next: oneLine(a.Next()), Said: brief.Text,
	}
	switch {
	case !brief.Failed():
		m.Status = record.Pass
	case a.Outcome == record.Unverified:
		m.Status = record.Unverified
	}
	if a.Extra() {
		m.Extra, m.Label = true, cmp.Or(oneLine(a.Injected), "probe")
		m.Sign = map[string]string{record.Pass: "✓", record.Fail: "✕", record.Unverified: "?"}[m.Status]
	}
	return m
}

func incidentMark(incident *ledger.Incident) mark {
	h := describe.Incident(incident.Record)
	return mark{Incident: true, Sign: h.Sign, Label: oneLine(h.Label), Status: string(h.Tone), Next: oneLine(h.Words)}
}

func offsetText(seconds float64) string {
	if seconds < 1 {
		return "+0s"
	}
	return "+" + record.Span(seconds)
}

// At says when the request went.
func (m mark) At() string { return offsetText(m.After) }

// End is where the lane's last mark stands.
func (l *lane) End() float64 { return l.Marks[len(l.Marks)-1].X }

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
	for rows := range slices.Chunk(t.lanes(), sheetRows) {
		troubled := 0
		for _, l := range rows {
			if slices.ContainsFunc(l.Marks, func(m mark) bool { return !m.Incident && m.Status != record.Pass }) {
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
