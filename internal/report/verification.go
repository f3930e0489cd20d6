package report

import (
	"github.com/sursa-sim/sursa-sim/internal/capture"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Verification returns the plain view of verify: each request step by step.
func Verification(c *Console) record.Sink {
	shown := 0
	return func(r record.Record) error {
		return c.locked(func() {
			switch r := r.(type) {
			case *capture.Verdict:
				shown++
				if shown > 1 && !c.Quiet {
					c.printf("")
				}
				c.verification(r)
			case *record.Summary:
				if n := r.Results; shown > 1 && ending(r) == "" {
					c.printf("\n%d requests: %s.", shown, counted(n.Pass+n.Warn, "valid", n.Fail, "invalid"))
				}
			}
		})
	}
}

func (c *Console) verification(v *capture.Verdict) {
	word := map[string]string{record.Pass: "VALID", record.Warn: "VALID, WITH A WARNING", record.Fail: "INVALID"}[v.Status]
	if !c.Quiet {
		c.printf("%s", c.paint(text.Dim, text.Safe(v.File)))
		for _, s := range v.Steps {
			c.printf("  %s  %-18s  %s", c.paint(statusColours[s.Status], s.Status), s.Name, s.Detail)
		}
		c.printf("")
	}
	c.printf("%s  %s%s", c.paint(statusColours[v.Status], word), v.ID, prefixed("  ", v.Name))
	if c.Quiet {
		return
	}
	c.field("", "Cause", v.Cause)
	c.field("", "Fix", v.Fix)
	for _, note := range v.Notes {
		c.field("", "Note", note)
	}
}
