package judge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/sighting"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// intact is "intact: true".
type intact struct{ in string }

// titleLines returns the lines in which the sources show an event's title.
func titleLines(e *event) []string {
	lines := slices.Concat(e.state.Lines, e.work.showing().Lines)
	for _, c := range e.work.calls {
		lines = append(lines, c.Excerpt)
	}
	return slices.DeleteFunc(lines, func(line string) bool {
		return e.Mark == "" || !strings.Contains(strings.ToLower(line), e.Mark)
	})
}

// brokenText matches what a wrong decoding leaves of Cyrillic or emoji, in lower
// case: the replacement character, UTF-8 read as Latin-1, or question marks. A source
// may shorten or escape a title, so a mere difference would prove nothing.
var brokenText = regexp.MustCompile(`\x{FFFD}|[ðñ][^\x00-\x7f]| \?+ `)

func garbledLines(e *event) []string {
	return slices.DeleteFunc(titleLines(e), func(line string) bool {
		_, title, _ := strings.Cut(sighting.Plain(line), e.Mark)
		return !brokenText.MatchString(title)
	})
}

func (c intact) source() string  { return c.in }
func (intact) final(*event) bool { return false }
func (intact) expected() string  { return "the title as it was sent" }

func (intact) test(_ *Judge, e *event) Status {
	if len(garbledLines(e)) > 0 {
		return Wrong
	}
	return Met
}

func (c intact) explain(_ *Judge, as *assertion, e *event, _ string) finding {
	if len(titleLines(e)) == 0 {
		return untried(diagnosis.NoTitle, "", c.expected(), "no source shows it")
	}
	isWhole := func(line string) bool {
		return e.Title != "" && strings.Contains(sighting.Plain(line), sighting.Plain(e.Title))
	}
	isGarbledCall := func(c *record.Call) bool { return slices.Contains(garbledLines(e), c.Excerpt) }
	if slices.ContainsFunc(titleLines(e), isWhole) && !slices.ContainsFunc(e.work.calls, isGarbledCall) {
		f := untried(diagnosis.GarbledInOne, "", "the title "+e.Title, "it is garbled in one source")
		f.Lines = garbledLines(e)
		return f
	}
	f := newFinding(record.Fail, diagnosis.Garbled, "", "the title "+e.Title, "it is garbled")
	f.Advice, f.Lines, f.Sent = f.Then(e.trial.authored(as.step)), garbledLines(e), describe(e.step(), e)
	return f
}
