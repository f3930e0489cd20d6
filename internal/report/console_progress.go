package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

const (
	liveEvery  = 100 * time.Millisecond
	plainEvery = 5 * time.Second
	// statusWidth fits the narrowest usual terminal.
	statusWidth = 78
	statusRows  = 6
)

// progress shows the lines that status returns from time to time, until Close.
func (c *Console) progress(status func() []string) {
	if c.Quiet || c.status != nil {
		return
	}
	every, show := plainEvery, c.logProgress
	if c.Live {
		every, show = liveEvery, c.drawProgress
	}
	c.status = status
	c.ticker = time.AfterFunc(every, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.status == nil {
			return
		}
		lines := slices.DeleteFunc(c.status(), func(line string) bool { return line == "" })
		show(lines)
		c.shown = lines
		c.ticker.Reset(every)
	})
}

// logProgress writes the lines that are new, or else the first as a sign of life.
func (c *Console) logProgress(lines []string) {
	news := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(c.shown, line) })
	if len(news) == 0 && len(lines) > 0 {
		news = lines[:1]
	}
	for _, line := range news {
		fmt.Fprintln(c.messages, text.Inert(text.Safe(line)))
	}
}

// drawProgress writes the lines in place of the last ones.
func (c *Console) drawProgress(lines []string) {
	if (c.drawn > 0 || len(lines) == 0) && slices.Equal(lines, c.shown) {
		return
	}
	var rows []string
	for _, line := range lines {
		for _, row := range c.Pen.Wrap(text.Safe(line), statusWidth) {
			rows = append(rows, c.paint(text.Dim, text.Clip(row, statusWidth)))
		}
	}
	rows = rows[:min(len(rows), statusRows)]
	c.erase()
	c.drawn = len(rows)
	// With the terminal's own wrapping off, a narrow window cuts the rows, and erase can count them.
	fmt.Fprint(c.messages, "\x1b[?7l"+strings.Join(rows, "\n")+"\x1b[?7h")
}

func (c *Console) erase() {
	if c.drawn > 0 {
		fmt.Fprint(c.messages, "\r\x1b[K"+strings.Repeat("\x1b[A\x1b[K", c.drawn-1))
		c.drawn = 0
	}
}

// Close ends the lines of progress.
func (c *Console) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	c.status = nil
}
