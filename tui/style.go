package tui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/sursa-sim/sursa-sim/internal/paint"
	"github.com/sursa-sim/sursa-sim/internal/text"
)

// ink names each text.Ink by its use on the screen. A colour never carries a
// meaning on its own, so NO_COLOR loses nothing.
type ink text.Ink

const (
	plain    = ink(text.Plain)
	bold     = ink(text.Bold)
	dim      = ink(text.Dim)
	bad      = ink(text.Red)
	good     = ink(text.Green)
	waiting  = ink(text.Yellow)
	asked    = ink(text.Magenta)
	accent   = ink(text.Cyan)
	heading  = bold | accent
	selected = bold | ink(text.Reverse)
	brand    = selected | accent
	alarm    = bold | bad
)

// on paints s, which may come from outside and must not be painted already.
func (i ink) on(s string) string { return paint.With(text.Ink(i), text.Safe(s)) }

// ruler measures painted text in cells, as the terminal does. Lip Gloss always
// measures by graphemes, which would bend the columns in a terminal that does not.
type ruler struct{ method ansi.Method }

func (r ruler) cells(s string) int { return r.method.StringWidth(s) }

// clip cuts s to a width, with an ellipsis.
func (r ruler) clip(s string, width int) string {
	if len(s) <= width || r.cells(s) <= width {
		return s
	}
	// Truncate first asks whether s fits by graphemes, and then returns it whole
	// even if it is too wide by our measure. The padding makes it never fit.
	return r.method.Truncate(s+repeat(" ", width), max(width, 0), "…")
}

// fit cuts or pads s to exactly a width.
func (r ruler) fit(s string, width int) string {
	n := r.cells(s)
	if n > width {
		s = r.clip(s, width)
		n = r.cells(s)
	}
	return s + repeat(" ", width-n)
}

// right pads s on its left.
func (r ruler) right(s string, width int) string { return repeat(" ", width-r.cells(s)) + s }

// spread puts left and the first of rights that fits at the two ends of a line.
func (r ruler) spread(left, fill string, width int, rights ...string) string {
	room := width - r.cells(left)
	for _, right := range rights {
		if gap := room - r.cells(right); gap >= 2 {
			return left + dim.on(repeat(fill, gap)) + right
		}
	}
	return left + dim.on(repeat(fill, room))
}

// rule is a line across a pane, with a title and the first of notes that fits.
func (r ruler) rule(title string, width int, notes ...string) string {
	for i, note := range notes {
		if note != "" {
			notes[i] = " " + note + dim.on(" ─")
		}
	}
	return r.spread(dim.on("─ ")+title+" ", "─", width, notes...)
}

// wrap breaks a paragraph at spaces, or anywhere in a word that is too long.
func (r ruler) wrap(i ink, s string, width int) []string {
	var lines []string
	for _, paragraph := range text.Lines(s) {
		for _, line := range paint.Wrap(paragraph, width) {
			lines = append(lines, r.fold(i, line, width)...)
		}
	}
	return lines
}

// fold breaks one line at the width, and keeps every character.
func (r ruler) fold(i ink, s string, width int) []string {
	lines := strings.Split(r.method.Hardwrap(text.Safe(s), max(width, 2), true), "\n")
	for n, line := range lines {
		lines[n] = i.on(line)
	}
	return lines
}

// hang puts first before the first line, and as much space before the others.
func (r ruler) hang(first string, lines []string) []string {
	rest := repeat(" ", r.cells(first))
	for i := range lines {
		lines[i], first = first+lines[i], rest
	}
	return lines
}

func repeat(s string, n int) string { return strings.Repeat(s, max(n, 0)) }

// exactly cuts or pads lines to a height.
func exactly(lines []string, height int) []string {
	height = max(height, 0)
	if len(lines) >= height {
		return lines[:height:height]
	}
	return append(lines, make([]string, height-len(lines))...)
}

// window returns the first of count rows to show in a pane of a height, moved
// from top no further than it takes to show the row at and its neighbours.
func window(top, at, count, height int) int {
	margin := min(2, (height-1)/2)
	top = max(min(top, at-margin), at+margin-height+1)
	return max(min(top, count-height), 0)
}
