package scenarios

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/internal/tree"
	"github.com/sursa-sim/sursa-sim/sender"
)

// Fault is done to a fresh event for each of Do, in each place, at each point.
type Fault struct {
	// Do lists the Fault constants, or statuses such as "503" or "429:1s".
	Do []string
	// In is a dependency, an outbound service or InHooks; empty means each that fits.
	In string
	// At is AtStart, AtAnswer, AtEvery, a message's number such as "3", or a time
	// after the request such as "2ms". It is empty for an outbound service's answer.
	At string
}

// What a Fault does, where, and when.
const (
	FaultCut   = "cut"
	FaultDown  = "down"
	FaultKill  = "kill"
	FaultClose = "close"
	FaultHold  = "hold"

	InHooks = "hooks"

	AtStart  = "start"
	AtAnswer = "answer"
	AtEvery  = "every"
)

// defaultPoints has the faults that are done to the receiver or its dependency,
// each with the point that it takes when the file names none.
var defaultPoints = map[string]string{FaultCut: AtStart, FaultDown: AtStart, FaultKill: AtAnswer}

func isOutbound(do string) bool { return defaultPoints[do] == "" }

// Outbound reports whether the fault is an outbound service's answer.
func (f *Fault) Outbound() bool { return slices.ContainsFunc(f.Do, isOutbound) }

// defaultPoint returns the point that all of Do take by default, or "".
func (f *Fault) defaultPoint() string {
	point := ""
	for i, do := range f.Do {
		if i > 0 && defaultPoints[do] != point {
			return ""
		}
		point = defaultPoints[do]
	}
	return point
}

var (
	faultWords = []string{FaultCut, FaultDown, FaultKill, FaultClose, FaultHold}
	pointWords = []string{AtStart, AtAnswer, AtEvery}
)

var faultKeys = keys[*Fault]{
	field("do", "What goes wrong: cut, down or kill; or an outbound service's close, hold or status.",
		listOf(value[string]{anyOf(enum(faultWords...), anAnswer.schema), (*parser).faultKind, tree.Word}),
		func(f *Fault) *[]string { return &f.Do }),
	field("in", "The dependency or outbound service, or hooks; by default each that fits.",
		aText, func(f *Fault) *string { return &f.In }),
	field("at", "When: start, answer, every, a message's number, or a time after the request.",
		value[string]{anyOf(enum(pointWords...), aNumber(1, maxMessage).schema, matching(durationPattern)), (*parser).faultPoint, tree.Word},
		func(f *Fault) *string { return &f.At }),
}

var aFault = value[*Fault]{
	schema: faultKeys.schema().with("required", []string{"do"}),
	read:   (*parser).fault,
	write: func(f *Fault) *tree.Node {
		short := *f
		if f.At == f.defaultPoint() {
			short.At = ""
		}
		return faultKeys.write(&short)
	},
}

func (p *parser) faultKind(n *tree.Node) string {
	word := strings.ToLower(p.text(n))
	if !startsWithDigit(word) {
		return p.word(n, faultWords...)
	}
	_, err := sender.ParseAnswer(text.Clip(word, 60))
	p.check(n, err)
	return word
}

func (p *parser) faultPoint(n *tree.Node) string {
	word := strings.ToLower(p.text(n))
	if !startsWithDigit(word) {
		return p.word(n, pointWords...)
	}
	if _, err := strconv.Atoi(word); err == nil {
		return strconv.Itoa(p.number(n, 1, maxMessage))
	}
	after := p.duration(n)
	if after > maxSleep {
		p.wrong(n, "a time of at most "+simtime.Format(maxSleep))
	}
	return durationText(after)
}

func startsWithDigit(s string) bool { return s != "" && '0' <= s[0] && s[0] <= '9' }

func (p *parser) fault(n *tree.Node) *Fault {
	f := &Fault{}
	given := faultKeys.read(p, "fault", f, n)
	if f.At == "" {
		f.At = f.defaultPoint()
	}
	_, notNumber := strconv.Atoi(f.At)
	atTime := startsWithDigit(f.At) && notNumber != nil
	kills := slices.Contains(f.Do, FaultKill)
	breaks := slices.Contains(f.Do, FaultCut) || slices.Contains(f.Do, FaultDown)
	switch {
	case len(f.Do) == 0:
		p.fail(n, `a fault needs "do": cut, down or kill, or an outbound service's close, hold or status`)
	case f.Outbound() && (kills || breaks):
		p.fail(given["do"], "cut, down and kill cannot go with an outbound service's answers: give those a step of their own")
	case f.Outbound() && f.At != "":
		p.fail(given["at"], `an outbound service's answer takes no "at"`)
	case kills && breaks && f.At == "":
		p.fail(given["do"], `kill together with cut or down needs "at": every, or a message's number`)
	case kills && f.At == AtStart:
		p.fail(given["at"], "a kill cannot be at start, when the receiver has no event yet: use answer, every, a message's number or a time")
	case breaks && (f.At == AtAnswer || atTime):
		p.fail(given["at"], `"at: %s" goes only with kill`, f.At)
	case f.In == InHooks && (f.At != AtStart || slices.Contains(f.Do, FaultCut)):
		p.fail(given["in"], "hooks can only take a dependency down at start")
	}
	return f
}
