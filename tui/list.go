package tui

import (
	"math"
	"slices"
	"strconv"
	"strings"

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
	case r.Judges():
		c.hook, c.next.width = column{"scenario", 29}, len("delivered  ")
	case len(r.hooks) > 1:
		c.hook = column{"webhook", len("webhook  ")}
		for _, h := range r.hooks {
			c.hook.width = max(c.hook.width, min(len(h.name())+2, 21))
		}
	}
	if r.hasInjections && !r.Judges() {
		c.marks = column{"injected", len("duplicate+ ")}
	}
	over := func() int {
		return 2 + c.sequence.width + c.hook.width + c.event.width + c.slots.width + c.answer.width + c.next.width + c.marks.width - width
	}
	// What matters least gives way first. Next and marks lend each other room.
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
	if shrink(&c.next, shortNext); over() > 0 {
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
		if head += " " + heading.on(c.heading) + " "; i < len(all)-1 {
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
		cell(c.sequence, number.on(d.title()))
		if m.run.Judges() {
			cell(c.hook, name.on(d.hook.Scenario))
		} else {
			cell(c.hook, name.on(d.hook.name()))
		}
		cell(c.event, name.on(d.eventType))
		cell(c.slots, slots(d, c.slots.width >= 2*sender.MaxAttempts))
		answer := ""
		if t := d.last(); t != nil {
			answer = t.ink().on(t.word())
		}
		cell(c.answer, answer)
		b.WriteString(m.nextAndMarks(d, c))
		lines = append(lines, strings.TrimRight(b.String(), " "))
	}
	return lines
}

// nextAndMarks fills the last two columns. The marks push into the one before,
// and push out a "delivered", which the attempts show as well.
func (m *model) nextAndMarks(d *delivery, c columns) string {
	room := c.next.width + c.marks.width
	next, short := m.next(d, room-1), m.next(d, 0)
	if c.marks.width <= 0 {
		return next
	}
	marks := m.marks(d, room)
	if marks == "" {
		return next
	}
	if free := room - m.cells(short) - 1; m.cells(marks) > free && d.state == record.Succeeded {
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

func (d *delivery) title() string { return "#" + strconv.FormatInt(d.sequence, 10) }

// word is the answer in one word.
func (t *try) word() string {
	if t.err != "" {
		return t.err
	}
	return strconv.Itoa(t.status)
}

func (t *try) ink() ink {
	switch {
	case !t.failed():
		return good
	case t.retryAfter > 0:
		return asked
	case t.outcome == record.Unverified:
		return waiting
	}
	return bad
}

func (t *try) sign() string {
	return map[ink]string{good: "✓", asked: "◆", waiting: "?", bad: "✗"}[t.ink()]
}

// slots draws the nine attempts, or the extra requests of a row without any.
func slots(d *delivery, spaced bool) string {
	var cells []string
	// The attempts from before these records began have all failed.
	failedUpTo := func(n int) {
		for len(cells) < min(n, sender.MaxAttempts) {
			cells = append(cells, dim.on("✗"))
		}
	}
	for _, t := range d.tries {
		if d.state != "" && t.extra() {
			continue
		}
		if !t.extra() {
			failedUpTo(t.number - 1)
		}
		cells = append(cells, t.ink().on(t.sign()))
	}
	failedUpTo(d.made)
	if d.upNext() {
		cells = append(cells, waiting.on("○"))
	}
	gap := ""
	if spaced {
		gap = " "
	}
	if left := sender.MaxAttempts - len(cells); d.state != "" && left > 0 {
		cells = append(cells, dim.on("·"+repeat(gap+"·", left-1)))
	}
	return strings.Join(cells, gap)
}

// countdown writes the seconds that are left, rounded up.
func countdown(seconds float64) string { return record.Span(math.Ceil(seconds)) }

// next says what a delivery is waiting for, or how it ended: in short if the
// long form is over the width.
func (m *model) next(d *delivery, width int) string {
	h, again := d.hook, ""
	if d.redelivery {
		again = "re"
	}
	fitting := func(i ink, long, short string) string {
		if len(long) > width {
			return i.on(short)
		}
		return i.on(long)
	}
	switch {
	case d.state == "":
		if t := d.last(); t != nil {
			return t.ink().on(t.outcome)
		}
		return ""
	case d.state == record.Succeeded:
		return good.on(again + "delivered")
	case d.state != record.Pending:
		return bad.on(d.state)
	case h.queue[0] != d:
		return fitting(dim, "waiting behind "+h.queue[0].title(), "behind "+h.queue[0].title())
	case h.State != record.Active:
		return fitting(bad, "waits for a resume", h.State)
	case m.run.summary != nil:
		return waiting.on("pending")
	case m.realWait(h) > 0:
		left := countdown(m.realWait(h).Seconds())
		return fitting(asked, left+" in real time", left+" real")
	case d.due > m.now:
		return waiting.on("retry in " + countdown(d.due-m.now))
	}
	return waiting.on("sending")
}

// marks names the injections into a delivery, with the verdict on each extra
// request. Where that is too long the names are cut, and never the verdicts.
func (m *model) marks(d *delivery, width int) string {
	var marked []*try
	for _, t := range d.tries {
		if i := slices.IndexFunc(marked, func(seen *try) bool { return seen.injected == t.injected }); i >= 0 {
			marked[i] = t
		} else if t.injected != "" {
			marked = append(marked, t)
		}
	}
	var line string
	for _, letters := range []int{max(width, 0), 5, 3, 1, 0} {
		var words []string
		for _, t := range marked {
			name := string([]rune(t.injected)[:min(letters, len([]rune(t.injected)))])
			if t.extra() {
				words = append(words, t.ink().on(name+t.sign()))
			} else if name != "" {
				words = append(words, asked.on(name))
			}
		}
		if line = strings.Join(words, " "); m.cells(line) <= width {
			break
		}
	}
	return line
}
