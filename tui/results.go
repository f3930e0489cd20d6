package tui

import (
	"fmt"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// statusSign returns the sign and the ink of a result's status.
func statusSign(status string) (string, ink) {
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
		sign, i := statusSign(status)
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
	lines := []string{m.rule(heading.on("results")+" "+dim.on(m.run.tested()), width, m.position())}
	idWidth := 0
	for _, v := range m.run.verdicts {
		idWidth = min(max(idWidth, len(v.id)), width*2/5)
	}
	for _, v := range m.verdicts[shown.from:shown.to] {
		status, about, name := accent.on("○ running"), "", plain
		switch {
		case v.Result != nil:
			sign, i := statusSign(v.Status)
			status, about = i.on(sign+" "+v.Status), dim.on(text.Clip(describe.Remark(v.Result), width))
		case m.run.summary != nil:
			status = dim.on("- stopped")
		case v.played:
			status = dim.on("· played")
		}
		if v == m.verdict {
			name = selected
		}
		lines = append(lines, pointer(v == m.verdict)+m.fit(status, len("? unverified "))+m.fit(name.on(v.id), idWidth)+"  "+about)
	}
	return lines
}

func (doc *document) result(r *record.Result, outputFiles []string) {
	sign, i := statusSign(r.Status)
	doc.title = heading.on(r.ID) + "  " + i.on(sign+" "+r.Status) + "  " + dim.on(record.Latency(r.DurationMS))
	if r.Name != r.ID {
		doc.field("About", plain, r.Name)
	}
	for n, s := range describe.Result(r, describe.Full) {
		if n > 0 {
			doc.lines = append(doc.lines, "")
		}
		for _, p := range s.Parts {
			doc.part(p)
		}
	}
	if len(outputFiles) > 0 && len(r.Findings) > 0 {
		doc.part(describe.Part{Label: "Logs", Form: describe.Command, Text: describe.OutputFiles(outputFiles)})
	}
	// Requests come last, since each fills a screen.
	for n, f := range describe.DecisiveFirst(r) {
		if f.Attempt != nil {
			doc.section(fmt.Sprintf("The exchange of finding %d", n+1), "")
			doc.exchange(f.Attempt)
		}
	}
}

func (doc *document) part(p describe.Part) {
	width := doc.width - labelWidth - 2
	var lines []string
	switch p.Form {
	case describe.Message: // the exchanges show these whole
	case describe.Prose:
		i := plain
		if p.Label == describe.CauseLabel {
			i = bold
		}
		lines = doc.wrap(i, p.Text, width)
	case describe.Quote:
		for _, line := range describe.FoldQuote(p.Text, width-2) {
			lines = append(lines, dim.on("│ ")+line)
		}
	case describe.Command:
		lines = doc.fold(accent, p.Text, width)
	default:
		for line := range strings.SplitSeq(p.Text, "\n") {
			lines = append(lines, doc.fold(plain, line, width)...)
		}
	}
	doc.lines = append(doc.lines, doc.hang(" "+doc.fit(dim.on(p.Label), labelWidth), lines)...)
}
