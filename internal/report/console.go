// Package report turns records into what people and CI systems read.
package report

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/text"
)

// Style says what a Console may use.
type Style struct {
	// Quiet leaves out all but the summary.
	Quiet bool
	// Full lists every probe of a check, and not only each topic.
	Full bool
	// Pen, if set, paints and wraps. Without one, a paragraph is one plain line.
	Pen Pen
	// Live is set when messages go to a terminal, where a line can be redrawn.
	Live bool
}

// Pen paints and wraps Safe text. The commands pass in a paint.Pen, so that
// sursatest can use this package without importing a UI library.
type Pen interface {
	Paint(ink text.Ink, line string) string
	Wrap(paragraph string, width int) []string
}

type plainPen struct{}

func (plainPen) Paint(_ text.Ink, line string) string { return line }

func (plainPen) Wrap(paragraph string, _ int) []string { return []string{paragraph} }

const (
	// lineWidth is where paragraphs are wrapped.
	lineWidth  = 96
	labelWidth = 10
)

// Console is where plain text goes: lines to out, and under them a line of
// progress among the messages.
type Console struct {
	Style
	mu            sync.Mutex
	out, messages io.Writer
	err           error
	status        func() []string
	// shown holds the lines of progress that were written last, and drawn counts
	// those that are on the terminal.
	shown []string
	drawn int
	// spaced is set while the last line is a blank one.
	spaced bool
	ticker *time.Timer
}

// NewConsole returns a Console.
func NewConsole(out, messages io.Writer, style Style) *Console {
	if style.Pen == nil {
		style.Pen = plainPen{}
	}
	return &Console{Style: style, out: out, messages: messages}
}

// locked runs f as the only user of the console, and returns the first error
// that writing has met.
func (c *Console) locked(f func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
	return c.err
}

// printf writes a line. Whatever came from outside must have been made Safe.
func (c *Console) printf(format string, args ...any) {
	c.erase()
	line := text.Inert(fmt.Sprintf(format, args...))
	if _, err := io.WriteString(c.out, line+"\n"); err != nil && c.err == nil {
		c.err = fmt.Errorf("cannot write the output: %w", err)
	}
	c.spaced = line == ""
}

// gap writes a blank line, unless the last one was.
func (c *Console) gap() {
	if !c.spaced {
		c.printf("")
	}
}

func (c *Console) paint(ink text.Ink, line string) string { return c.Pen.Paint(ink, line) }

// field writes a labelled paragraph of untrusted text, wrapped at spaces.
func (c *Console) field(indent, label, value string) {
	if value != "" {
		c.labelled(indent, label, c.Pen.Wrap(text.Safe(value), lineWidth-labelWidth-len(indent)))
	}
}

// verbatimField is field for a value that is to be copied, and so not wrapped.
func (c *Console) verbatimField(indent, label, value string) {
	if value != "" {
		c.labelled(indent, label, []string{text.Safe(value)})
	}
}

// labelled writes Safe lines in a column, with a label before the first.
func (c *Console) labelled(indent, label string, lines []string) {
	for _, line := range lines {
		lead := indent + c.paint(text.Bold, label) + strings.Repeat(" ", max(labelWidth-len(label), 1))
		if line == "" {
			lead = ""
		}
		c.printf("%s%s", lead, line)
		label = ""
	}
}

func (c *Console) causeAndFix(d diagnosis.Diagnosis) {
	c.field("", "Cause", d.Cause)
	c.field("", "Fix", d.Fix)
}

// quote writes the start of a receiver's text, set off by a bar.
func (c *Console) quote(indent, body string, most int) {
	shown := 0
	for _, line := range text.Lines(text.Clip(body, 8<<10)) {
		if line == "" {
			continue
		}
		shown++
		if shown > most {
			c.printf("%s%s", indent, c.paint(text.Dim, "│ …"))
			return
		}
		c.printf("%s%s %s", indent, c.paint(text.Dim, "│"), text.Clip(line, 200))
	}
}
