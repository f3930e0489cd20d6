package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// GitHub drops a step's whole summary past 1 MiB. One run takes a quarter of
// that, since a step may hold several.
const (
	stepSummaryBytes   = 250 << 10
	stepSummaryDetails = 150 << 10
	stepSummaryNotes   = 5
)

// markdown is a document that outside text cannot add markup to.
type markdown struct {
	strings.Builder
	escaper *strings.Replacer
}

func newMarkdown() *markdown {
	// Besides markup proper, GitHub makes links, mentions, emoji and formulas.
	pairs := []string{"://", `\://`, "www.", `www\.`, "@", "@\u200b"}
	for _, c := range "\\`*_[]<>|&~#$" {
		pairs = append(pairs, string(c), `\`+string(c))
	}
	return &markdown{escaper: strings.NewReplacer(pairs...)}
}

// line writes format with each value, which is one Safe line, escaped.
func (m *markdown) line(format string, values ...string) {
	args := make([]any, len(values))
	for i, value := range values {
		args[i] = m.escaper.Replace(value)
	}
	fmt.Fprintf(m, format+"\n", args...)
}

func (m *markdown) facts(list []fact) {
	for _, f := range list {
		m.line("- **%s:** %s", f.Label, f.Value)
	}
	m.line("")
}

// code writes lines in a fence that they cannot close.
func (m *markdown) code(lines string) {
	fence := "```"
	for strings.Contains(lines, fence) {
		fence += fence
	}
	m.WriteString(fence + "\n" + lines + "\n" + fence + "\n\n")
}

func statusEmoji(status string) string {
	return map[string]string{record.Pass: "✅", record.Fail: "❌", record.Warn: "⚠️", record.Unverified: "❔", record.Skip: "⏭️"}[status]
}

// StepSummary writes the run as Markdown for GitHub's step summary.
func (c *Collector) StepSummary(w io.Writer) error {
	h, m := c.headline(), newMarkdown()
	m.line("## %s %s: %s\n\n**%s.** %s\n", statusEmoji(h.Status), h.Title, h.Word, h.Counts, h.Trouble)
	about := slices.Concat(h.Coverage, c.about())
	for _, note := range h.Notes[:min(len(h.Notes), stepSummaryNotes)] {
		about = append(about, fact{"Note", note})
	}
	m.facts(about)
	if h.Work != "" {
		m.line("**Work:**\n")
		m.code(h.Work)
	}
	troubled := c.explained(record.Fail, record.Warn)
	for i, e := range troubled {
		section := e.markdown()
		if m.Len()+len(section) > stepSummaryDetails {
			m.line("There is no room for the details of %s; --html has them.\n", text.Count(len(troubled)-i, "more result", "more results"))
			break
		}
		m.WriteString(section)
	}
	open := ""
	if c.counts.Unverified > 0 {
		open = " open"
	}
	m.line("<details" + open + "><summary>All results</summary>\n\n| Status | Result | Why |\n|---|---|---|")
	rows := c.having(record.Fail, record.Warn, record.Unverified, record.Skip, record.Pass)
	for i, e := range rows {
		if m.Len() > stepSummaryBytes {
			m.line("| | and %s | |", text.Count(len(rows)-i, "more result", "more results"))
			break
		}
		m.line("| %s %s | %s | %s |", statusEmoji(e.Status), e.Word(), text.Clip(e.ID, 200), text.Clip(e.Gist, 300))
	}
	m.line("\n</details>\n")
	_, err := io.WriteString(w, m.String())
	return err
}

func (e *entry) markdown() string {
	m := newMarkdown()
	m.line("### %s %s (%s)%s\n", statusEmoji(e.Status), e.ID, e.Word(), prefixed(": ", e.Name))
	for _, s := range e.Brief {
		for _, p := range s.Parts {
			label := ""
			if p.Label != "" {
				label = "**" + p.Label + ":** "
			}
			if p.Form == describe.Prose {
				m.line(label+"%s\n", p.Text)
			} else {
				m.line(label + "\n")
				m.code(p.Text)
			}
		}
	}
	return m.String()
}
