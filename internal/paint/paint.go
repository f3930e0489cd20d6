// Package paint colours and wraps text for the console and the UI, with Lip Gloss.
// The text must be Safe.
package paint

import (
	"strings"
	"sync"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

// With returns one line in an ink.
func With(ink text.Ink, line string) string {
	if ink == text.Plain || line == "" {
		return line
	}
	b := brackets()[ink]
	return b.before + line + b.after
}

// bracket is what Lip Gloss puts around a line to give it an ink.
type bracket struct{ before, after string }

// brackets renders each ink once. A frame paints hundreds of short pieces, and
// rendering each of them would make it six times slower.
var brackets = sync.OnceValue(func() []bracket {
	all := make([]bracket, text.Inks)
	for ink := range text.Inks {
		all[ink].before, all[ink].after, _ = strings.Cut(style(ink).Render("x"), "x")
	}
	return all
})

func style(ink text.Ink) lipgloss.Style {
	s := lipgloss.NewStyle().Bold(ink&text.Bold != 0).Faint(ink&text.Dim != 0).Reverse(ink&text.Reverse != 0)
	if colour := ink.Colour(); colour != text.Plain {
		s = s.Foreground(ansi.BasicColor(colour))
	}
	return s
}

// hyphenStandIn replaces hyphens while text is wrapped, since Lip Gloss would break
// a flag such as --real-wait at them. It is one cell wide, and for private use.
const hyphenStandIn = "\U0010FFFD"

// Wrap breaks a paragraph into lines at spaces, and within a word only if that is
// longer than a line.
func Wrap(paragraph string, width int) []string {
	paragraph = strings.Join(strings.Fields(paragraph), " ")
	wrapped := lipgloss.Wrap(strings.ReplaceAll(paragraph, "-", hyphenStandIn), width, "")
	return strings.Split(strings.ReplaceAll(wrapped, hyphenStandIn, "-"), "\n")
}

// Pen is a report.Pen.
type Pen struct{ Colour bool }

// Paint returns one line in an ink, if the Pen has colour.
func (p Pen) Paint(ink text.Ink, line string) string {
	if !p.Colour {
		return line
	}
	return With(ink, line)
}

// Wrap widens a paragraph to its longest word, so that a path or a URL can be copied.
func (Pen) Wrap(paragraph string, width int) []string {
	for word := range strings.FieldsSeq(paragraph) {
		width = max(width, lipgloss.Width(word))
	}
	return Wrap(paragraph, width)
}
