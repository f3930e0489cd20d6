package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/internal/ledger"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// tally is a count with its word and its sign.
type tally struct {
	n          int
	word, sign string
	ink        ink
}

// tallies writes the counts that are not zero, in words and in short.
func tallies(counts ...tally) (long, short string) {
	for _, c := range counts {
		if c.n > 0 {
			long += " " + c.ink.on(strconv.Itoa(c.n)+" "+c.word) + " "
			short += " " + c.ink.on(c.sign+" "+strconv.Itoa(c.n)) + " "
		}
	}
	return long, short
}

func (m *model) titleBar() string {
	r := m.run
	left := brand.on(" sursa-sim ") + " " + bold.on(r.plan.Command)
	if len(m.board.runs) > 1 {
		left += dim.on(fmt.Sprintf(" run %d/%d", slices.Index(m.board.runs, r)+1, len(m.board.runs)))
	}
	if gone, searching := r.activity.Share(m.wall); searching {
		left += "  " + meter(accent, int(gone*10), 10)
	}
	if m.onResults() {
		if r.plan.Scenarios > 0 {
			c := r.results
			done := c.Pass + c.Fail + c.Warn + c.Unverified + c.Skip
			left += "  " + meter(accent, min(done, r.plan.Scenarios)*10/r.plan.Scenarios, 10) + fmt.Sprintf(" %d/%d", done, r.plan.Scenarios)
		}
		long, short := resultTallies(r.results)
		return m.spread(left, " ", m.width, long, short)
	}
	// At the real pace an idle screen is redrawn only once a minute.
	left += "  " + dim.on("clock ") + bold.on(face(m.now, r.clock.Rate != 1 || m.counting()))
	if r.clock.Held {
		left += " " + selected.on(" HELD ")
	} else if r.clock.Pace != "" {
		left += "  " + dim.on("pace ") + plain.on(r.clock.Pace)
	}
	long, short := deliveryTallies(m.counts, r.Wrong)
	return m.spread(left, " ", m.width, long, short)
}

func deliveryTallies(c record.Summary, wrong int) (long, short string) {
	return tallies(tally{c.Succeeded, "delivered", "✓", good}, tally{c.Exhausted, "exhausted", "✗", bad},
		tally{c.Cancelled, "cancelled", "-", bad}, tally{c.Pending, "pending", "○", waiting}, tally{wrong, "wrong", "!", bad})
}

// seen writes the counts of the title bar as plain text, for the scrollback.
func (r *run) seen() string {
	long, _ := deliveryTallies(r.counts(), r.Wrong)
	if r.plan.Judges() {
		long, _ = resultTallies(r.results)
	}
	return "Seen so far: " + cmp.Or(strings.ReplaceAll(strings.TrimSpace(ansi.Strip(long)), "  ", ", "), "nothing") + "."
}

func meter(i ink, n, of int) string {
	n = max(min(n, of), 0)
	return i.on(repeat("■", n)) + dim.on(repeat("□", of-n))
}

// setupLines names, above the results, the servers that the run works on.
func (m *model) setupLines() []string {
	if !m.onResults() {
		return nil
	}
	var lines []string
	for _, d := range m.run.plan.Dependencies {
		lines = append(lines, dim.on(" "+describe.Dependency(d)))
	}
	return lines[:min(len(lines), m.height/8)]
}

// captionLines keeps its height from one caption to the next, so that the
// screen does not jump.
func (m *model) captionLines() []string {
	if m.run.caption == "" || m.onResults() {
		return nil
	}
	lines := m.wrap(bold, m.run.caption, m.width-3)
	least := 2
	if m.width >= splitWidth {
		least = 1
	}
	lines = exactly(lines, max(min(len(lines), 3), least))
	for i := range lines {
		lines[i] = accent.on("▌ ") + lines[i]
	}
	return lines
}

func hookName(h *ledger.Webhook) string { return cmp.Or(h.Name, h.WebhookID) }

func hookTitle(h *ledger.Webhook) string { return "webhook " + hookName(h) }

// shownHooks returns the webhooks that fit, and how many do not. Those of the
// selection and those in trouble come before the rest.
func (m *model) shownHooks() (hooks []*ledger.Webhook, more int) {
	chosen := m.chosenHook()
	if m.onResults() || chosen == nil {
		return nil, 0
	}
	// A soak's histories share one name, and the webhooks of the others are gone.
	if m.run.plan.Command == "soak" {
		return []*ledger.Webhook{chosen}, 0
	}
	room := max(m.height/8, 2)
	for _, h := range m.run.Webhooks {
		if h.Scenario == chosen.Scenario {
			hooks = append(hooks, h)
		}
	}
	if len(hooks) <= room {
		return hooks, 0
	}
	first := []*ledger.Webhook{chosen}
	for _, troubled := range []bool{true, false} {
		for _, h := range hooks {
			if len(first) < room-1 && h != chosen && (h.State != record.Active || h.Failures > 0) == troubled {
				first = append(first, h)
			}
		}
	}
	return first, len(hooks) - len(first)
}

func (m *model) hookLines() []string {
	hooks, more := m.shownHooks()
	var lines []string
	nameWidth, notice := 0, ""
	for _, h := range hooks {
		nameWidth, notice = max(nameWidth, min(m.cells(bold.on(hookName(h))), 19)), cmp.Or(notice, h.Notice)
	}
	for _, h := range hooks {
		lines = append(lines, m.hookLine(h, nameWidth))
	}
	if more > 0 {
		lines = append(lines, dim.on(fmt.Sprintf("  and %d more webhooks; paused or disabled in all: %d", more, m.run.stopped())))
	}
	if notice != "" {
		wrapped := m.wrap(plain, "To the administrators: "+notice, m.width-3)
		lines = append(lines, m.hang(alarm.on("! "), wrapped[:min(len(wrapped), 3)])...)
	}
	return lines
}

func (m *model) hookLine(h *ledger.Webhook, nameWidth int) string {
	state, failures := good.on("● active  "), waiting
	if h.State != record.Active {
		state = alarm.on(fmt.Sprintf("■ %-8s", strings.ToUpper(h.State)))
	}
	if h.Failures >= record.PauseAfter*7/10 {
		failures = bad
	}
	var notes []string
	if left := h.OverlapUntilS - m.now; left > 0 {
		notes = append(notes, asked.on("overlap "+countdown(left)))
	}
	if left := h.OutageUntilS - m.now; left > 0 {
		notes = append(notes, bad.on("outage "+countdown(left)))
	}
	rest := " " + state + " " + dim.on("failures ") + meter(failures, h.Failures, record.PauseAfter) +
		fmt.Sprintf(" %2d/%d  ", h.Failures, record.PauseAfter) + dim.on("queue ") + strconv.Itoa(h.Depth())
	for _, note := range notes {
		rest += "  " + note
	}
	label := dim.on("  webhook ")
	if m.cells(label+rest)+nameWidth > m.width {
		label = "  "
	}
	line := label + m.fit(bold.on(hookName(h)), nameWidth) + " " + rest
	return m.spread(line, " ", m.width, dim.on(h.URL+" "), dim.on(strings.TrimPrefix(h.URL, "http://")+" "))
}
