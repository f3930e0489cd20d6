package report

import (
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Explain returns a result as the console prints it.
func Explain(r *record.Result) string {
	return plainText(func(c *Console) {
		c.heading(r)
		c.sections(resultIndent, describe.Result(r, describe.Brief))
	})
}

// sectionsText returns the layout of a result as plain text.
func sectionsText(sections []describe.Section) string {
	return plainText(func(c *Console) { c.sections("", sections) })
}

func plainText(write func(*Console)) string {
	var b strings.Builder
	write(NewConsole(&b, &b, Style{}))
	return strings.TrimRight(b.String(), "\n")
}

const resultIndent = "  "

func (c *Console) heading(r *record.Result) {
	name := r.Name
	if name == r.ID {
		name = ""
	}
	c.printf("%s %s%s", c.paint(statusColours[r.Status], statusWord(r.Status)), c.paint(text.Bold, text.Safe(r.ID)), prefixed(": ", text.Safe(name)))
}

func (c *Console) sections(indent string, sections []describe.Section) {
	for _, s := range sections {
		for _, p := range s.Parts {
			c.part(indent, p)
		}
	}
}

func (c *Console) part(indent string, p describe.Part) {
	lines := strings.Split(p.Text, "\n")
	switch p.Form {
	case describe.Prose:
		c.field(indent, p.Label, p.Text)
		return
	case describe.Quote:
		lines = describe.FoldQuote(p.Text, lineWidth-len(indent)-labelWidth-len("| "))
	}
	if p.Form == describe.Quote || p.Form == describe.Message {
		for i, line := range lines {
			lines[i] = c.paint(text.Dim, "│") + prefixed(" ", line)
		}
	}
	c.labelled(indent, p.Label, lines)
}

// explainer prints results whole, but gives a cause that several share only once.
type explainer struct {
	*Console
	// firstWith holds the id of the result under which each cause was printed.
	firstWith map[cause]string
}

type cause struct{ cause, fix, cost string }

func (e *explainer) explain(r *record.Result) {
	sections := describe.Result(r, describe.Brief)
	key := cause{r.Cause, r.Fix, r.Cost}
	if first, printed := e.firstWith[key]; printed && r.Fix != "" {
		referTo(first, sections)
	} else {
		e.firstWith[key] = oneLine(r.ID)
	}
	e.heading(r)
	e.sections(resultIndent, sections)
}

// referTo replaces a result's cause, fix and cost with the id of one that has the same.
func referTo(id string, sections []describe.Section) {
	for i := range sections {
		parts := slices.DeleteFunc(sections[i].Parts, func(p describe.Part) bool {
			return p.Label == describe.FixLabel || p.Label == describe.CostLabel
		})
		for j, p := range parts {
			if p.Label == describe.CauseLabel {
				parts[j].Text = "As for " + id + " above, with the same fix."
			}
		}
		sections[i].Parts = parts
	}
}
