package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Section is one finding of a result, or what is said of the result as a whole.
type Section struct {
	// Status is a finding's status. It is empty in any other section.
	Status string
	// Line is a finding's line in its scenario.
	Line  int
	Parts []Part
}

// Part is one labelled piece of a result. Its text is Safe, but for the line
// breaks of the forms that have several lines.
type Part struct {
	// Label is empty for a part that goes on from the one before.
	Label string
	Form  Form
	Text  string
	// Points are those that the text of a Race stands for, for a view that can draw them.
	Points []record.Point
}

// Form says how a part may be set.
type Form string

// The forms of a part.
const (
	// Prose is a paragraph of ours, with code between backticks.
	Prose Form = "prose"
	// Command is one line that is to be copied, so it is never cut.
	Command Form = "command"
	// Listing is lines that are to be copied, so they are never cut.
	Listing Form = "listing"
	// Quote is lines that the receiver wrote. They may be cut to fit.
	Quote Form = "quote"
	// Race is a line for each operation of two events.
	Race Form = "race"
	// Message is a whole request or answer.
	Message Form = "message"
)

// The labels of the parts that explain a result.
const (
	CauseLabel = "Cause"
	FixLabel   = "Fix"
	CostLabel  = "Cost"
)

// Depth says how much of a result is laid out.
type Depth int

// The depths of a layout.
const (
	// Brief suits a log, which cannot fold anything away.
	Brief Depth = iota
	// Full adds the further findings, the requests and answers, and all the output.
	Full
)

// The most that is shown of a result.
const (
	leadingFindings = 3
	mostFindings    = 50
	mostLetters     = 2000
	mostBodyLetters = 4000

	briefSourceLines  = 6
	briefAnswerLines  = 4
	briefRequestLines = 20
)

// Result lays a result out, for the console, the reports and the UI alike: the
// evidence, what it means, and how to see it again. The layout does not hold on
// to the record's bodies.
func Result(r *record.Result, depth Depth) []Section {
	findings := DecisiveFirst(r)
	shown := min(len(findings), leadingFindings)
	if depth == Full {
		shown = min(len(findings), mostFindings)
	}
	var sections []Section
	for i := range shown {
		sections = append(sections, evidence(r, findings[:i+1], depth))
	}
	if left := len(findings) - shown; left > 0 {
		var note Section
		note.prose("", "And "+text.Count(left, "more finding", "more findings")+", which --json and --journal hold.")
		sections = append(sections, note)
	}
	// In a long list of findings, the explanation would be hard to find at the end.
	at := len(sections)
	if shown > leadingFindings {
		at = leadingFindings
	}
	return slices.Insert(sections, at, explanation(r, depth))
}

// DecisiveFirst returns a result's findings with those that decided its status
// first, so that a limit on their number never hides them.
func DecisiveFirst(r *record.Result) []record.Finding {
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

// evidence lays out the last of some findings, without what the one before it has said.
func evidence(r *record.Result, findings []record.Finding, depth Depth) Section {
	f := findings[len(findings)-1]
	var before record.Finding
	if n := len(findings); n > 1 && findings[n-2].Line == f.Line {
		before = findings[n-2]
	}
	s := Section{Status: f.Status, Line: f.Line}
	if r.File != "" && f.Line > 0 {
		s.command("At", fmt.Sprintf("%s:%d", r.File, f.Line))
	}
	s.prose("Sent", f.Sent)
	s.prose("Fault", f.Fault)
	if len(f.Race) > 0 {
		s.Parts = append(s.Parts, Part{Label: "Race", Form: Race, Text: raceLines(f.Race), Points: f.Race})
	}
	if depth == Full || f.Expected != before.Expected {
		s.prose("Expected", f.Expected)
	}
	s.prose("Actual", f.Actual)
	source := strings.Join(f.Lines, "\n")
	if depth == Brief {
		source = firstLines(source, briefSourceLines)
	}
	s.add("", Quote, passage(source))
	if answer := answerGist(f.Attempt); answer != answerGist(before.Attempt) {
		s.add("", Quote, passage(firstLines(answer, briefAnswerLines)))
	}
	switch {
	case f.Attempt == nil:
	case depth == Full:
		s.add("Request", Message, requestText(f.Attempt))
		s.add("Answer", Message, answerText(f.Attempt))
	case r.File != "" && len(findings) == 1:
		// Sent describes a probe's request well enough, but a user's scenario may send anything.
		s.add("Request", Quote, firstLines(requestText(f.Attempt), briefRequestLines))
	}
	return s
}

func explanation(r *record.Result, depth Depth) Section {
	var s Section
	output := r.Output
	if depth == Brief {
		output = briefOutput(output)
	}
	s.add("Output", Quote, passage(output))
	s.prose(CauseLabel, r.Cause)
	s.prose(FixLabel, r.Fix)
	s.prose(CostLabel, r.Cost)
	if r.Status == record.Unverified {
		s.prose("Needs", strings.Join(Needs(r), ", "))
	}
	s.prose("Rule", r.Rule)
	s.command("Repeat", r.Repeat)
	switch {
	case r.Reproduce == "":
	case r.Saved:
		s.prose("Scenario", "Saved as "+r.File+":")
	default:
		s.prose("Scenario", "Save this as a YAML file, and `sursa-sim run` repeats the one case:")
	}
	s.add("", Listing, strings.Join(text.Lines(r.Reproduce), "\n"))
	return s
}

// Needs lists the flags that would let more of a result be tried.
func Needs(r *record.Result) []string {
	needs := slices.Clone(r.Needs)
	for _, f := range r.Findings {
		if f.Needs != "" && !slices.Contains(needs, f.Needs) {
			needs = append(needs, f.Needs)
		}
	}
	return needs
}

// LacksOnlyFlags reports whether a result is unverified for no other reason than its Needs.
func LacksOnlyFlags(r *record.Result) bool {
	otherReason := slices.ContainsFunc(r.Findings, func(f record.Finding) bool { return f.Needs == "" })
	return r.Status == record.Unverified && len(Needs(r)) > 0 && !otherReason
}

// Gist is the reason for a result's status, in one Safe line. It may be empty.
func Gist(r *record.Result) string {
	switch {
	case LacksOnlyFlags(r):
		return Line("needs " + strings.Join(Needs(r), " and "))
	case r.Cause != "" || len(r.Findings) == 0:
		return Line(r.Cause)
	}
	f := DecisiveFirst(r)[0]
	return Line("Expected " + f.Expected + "; got " + f.Actual)
}

// Remark is what a list of results says after one's id, in one Safe line.
func Remark(r *record.Result) string {
	switch {
	case r.Follows != "" && r.Status != record.Skip:
		return Line("follows from " + r.Follows)
	case r.Known && r.Status == record.Warn:
		return "known failure"
	case r.Status != record.Pass:
		return Gist(r)
	case r.Name != r.ID:
		return Line(r.Name)
	}
	return ""
}

func (s *Section) add(label string, form Form, words string) {
	if words != "" {
		s.Parts = append(s.Parts, Part{Label: label, Form: form, Text: words})
	}
}

func (s *Section) prose(label, words string) { s.add(label, Prose, Line(words)) }

func (s *Section) command(label, words string) { s.add(label, Command, text.Safe(words)) }
