package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

var formats = map[string]string{
	"standard": "The receiver verifies webhook-signature, the Standard Webhooks format.",
	"legacy":   "The receiver verifies X-KB-Signature, the legacy format.",
	"either":   "The receiver accepts a delivery when either signature is right.",
	"both":     "The receiver verifies both signatures.",
	"none":     "The receiver verifies neither signature.",
}

func (v *results) summary(s *record.Summary) {
	word := cmp.Or(ending(s), strings.ToUpper(text.Safe(s.Verdict)))
	colour := cmp.Or(map[string]text.Ink{"PASSED": text.Green, "FAILED": text.Red}[word], text.Yellow)
	counts, skipped := s.Results, ""
	if v.checking() && v.overview.blocked() {
		counts.Skip = 0
		skipped = "Everything else. " + v.records[v.overview.having(record.Skip)[0]].Cause
	}
	v.printf("%s  %s, in %s. Seed %d.", v.paint(text.Bold|colour, word),
		cmp.Or(resultCounts(counts), "No results"), record.Latency(s.DurationMS), v.run.Seed)
	v.field("", "Failed", v.roots(record.Fail))
	v.field("", "Skipped", skipped)
	v.field("", "Warned", v.roots(record.Warn))
	v.field("", "Format", formats[s.Verifies])
	v.labelled("", "Work", workTable(s))
	for _, f := range slices.Concat(figures(s), v.overview.coverage(v.run, s), v.overview.advice(v.run, s)) {
		v.field("", f.Label, f.Value)
	}
	for _, note := range s.Notes {
		v.field("", "Note", note)
	}
	if s.Results.Fail+s.Results.Warn > 0 || s.Error != "" {
		v.verbatimField("", "Logs", describe.OutputFiles(v.run.OutputFiles))
	}
	// What a soak has saved is the point of it, and is named even when little else is.
	for _, r := range v.records {
		if r.Saved && v.Quiet {
			v.verbatimField("", "Repeat", r.Repeat)
		}
	}
}

// roots names the results with a status, and only counts those that follow from
// one of them.
func (v *results) roots(status string) string {
	results := v.overview.having(status)
	followers := results.followers()
	var names []string
	for _, s := range results {
		if n := len(followers[s]); n > 0 {
			names = append(names, fmt.Sprintf("%s (which explains %d more)", s.ID, n))
		} else if results.root(s) == s {
			names = append(names, s.ID)
		}
	}
	return oneLine(strings.Join(names, ", "))
}
