package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// The most that a report shows of one text, in characters, and of one result.
const (
	keptLine     = 2000
	keptBody     = 4000
	keptFindings = 50
)

// entry is a result as the file reports word it. Its text is Safe, which
// leaves each format only its own escaping to do.
type entry struct {
	*standing
	Name, File string
	Known      bool
	Saved      bool
	// Gist is the reason for the status, in one line.
	Gist     string
	Facts    []fact
	Findings []evidence
	// Omitted counts the findings past keptFindings.
	Omitted                   int
	Output, Repeat, Reproduce string
	DurationMS                float64
	Track                     *track
}

// fact is a labelled line.
type fact struct{ Label, Value string }

// evidence is a finding with its request and answer written out.
type evidence struct {
	Status string
	Line   int
	Where  string
	Facts  []fact
	// Quoted is what a source showed.
	Quoted          string
	Request, Answer string
}

func newEntry(r *record.Result, t *track) *entry {
	s := standingOf(r)
	needs := ""
	if r.Status == record.Unverified {
		needs = strings.Join(s.needs, ", ")
	}
	e := &entry{
		standing: s, Name: oneLine(r.Name), File: oneLine(r.File), Known: r.Known, Saved: r.Saved,
		Facts:  facts("Cause", r.Cause, "Fix", r.Fix, "Cost", r.Cost, "Needs", needs, "Rule", r.Rule),
		Output: passage(r.Output), Repeat: text.Safe(r.Repeat), DurationMS: r.DurationMS, Track: t,
		// It is to be copied, so it is never cut.
		Reproduce: strings.Join(text.Lines(r.Reproduce), "\n"),
		Omitted:   max(len(r.Findings)-keptFindings, 0),
	}
	if e.Name == e.ID {
		e.Name = ""
	}
	gist := r.Cause
	for _, f := range decisiveFirst(r)[:len(r.Findings)-e.Omitted] {
		gist = cmp.Or(gist, "Expected "+f.Expected+"; got "+f.Actual)
		e.Findings = append(e.Findings, newEvidence(e.File, f))
	}
	if s.lacksOnlyFlags {
		gist = "Needs " + needs + "."
	}
	e.Gist = oneLine(gist)
	return e
}

func newEvidence(file string, f record.Finding) evidence {
	v := evidence{
		Status: f.Status, Line: f.Line, Quoted: passage(strings.Join(f.Lines, "\n")),
		Facts: facts("Sent", f.Sent, "Fault", f.Fault, "Expected", f.Expected, "Actual", f.Actual),
	}
	if file != "" && f.Line > 0 {
		v.Where = fmt.Sprintf("%s:%d", file, f.Line)
	}
	a := f.Attempt
	if a == nil {
		return v
	}
	v.Request = httpText("POST "+a.Request.URL, a.Request.Headers, a.Request.Bytes())
	first := a.Answer() + prefixed(": ", a.Detail) + " (" + record.Latency(a.DurationMS) + ")"
	v.Answer = oneLine(first)
	if a.Response != nil {
		v.Answer = httpText(first, a.Response.Headers, a.Response.Body)
	}
	return v
}

// httpText writes the start of a request or an answer.
func httpText(first string, headers record.Headers, body string) string {
	var head strings.Builder
	head.WriteString(first)
	for _, h := range headers {
		head.WriteString("\n" + h.Name + ": " + h.Value)
	}
	return passage(head.String()) + prefixed("\n\n", passage(body))
}

// facts pairs labels with values, and leaves out the empty ones.
func facts(pairs ...string) []fact {
	var list []fact
	for i := 0; i < len(pairs); i += 2 {
		if value := oneLine(pairs[i+1]); value != "" {
			list = append(list, fact{pairs[i], value})
		}
	}
	return list
}

func oneLine(s string) string { return strings.Clone(text.Excerpt(s, keptLine)) }

// passage returns the start of s as Safe lines that do not hold on to s.
func passage(s string) string {
	start := text.Clip(s, keptBody)
	if start != s {
		start += fmt.Sprintf("\n[cut: %d bytes in all; --journal keeps every request whole]", len(s))
	}
	return strings.Clone(strings.Join(text.Lines(start), "\n"))
}

// Word is the entry's status as a report says it.
func (e *entry) Word() string {
	if e.Known && e.Status == record.Warn {
		return "known failure"
	}
	return text.Safe(e.Status)
}

// factLines writes facts one a line.
func factLines(list ...[]fact) string {
	var b strings.Builder
	for _, some := range list {
		for _, f := range some {
			b.WriteString(f.Label + ": " + f.Value + "\n")
		}
	}
	return b.String()
}

// labelled writes lines indented under a label, or nothing if there are none.
func labelled(label, lines string) string {
	if lines == "" {
		return ""
	}
	return label + ":\n    " + strings.ReplaceAll(lines, "\n", "\n    ") + "\n"
}

// The labels of the passages that several reports show.
const (
	quotedLabel    = "The source showed"
	outputLabel    = "The receiver's output"
	reproduceLabel = "A scenario that repeats it"
)

// plain is the whole entry as text.
func (e *entry) plain() string {
	var b strings.Builder
	block := func(label, lines string) { b.WriteString(labelled(label, lines)) }
	b.WriteString(factLines(e.Facts))
	for _, f := range e.Findings {
		b.WriteString(prefixed("\n", f.Where) + "\n" + factLines(f.Facts))
		block(quotedLabel, f.Quoted)
		block("Request", f.Request)
		block("Answer", f.Answer)
	}
	if e.Omitted > 0 {
		fmt.Fprintf(&b, "\n%d more findings are only in --json and --journal.\n", e.Omitted)
	}
	block("\n"+outputLabel, e.Output)
	block("\n"+reproduceLabel, e.Reproduce)
	return strings.TrimSpace(b.String() + prefixed("\n", e.repeatLine()))
}

func (e *entry) repeatLine() string {
	if e.Repeat == "" {
		return ""
	}
	return "Repeat: " + e.Repeat + "\n"
}
