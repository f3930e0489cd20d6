package tui

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/internal/ledger"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// The axis runs from under the shortest wait to over the longest, in seconds.
const (
	axisFrom = 30.0
	axisTo   = 30 * 3600.0
)

// The columns on both sides of the axis.
const (
	leadWidth = 24
	noteWidth = 21
	// notesFrom is the least width at which a wait is explained beside its bar.
	notesFrom = 76
)

// axis places waits on a logarithmic scale of so many cells.
type axis int

func (a axis) scale() float64 { return float64(a-2) / math.Log(axisTo/axisFrom) }

func (a axis) cell(seconds float64) int {
	return int(math.Round(math.Log(max(min(seconds, axisTo), axisFrom)/axisFrom) * a.scale()))
}

// wait is one wait between attempts, in seconds. A future wait has only its
// nominal length.
type wait struct{ nominal, jittered, retryAfter, passed float64 }

// bar draws a wait: the range of its jitter around the nominal length, the draw
// within that, and the stretch that a Retry-After added.
func (a axis) bar(w wait) string {
	centre, reach := a.cell(w.nominal), max(int(math.Round(math.Log(1+sender.Jitter)*a.scale())), 1)
	drawn, end := -1, -1
	if w.jittered > 0 {
		drawn = centre + int(math.Round((w.jittered/w.nominal-1)/sender.Jitter*float64(reach)))
		end = drawn
		if w.retryAfter > w.jittered {
			end = max(a.cell(w.retryAfter), drawn+1)
		}
	}
	passed := end
	if w.passed < max(w.jittered, w.retryAfter) {
		passed = min(a.cell(w.passed), end-1)
	}
	var b strings.Builder
	run, runInk := "", plain
	for x := range min(max(end, centre+reach)+1, int(a)) {
		sign, i := "┄", dim
		switch {
		case x == end && end != drawn:
			sign, i = "◆", asked
		case x == drawn:
			sign, i = "●", accent
		case x == centre && x < end:
			sign, i = "┿", accent
		case x == centre:
			sign = "┊"
		case x > drawn && x < end:
			sign, i = "═", asked
		case x >= centre-reach && x <= centre+reach:
			sign = "░"
		case x < end:
			sign, i = "━", accent
		}
		if x > passed && x < end && x != drawn {
			i = dim
		}
		if i != runInk {
			b.WriteString(runInk.on(run))
			run, runInk = "", i
		}
		run += sign
	}
	return b.String() + runInk.on(run)
}

// labels names the nominal waits along the axis, as far as they fit.
func (a axis) labels() string {
	line := ""
	for attempt := 1; attempt < sender.MaxAttempts; attempt++ {
		seconds := sender.ScheduledWait(attempt).Seconds()
		label := record.Span(seconds)
		if gap := a.cell(seconds) - (len(label)-1)/2 - len(line); gap > 0 {
			line += repeat(" ", gap) + label
		}
	}
	return line
}

func (m *model) timelinePane(width, height int) []string {
	// With nothing selected, an untried delivery shows the schedule.
	d, title := &ledger.Delivery{History: ledger.History{State: record.Pending}}, heading.on("schedule")
	if m.delivery != nil {
		d, title = m.delivery, heading.on("timeline")+" "+bold.on(deliveryTitle(m.delivery))
	}
	legend := dim.on("┊ nominal  ░ ±20%  ") + accent.on("●") + dim.on(" jittered  ") + asked.on("◆") + dim.on(" Retry-After")
	note := noteWidth
	if width < notesFrom {
		note = 7
	}
	a := axis(width - leadWidth - note - 1)
	var rows []string
	chosen, waits := m.chosenTry(), false
	// focus is the row to keep in view: the newest, unless the user chose a request.
	focus := 0
	for t, incident := range d.Timeline() {
		if incident != nil {
			rows = append(rows, m.incidentRows(incident, width)...)
		} else {
			rows = append(rows, m.tryRow(d, t, t == d.Attempts[chosen], a))
			waits = waits || !t.Extra() && t.NominalS > 0 && t.Failures < record.PauseAfter
		}
		if m.try < 0 || t != nil && t == d.Attempts[chosen] {
			focus = len(rows) - 1
		}
	}
	for n := max(d.Made, 0) + 1; d.State == record.Pending && n <= sender.MaxAttempts; n++ {
		rows, waits = append(rows, m.comingRow(d, n, n == d.Made+1, a)), true
	}
	room := height - 2
	rows = rows[window(0, focus, len(rows), room):]
	rows = rows[:min(len(rows), room)]
	if waits {
		rows = append(rows, m.fit(dim.on("  wait, on a log scale"), leadWidth)+dim.on(a.labels()))
	} else {
		legend = ""
	}
	if chosen >= 0 {
		attempt := d.Record(d.Attempts[chosen])
		words := m.wrap(plain, describe.Why(attempt)+" Outcome: "+attempt.Next()+".", width-3)
		if len(rows)+len(words) < height-1 {
			rows = append(append(rows, ""), m.hang("  ", words)...)
		}
	}
	return exactly(append([]string{m.rule(title, width, legend)}, rows...), height)
}

func (m *model) tryRow(d *ledger.Delivery, t *ledger.Attempt, chosen bool, a axis) string {
	number := strconv.Itoa(t.Number)
	if t.Extra() {
		number = "+"
	}
	row := m.fit(pointer(chosen)+bold.on(number)+m.right(dim.on("+"+record.Span(t.ElapsedS)), 9)+" "+answerInk(t).on(answerSign(t)+" "+answerWord(t)), leadWidth)
	switch {
	case t.Extra():
		words, _, _ := strings.Cut(d.Record(t).Next(), " (")
		return row + asked.on(t.Injected+": ") + answerInk(t).on(words)
	case t.NominalS <= 0:
		return row + answerInk(t).on(d.Record(t).Next()) + dim.on(" ("+record.Latency(t.DurationMS)+")")
	}
	w := wait{t.NominalS, t.JitteredS, t.RetryAfterS, math.Inf(1)}
	if t == d.Last() && d.State == record.Pending {
		w.passed = m.now - t.ElapsedS
	}
	note := dim.on(fmt.Sprintf(" %s %+d%%", record.Span(t.NominalS), int(math.Round(100*(t.JitteredS/t.NominalS-1)))))
	switch {
	case t.Failures >= record.PauseAfter:
		return row + bad.on(d.Record(t).Next())
	case t.RetryAfterS > t.JitteredS:
		note = asked.on(" Retry-After")
	}
	row += m.fit(a.bar(w), int(a)+1) + m.right(record.Span(t.WaitS), 6)
	if m.width < notesFrom {
		return row
	}
	return row + " " + note
}

var incidentInks = map[describe.Tone]ink{describe.Harm: waiting, describe.Trouble: bad, describe.Relief: accent, describe.Neutral: dim}

// incidentRows is a fault, a change of a process or a call, in up to two rows.
// The detail has all its words.
func (m *model) incidentRows(incident *ledger.Incident, width int) []string {
	h := describe.Incident(incident.Record)
	i := incidentInks[h.Tone]
	lead := "   " + m.right(dim.on("+"+record.Span(incident.ElapsedS)), 9) + " " + i.on(h.Sign+" "+h.Label) + " "
	lead = m.fit(lead, max(leadWidth, m.cells(lead)))
	room := width - m.cells(lead)
	lines := m.wrap(i, text.Excerpt(h.Words, 3*width), room-1)
	if len(lines) > 2 {
		lines = []string{lines[0], lines[1] + i.on("…")}
	}
	return m.hang(lead, exactly(lines, max(len(lines), 1)))
}

// comingRow is an attempt that has not been made, and the wait if it fails.
func (m *model) comingRow(d *ledger.Delivery, n int, next bool, a axis) string {
	lead := dim.on(fmt.Sprintf("  %d", n))
	if next && d.UpNext() && d.Webhook.State == record.Active {
		lead = "  " + bold.on(strconv.Itoa(n)) + m.right(dim.on("+"+record.Span(max(d.DueS, m.now))), 9) + waiting.on(" ○ next")
	}
	nominal := sender.ScheduledWait(n).Seconds()
	if nominal == 0 {
		return m.fit(lead, leadWidth) + dim.on("the last attempt")
	}
	return m.fit(lead, leadWidth) + m.fit(a.bar(wait{nominal: nominal}), int(a)+1) + m.right(dim.on(record.Span(nominal)), 6)
}
