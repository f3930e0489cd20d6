package tui

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// look returns the sign and the ink of a result's status.
func look(status string) (string, ink) {
	switch status {
	case record.Pass:
		return "✓", good
	case record.Fail:
		return "✗", bad
	case record.Warn:
		return "!", waiting
	case record.Unverified:
		return "?", waiting
	}
	return "-", dim
}

func resultTallies(r record.Results) (long, short string) {
	of := func(n int, status string) tally {
		sign, i := look(status)
		return tally{n, status, sign, i}
	}
	return tallies(of(r.Pass, record.Pass), of(r.Fail, record.Fail), of(r.Warn, record.Warn), of(r.Unverified, record.Unverified), of(r.Skip, record.Skip))
}

func verdictWords(s *record.Summary) string {
	i := waiting
	switch s.Verdict {
	case record.VerdictPassed:
		i = good
	case record.VerdictFailed:
		i = bad
	}
	return (i | selected).on(" "+strings.ToUpper(s.Verdict)+" ") + " " + dim.on(strings.Join(append([]string{"in " + record.Latency(s.DurationMS) + "."}, s.Notes...), " "))
}

func (m *model) resultRows(shown span, width int) []string {
	lines := []string{m.rule(heading.on("results")+" "+dim.on(m.run.plan.URL), width, m.position())}
	idWidth := 0
	for _, v := range m.run.verdicts {
		idWidth = min(max(idWidth, len(v.id)), width*2/5)
	}
	for _, v := range m.verdicts[shown.from:shown.to] {
		status, about, name := accent.on("○ running"), "", plain
		if v.Result != nil {
			sign, i := look(v.Status)
			status, about = i.on(sign+" "+v.Status), dim.on(text.Clip(gist(v.Result), width))
		} else if m.run.summary != nil {
			status = dim.on("- stopped")
		}
		if v == m.verdict {
			name = selected
		}
		lines = append(lines, pointer(v == m.verdict)+m.fit(status, len("? unverified "))+m.fit(name.on(v.id), idWidth)+"  "+about)
	}
	return lines
}

// gist is a result in a line.
func gist(r *record.Result) string {
	switch {
	case r.Status == record.Unverified && len(r.Needs) > 0:
		return "needs " + strings.Join(r.Needs, ", ")
	case r.Follows != "":
		return "follows from " + r.Follows
	case r.Known:
		return "known failure"
	case r.Name == r.ID:
		return r.Cause
	}
	return cmp.Or(r.Cause, r.Name)
}

func (doc *document) result(r *record.Result) {
	sign, i := look(r.Status)
	doc.title = heading.on(r.ID) + "  " + i.on(sign+" "+r.Status)
	doc.field("Cause", bold, r.Cause)
	doc.field("Fix", plain, r.Fix)
	doc.field("Cost", plain, r.Cost)
	doc.field("Needs", plain, strings.Join(r.Needs, ", "))
	if r.Name != r.ID {
		doc.field("About", plain, r.Name)
	}
	doc.field("Rule", plain, r.Rule)
	doc.field("File", plain, r.File)
	doc.field("Repeat", accent, r.Repeat)
	doc.field("Took", plain, record.Latency(r.DurationMS))
	for n, f := range r.Findings {
		note := f.Status
		if f.Line > 0 && r.File != "" {
			note += fmt.Sprintf(", line %d", f.Line)
		}
		doc.section(fmt.Sprintf("Finding %d of %d", n+1, len(r.Findings)), note)
		_, i := look(f.Status)
		doc.field("Sent", plain, f.Sent)
		doc.field("Fault", waiting, f.Fault)
		doc.field("Expected", plain, f.Expected)
		doc.field("Actual", i, f.Actual)
		for _, line := range f.Lines {
			quoted := doc.fold(plain, text.Clip(line, maxShown), doc.width-labelWidth-4)
			doc.lines = append(doc.lines, doc.hang(repeat(" ", labelWidth+1)+dim.on("│ "), quoted)...)
		}
	}
	if r.Output != "" {
		doc.section("The receiver's output", "")
		doc.verbatim(plain, r.Output)
	}
	if r.Reproduce != "" {
		doc.section("A scenario that repeats it", "C copies it")
		doc.verbatim(plain, r.Reproduce)
	}
	// Requests come last, since each fills a screen.
	for n, f := range r.Findings {
		if f.Attempt != nil {
			doc.section(fmt.Sprintf("The exchange of finding %d", n+1), "")
			doc.exchange(f.Attempt)
		}
	}
}
