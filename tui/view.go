package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender"
)

const (
	minWidth, minHeight = 50, 12
	// From splitWidth on, the detail of the selection stands beside the list.
	splitWidth = 160
	// From airyHeight on, blank lines set the top of the screen apart.
	airyHeight = 26
	// lowerHeight fits a title, nine attempts and the axis.
	lowerHeight = sender.MaxAttempts + 2
	// minListHeight fits a heading and three rows.
	minListHeight = 4
)

// compose returns the whole screen.
func (m *model) compose() string {
	lines := m.layout()
	for i, line := range lines {
		lines[i] = m.clip(line, m.width)
	}
	return strings.Join(lines, "\n")
}

func (m *model) layout() []string {
	if m.width < minWidth || m.height < minHeight {
		words := fmt.Sprintf("This window is too small: sursa-sim needs %dx%d. q quits.", minWidth, minHeight)
		return exactly(m.wrap(plain, words, m.width), m.height)
	}
	top, bottom := []string{m.titleBar()}, append(m.waitLines(), m.statusLine(), m.keyLine())
	if m.page == listPage {
		var gap []string
		if m.height >= airyHeight && !m.onResults() {
			gap = []string{""}
		}
		top = slices.Concat(top, gap, m.setupLines(), m.captionLines(), m.hookLines(), gap)
		top = top[:min(len(top), m.height-len(bottom)-minListHeight)]
	}
	height := m.height - len(top) - len(bottom)
	var body []string
	switch {
	case m.page == helpPage:
		body = m.scrolled(heading.on("Help"), m.helpLines(), m.width, height)
	case m.page == detailPage:
		doc := m.detail(m.width)
		body = m.scrolled(doc.title, doc.lines, m.width, height)
	case m.width >= splitWidth:
		body = m.split(height)
	default:
		body = m.listAndLower(m.width, height, true)
	}
	return slices.Concat(top, body, bottom)
}

// listAndLower is the list, and under it a menu or more about the selection.
func (m *model) listAndLower(width, height int, preview bool) []string {
	lower := min(lowerHeight+max(height-2*lowerHeight, 0)/3, height-minListHeight)
	switch {
	case m.menu != nil:
		lower = max(lower, min(lowerHeight, height-2))
		return append(m.listPane(width, height-lower), m.menuPane(width, lower)...)
	case lower < 4 || m.onResults() && !preview:
		return m.listPane(width, height)
	case m.onResults():
		lower = min(lower, height*2/5)
		return append(m.listPane(width, height-lower), m.previewPane(width, lower)...)
	}
	return append(m.listPane(width, height-lower), m.timelinePane(width, lower)...)
}

func (m *model) listPane(width, height int) []string {
	m.room = max(height-1, 1)
	m.top = window(m.top, m.at, m.count(), m.room)
	shown := span{m.top, min(m.top+m.room, m.count())}
	var lines []string
	if m.onResults() {
		lines = m.resultRows(shown, width)
	} else {
		lines = m.deliveryRows(shown, width)
	}
	if m.count() == 0 {
		lines = append(lines, "", dim.on("  "+m.emptyWords()))
	}
	return exactly(lines, height)
}

func (m *model) emptyWords() string {
	switch {
	case m.filter.query != "":
		return "Nothing matches the filter. Esc clears it."
	case m.run.caption != "" && !m.run.ended:
		return "No deliveries yet."
	case m.live != nil && m.run.plan.Command == "serve":
		return "No deliveries yet. e sends an event; b shows the API's address and key."
	case m.live != nil:
		return "No deliveries yet. Press e to send an event."
	case m.run.plan.Command == "serve":
		return "No deliveries yet. `sursa-sim trigger card.published` sends an event."
	}
	return "Nothing yet."
}

// position says where the selection is, if the list does not fit.
func (m *model) position() string {
	if m.count() <= m.room {
		return ""
	}
	return dim.on(fmt.Sprintf("%d/%d", m.at+1, m.count()))
}

func (m *model) split(height int) []string {
	left := max(m.width*11/20, 96)
	lines, side := m.listAndLower(left, height, false), m.previewPane(m.width-left-1, height)
	for i := range lines {
		edge := "│"
		if i == 0 {
			edge = "┬"
		}
		lines[i] = m.fit(lines[i], left) + dim.on(edge) + side[i]
	}
	return lines
}

// previewPane is the start of the selection's detail.
func (m *model) previewPane(width, height int) []string {
	doc, more := m.detail(width), ""
	if len(doc.lines) >= height {
		more = dim.on("enter for the rest")
	}
	return exactly(append([]string{m.rule(doc.title, width, more)}, doc.lines[:min(len(doc.lines), height)]...), height)
}

// scrolled is a page of lines under a title.
func (m *model) scrolled(title string, lines []string, width, height int) []string {
	m.room = height - 1
	m.scroll = max(min(m.scroll, len(lines)-m.room), 0)
	end, where := min(m.scroll+m.room, len(lines)), ""
	if len(lines) > m.room {
		where = dim.on(fmt.Sprintf("%d-%d/%d", m.scroll+1, end, len(lines)))
	}
	return exactly(append([]string{m.rule(title, width, where)}, lines[m.scroll:end]...), height)
}
