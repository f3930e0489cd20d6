package report

import (
	"fmt"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Explain returns all that there is to say of a result, as plain text.
func Explain(r *record.Result) string {
	var b strings.Builder
	NewConsole(&b, &b, Style{}).explain(r, nil)
	return strings.TrimRight(b.String(), "\n")
}

func (c *Console) explain(r *record.Result, followers overview) {
	const (
		indent       = "  "
		quoted       = "            "
		mostFindings = 3
	)
	c.printf("%s %s%s", c.paint(statusColours[r.Status], statusWord(r.Status)), c.paint(text.Bold, text.Safe(r.ID)), prefixed(": ", text.Safe(r.Name)))
	c.field(indent, "Rule", r.Rule)
	var lastBody string
	findings := decisiveFirst(r)
	for i, f := range findings {
		if i == mostFindings {
			c.field(indent, "", fmt.Sprintf("and %d more", len(r.Findings)-i))
			break
		}
		if r.File != "" && f.Line > 0 {
			c.verbatimField(indent, "At", fmt.Sprintf("%s:%d", r.File, f.Line))
		}
		c.field(indent, "Sent", f.Sent)
		c.field(indent, "Fault", f.Fault)
		if i == 0 || f.Expected != findings[i-1].Expected {
			c.field(indent, "Expected", f.Expected)
		}
		c.field(indent, "Actual", f.Actual)
		c.quote(quoted, strings.Join(f.Lines, "\n"), 6)
		if f.Attempt == nil {
			continue
		}
		if body := diagnosis.Gist(f.Attempt.Response); body != lastBody {
			c.quote(quoted, body, 4)
			lastBody = body
		}
		// Sent describes a probe's request well enough, but a user's scenario may send anything.
		if r.File != "" && i == 0 {
			c.printf("%s%s", indent, c.paint(text.Bold, "Request"))
			c.quote(quoted, f.Attempt.Request.HTTP(), 20)
		}
	}
	if r.Output != "" {
		c.printf("%s%s", indent, c.paint(text.Bold, "Output"))
		c.quote(quoted, briefOutput(r.Output), outputLines)
	}
	c.field(indent, "Cause", r.Cause)
	c.field(indent, "Fix", r.Fix)
	c.field(indent, "Cost", r.Cost)
	c.field(indent, "Explains", followers.ids())
	c.verbatimField(indent, "Repeat", r.Repeat)
	if r.Reproduce != "" {
		c.field(indent, "Scenario", reproduceWords(r))
		for _, line := range text.Lines(r.Reproduce) {
			c.printf("%s", prefixed(quoted, line))
		}
	}
}

// reproduceWords introduces a result's scenario, which a soak has saved already.
func reproduceWords(r *record.Result) string {
	if r.Saved {
		return "Saved as " + r.File + ":"
	}
	return "Save this as a YAML file, and `sursa-sim run` repeats the one case:"
}

// decisiveFirst returns a result's findings with those that decided its status
// first, so that a limit on their number never hides them.
func decisiveFirst(r *record.Result) []record.Finding {
	var decisive, others []record.Finding
	for _, f := range r.Findings {
		if f.Status == r.Status {
			decisive = append(decisive, f)
		} else {
			others = append(others, f)
		}
	}
	return append(decisive, others...)
}

// verbatimField is field for a value that is to be copied, and so not wrapped.
func (c *Console) verbatimField(indent, label, value string) {
	if value != "" {
		c.printf("%s%s%s", indent, c.paint(text.Bold, fmt.Sprintf("%-10s", label)), text.Safe(value))
	}
}
