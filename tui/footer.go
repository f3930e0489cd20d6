package tui

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/ledger"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func (m *model) statusLine() string {
	if m.typing {
		hint := "an id, a type or a status, such as 5xx, exhausted or failed "
		return m.spread(accent.on(" /")+plain.on(m.filter.query)+selected.on(" "), " ", m.width, dim.on(hint))
	}
	var modes []string
	if m.filter.query != "" {
		modes = append(modes, accent.on("/"+m.filter.query))
	}
	if len(m.inject) > 0 {
		modes = append(modes, asked.on("inject "+strings.Join(slices.Sorted(maps.Keys(m.inject)), ",")))
	}
	if m.answer > 0 {
		modes = append(modes, asked.on("answers "+answers[m.answer].name))
	}
	if dropped := m.run.Rows - len(m.run.Deliveries); dropped > 0 {
		modes = append(modes, dim.on(fmt.Sprintf("%d older rows dropped", dropped)))
	}
	if !m.following && m.page == listPage && m.run.summary == nil {
		modes = append(modes, dim.on("G follows the newest"))
	}
	if m.wall.Before(m.flashUntil) && m.flash != "" {
		return " " + m.flash
	}
	right := m.clip(strings.Join(modes, "  "), m.width/2) + " "
	return m.fit(" "+m.stateWords(), m.width-m.cells(right)-1) + " " + right
}

// waitLines says what a run of scenarios is waiting for, and why.
func (m *model) waitLines() []string {
	what, why := m.run.activity.Wait(m.wall)
	if what == "" || !m.run.judging() {
		return nil
	}
	lines := m.hang(" ", m.wrap(waiting, what+" "+why, m.width-2))
	return lines[:min(len(lines), m.height/6)]
}

// stateWords says what the run, and the source of its records, are doing.
func (m *model) stateWords() string {
	b, s := m.board, m.run.summary
	switch {
	case b.down:
		return alarm.on(b.status)
	case s != nil && s.Error != "":
		return alarm.on("Stopped: " + s.Error)
	case s != nil && s.Interrupted:
		return waiting.on("The run was interrupted.")
	case s != nil && s.Verdict != "":
		return verdictWords(s)
	case s != nil:
		return plain.on(fmt.Sprintf("The run is over: %s in %s of simulated time.", text.Count(s.Attempts, "attempt", "attempts"), record.Span(s.ElapsedS)))
	case m.run.judging():
		return plain.on(m.run.activity.Words(m.wall)) + "  " + dim.on(b.status)
	case m.run.clock.Held && m.live != nil:
		return plain.on("The clock is held: space lets it go, s skips one wait.")
	case m.run.ended && !slices.ContainsFunc(m.run.Webhooks, func(h *ledger.Webhook) bool { return h.State == record.Active && len(h.Queue) > 0 }):
		if m.run.stopped() > 0 {
			return bold.on("Nothing more is due.") + " u resumes the webhook, q quits."
		}
		return bold.on("Nothing more is due.") + " e sends an event, q quits."
	case b.missed > 0:
		return dim.on(fmt.Sprintf("%s (fell behind by %d records, and caught up)", b.status, b.missed))
	}
	return dim.on(b.status)
}

// keyLine shows the keys that matter most here, as many as fit.
func (m *model) keyLine() string {
	var hints []string
	always := []string{"? help", "q quit"}
	switch {
	case m.typing:
		hints, always = []string{"enter keep", "esc clear"}, nil
	case m.menu != nil && m.menu.stays:
		hints, always = []string{"↑↓ move", "enter toggle", "e send an event", "esc close"}, nil
	case m.menu != nil:
		hints, always = []string{"↑↓ move", "enter choose", "esc close"}, nil
	case m.page == helpPage:
		hints, always = []string{"↑↓ scroll", "esc back", "q quit"}, nil
	case m.page == detailPage && m.onResults():
		hints = []string{"esc back", "↑↓ scroll", "←→ result", "f next failure", "c copy curl"}
	case m.page == detailPage:
		hints = []string{"esc back", "↑↓ scroll", "←→ attempt", "f failure", "c copy curl"}
	case m.live != nil:
		hints = []string{"enter detail", "e event", "space hold", "s skip", "+- pace"}
		if m.run.stopped() > 0 {
			hints = slices.Insert(hints, 1, "u resume")
		}
		if m.live.Answer != nil {
			hints = append(hints, "a answer")
		}
		hints = append(hints, "f failure", "/ filter", "i inject", "r redeliver", "o rotate", "c copy curl")
	default:
		hints = []string{"↑↓ move", "enter detail", "f failure", "/ filter"}
		if len(m.board.runs) > 1 {
			hints = append(hints, "[] run")
		}
		if m.onResults() {
			hints = append(hints, "tab requests")
		} else if m.run.plan.Judges() {
			hints = append(hints, "tab results")
		}
		hints = append(hints, "c copy curl")
	}
	line, tail := "", ""
	for _, h := range always {
		tail += hint(h)
	}
	for _, h := range hints {
		if m.cells(line+hint(h)+tail) > m.width+1 {
			break
		}
		line += hint(h)
	}
	return strings.TrimPrefix(line+tail, " ")
}

func hint(keyAndWords string) string {
	k, words, _ := strings.Cut(keyAndWords, " ")
	return "  " + accent.on(k) + " " + dim.on(words)
}
