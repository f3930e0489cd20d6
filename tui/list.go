package tui

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/ledger"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// column is a heading and a width, which includes the gap after it.
type column struct {
	heading string
	width   int
}

// columns are those of the list of deliveries. One that has no width is left out.
type columns struct{ sequence, hook, event, slots, answer, next, marks column }

func (m *model) columns(width int) columns {
	r := m.run
	digits := len(strconv.FormatInt(r.topSequence, 10))
	c := columns{
		sequence: column{"seq", max(digits+3, 6)},
		event:    column{"event", min(max(r.typeWidth, len("card.published")), 24) + 2},
		slots:    column{"attempts", 2*sender.MaxAttempts + 1},
		answer:   column{"answer", len("protocol ")},
		next:     column{"next", len("waiting behind # ") + digits},
	}
	switch {
	case r.plan.Judges():
		c.hook, c.next.width = column{"scenario", 29}, len("delivered  ")
	case len(r.Webhooks) > 1:
		c.hook = column{"webhook", len("webhook  ")}
		for _, h := range r.Webhooks {
			c.hook.width = max(c.hook.width, min(len(hookName(h))+2, 21))
		}
	}
	if r.hasInjections && !r.plan.Judges() {
		c.marks = column{"injected", len("duplicate+ ")}
	}
	over := func() int {
		return 2 + c.sequence.width + c.hook.width + c.event.width + c.slots.width + c.answer.width + c.next.width + c.marks.width - width
	}
	// Columns shrink until the row fits, the least important first. What is left
	// over goes to the last column.
	shrink := func(c *column, least int) { c.width -= max(min(over(), c.width-least), 0) }
	const shortNext = len("retry in 23h59m ")
	if c.marks.width > 0 {
		shrink(&c.next, shortNext)
		shrink(&c.marks, len("injected "))
	}
	if over() > 2 {
		c.slots.width = sender.MaxAttempts + 2
	}
	shrink(&c.event, c.event.width-1)
	shrink(&c.slots, max(c.slots.width-1, len("attempts   ")))
	shrink(&c.next, shortNext)
	if over() > 0 {
		c.answer.width = 0
	}
	shrink(&c.event, len("card.published "))
	shrink(&c.hook, len("webhook  "))
	shrink(&c.event, len("event   "))
	if c.marks.width > 0 {
		c.marks.width -= over()
	} else {
		c.next.width -= over()
	}
	return c
}

func (m *model) deliveryRows(shown span, width int) []string {
	c := m.columns(width)
	all := []column{c.sequence, c.hook, c.event, c.slots, c.answer, c.next, c.marks}
	head := dim.on("─")
	all = slices.DeleteFunc(all, func(c column) bool { return c.width <= 0 })
	for i, c := range all {
		head += " " + heading.on(c.heading) + " "
		if i < len(all)-1 {
			head += dim.on(repeat("─", c.width-len(c.heading)-2))
		}
	}
	where := m.position()
	if where != "" {
		where = " " + where + " "
	}
	lines := []string{m.spread(head, "─", width, where)}
	for _, d := range m.rows[shown.from:shown.to] {
		var b strings.Builder
		cell := func(c column, s string) {
			if c.width > 0 {
				b.WriteString(m.fit(s, c.width-1) + " ")
			}
		}
		number, name := dim, plain
		if d == m.delivery {
			number, name = selected, bold
		}
		b.WriteString(pointer(d == m.delivery))
		cell(c.sequence, number.on(deliveryTitle(d)))
		if m.run.plan.Judges() {
			cell(c.hook, name.on(d.Webhook.Scenario))
		} else {
			cell(c.hook, name.on(hookName(d.Webhook)))
		}
		cell(c.event, name.on(d.EventType))
		cell(c.slots, slots(d, c.slots.width >= 2*sender.MaxAttempts))
		answer := ""
		if t := d.Last(); t != nil {
			answer = answerInk(t).on(answerWord(t))
		}
		cell(c.answer, answer)
		b.WriteString(m.nextAndMarks(d, c))
		lines = append(lines, strings.TrimRight(b.String(), " "))
	}
	return lines
}

// nextAndMarks fills the last two columns. Long marks take room from "next", and
// may replace its "delivered", since the attempts column shows that too.
func (m *model) nextAndMarks(d *ledger.Delivery, c columns) string {
	room := c.next.width + c.marks.width
	next, short := m.next(d, room-1), m.next(d, 0)
	if c.marks.width <= 0 {
		return next
	}
	marks := m.marks(d, room)
	if marks == "" {
		return next
	}
	if free := room - m.cells(short) - 1; m.cells(marks) > free && d.State == record.Succeeded {
		short = ""
	} else {
		marks = m.marks(d, free)
	}
	at := min(c.next.width, room-m.cells(marks))
	if m.cells(next) >= at {
		next = short
	}
	return m.fit(next, at) + marks
}

func deliveryTitle(d *ledger.Delivery) string { return "#" + strconv.FormatInt(d.Sequence, 10) }

// word is the answer in one word.
func answerWord(t *ledger.Attempt) string {
	if t.Error != "" {
		return t.Error
	}
	return strconv.Itoa(t.Status)
}

func answerInk(t *ledger.Attempt) ink {
	switch {
	case !t.Failed():
		return good
	case t.RetryAfterS > 0:
		return asked
	case t.Outcome == record.Unverified:
		return waiting
	}
	return bad
}

func answerSign(t *ledger.Attempt) string {
	return map[ink]string{good: "✓", asked: "◆", waiting: "?", bad: "✗"}[answerInk(t)]
}

// slots draws the nine attempts, or the extra requests of a row without any.
func slots(d *ledger.Delivery, spaced bool) string {
	var cells []string
	// The attempts from before these records began have all failed.
	failedUpTo := func(n int) {
		for len(cells) < min(n, sender.MaxAttempts) {
			cells = append(cells, dim.on("✗"))
		}
	}
	for _, t := range d.Attempts {
		if d.State != "" && t.Extra() {
			continue
		}
		if !t.Extra() {
			failedUpTo(t.Number - 1)
		}
		cells = append(cells, answerInk(t).on(answerSign(t)))
	}
	failedUpTo(d.Made)
	if d.UpNext() {
		cells = append(cells, waiting.on("○"))
	}
	gap := ""
	if spaced {
		gap = " "
	}
	if left := sender.MaxAttempts - len(cells); d.State != "" && left > 0 {
		cells = append(cells, dim.on("·"+repeat(gap+"·", left-1)))
	}
	return strings.Join(cells, gap)
}

// countdown writes the seconds that are left, rounded up.
func countdown(seconds float64) string { return record.Span(math.Ceil(seconds)) }

// next says what a delivery is waiting for, or how it ended. It uses fewer words
// if the usual ones are longer than the width.
func (m *model) next(d *ledger.Delivery, width int) string {
	h, again := d.Webhook, ""
	if d.Redelivery {
		again = "re"
	}
	fitting := func(i ink, long, short string) string {
		if len(long) > width {
			return i.on(short)
		}
		return i.on(long)
	}
	switch {
	case d.State == "":
		if t := d.Last(); t != nil {
			return answerInk(t).on(t.Outcome)
		}
		return ""
	case d.State == record.Succeeded:
		return good.on(again + "delivered")
	case d.State != record.Pending:
		return bad.on(d.State)
	case h.Queue[0] != d:
		return fitting(dim, "waiting behind "+deliveryTitle(h.Queue[0]), "behind "+deliveryTitle(h.Queue[0]))
	case h.State != record.Active:
		return fitting(bad, "waits for a resume", h.State)
	case m.run.summary != nil:
		return waiting.on("pending")
	case m.realWait(h) > 0:
		left := countdown(m.realWait(h).Seconds())
		return fitting(asked, left+" in real time", left+" real")
	case d.DueS > m.now:
		return waiting.on("retry in " + countdown(d.DueS-m.now))
	}
	return waiting.on("sending")
}

// marks names the injections into a delivery, with the verdict on each extra
// request. Where that is too long the names are cut, and never the verdicts.
func (m *model) marks(d *ledger.Delivery, width int) string {
	var marked []*ledger.Attempt
	for _, t := range d.Attempts {
		if i := slices.IndexFunc(marked, func(seen *ledger.Attempt) bool { return seen.Injected == t.Injected }); i >= 0 {
			marked[i] = t
		} else if t.Injected != "" {
			marked = append(marked, t)
		}
	}
	var line string
	for _, letters := range []int{max(width, 0), 5, 3, 1, 0} {
		var words []string
		for _, t := range marked {
			name := string([]rune(t.Injected)[:min(letters, len([]rune(t.Injected)))])
			if t.Extra() {
				words = append(words, answerInk(t).on(name+answerSign(t)))
			} else if name != "" {
				words = append(words, asked.on(name))
			}
		}
		line = strings.Join(words, " ")
		if m.cells(line) <= width {
			break
		}
	}
	return line
}
