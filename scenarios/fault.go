package scenarios

import (
	"slices"
	"strconv"
	"strings"
	"time"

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
	// At is AtStart, AtAnswer, AtEvery, the first words of a point, a message's number
	// such as "3", or a time after the request such as "2ms". If it is empty, the fault
	// is done to each outbound call.
	At string
	// Meanwhile is what is sent during a hold: MeanwhileCopy, MeanwhileNewer or nothing.
	Meanwhile string
}

// What a Fault does, where, and when.
const (
	FaultCut    = "cut"
	FaultDown   = "down"
	FaultKill   = "kill"
	FaultError  = "error"
	FaultHold   = "hold"
	FaultClose  = "close"
	FaultReject = "reject"

	InHooks = "hooks"
	// EveryService is what break and mend call all the outbound services together.
	EveryService = "outbound"

	AtStart  = "start"
	AtAnswer = "answer"
	AtEvery  = "every"

	MeanwhileCopy  = "copy"
	MeanwhileNewer = "newer"
)

// Timing is a kind of value of At.
type Timing int

// The timings.
const (
	// AtCalls is an empty At.
	AtCalls Timing = iota
	// BeforeRequest is AtStart, and AfterAnswer is AtAnswer.
	BeforeRequest
	AfterAnswer
	// AtPoints is AtEvery, a point's words or a message's number.
	AtPoints
	// AfterDelay is a time.
	AfterDelay
)

// Timing returns the kind of the fault's At.
func (f *Fault) Timing() Timing {
	_, isMessage := f.Message()
	switch {
	case f.At == "":
		return AtCalls
	case f.At == AtStart:
		return BeforeRequest
	case f.At == AtAnswer:
		return AfterAnswer
	case startsWithDigit(f.At) && !isMessage:
		return AfterDelay
	}
	return AtPoints
}

// Message returns At, if that is a number.
func (f *Fault) Message() (n int, isMessage bool) {
	n, err := strconv.Atoi(f.At)
	return n, err == nil
}

// Delay returns At, if its timing is AfterDelay.
func (f *Fault) Delay() time.Duration {
	delay, _ := simtime.Parse(f.At) // the parser has checked it
	return delay
}

// faultRule says how a fault may be written. What it does is in the player's table of faults.
type faultRule struct {
	// at is its default point.
	at string
	// needs has each timing that it can take, with what a run must have for that.
	needs map[Timing]Need
}

var (
	breaking  = faultRule{AtStart, map[Timing]Need{BeforeRequest: NeedBreakable, AtPoints: NeedDependency}}
	answering = faultRule{"", map[Timing]Need{AtCalls: NeedOutbound, AtPoints: NeedOutbound}}

	faultRules = map[string]faultRule{
		FaultCut:    breaking,
		FaultDown:   breaking,
		FaultKill:   {AtAnswer, map[Timing]Need{AfterAnswer: NeedExec, AtPoints: NeedExec, AfterDelay: NeedExec}},
		FaultError:  {AtEvery, map[Timing]Need{AtPoints: NeedDependency}},
		FaultHold:   {"", map[Timing]Need{AtCalls: NeedOutbound, AtPoints: NeedService}},
		FaultClose:  answering,
		FaultReject: answering,
	}
)

// ruleOf takes any other word for a status.
func ruleOf(do string) faultRule {
	if rule, ok := faultRules[do]; ok {
		return rule
	}
	return answering
}

// defaultPoint returns the point that all of Do take by default, and whether they agree.
func (f *Fault) defaultPoint() (at string, agreed bool) {
	if f.Meanwhile != "" {
		return AtEvery, true
	}
	for i, do := range f.Do {
		if i > 0 && ruleOf(do).at != at {
			return "", false
		}
		at = ruleOf(do).at
	}
	return at, true
}

func (f *Fault) uses() []Need {
	var used []Need
	for _, do := range f.Do {
		used = append(used, ruleOf(do).needs[f.Timing()])
	}
	return used
}

var (
	faultWords = sortedKeys(faultRules)
	pointWords = []string{AtStart, AtAnswer, AtEvery}
)

var faultKeys = keys[*Fault]{
	field("do", "What goes wrong: cut, down, error, hold or kill; or an outbound service's close, reject or status.",
		listOf(value[string]{anyOf(enum(faultWords...), anAnswer.schema), (*parser).faultKind, tree.Word}),
		func(f *Fault) *[]string { return &f.Do }),
	field("in", "The dependency or outbound service, or hooks; by default each that fits.",
		aText, func(f *Fault) *string { return &f.In }),
	field("at", `When: start, answer, every, a point's first words as in "COMMIT #2", or a time after the request.`,
		value[string]{anyOf(enum(pointWords...), aNumber(1, maxMessage).schema, aText.schema), (*parser).faultPoint, writePoint},
		func(f *Fault) *string { return &f.At }),
	field("meanwhile", "What is sent during a hold: a copy of the event, or a newer one for its card.",
		aWord(MeanwhileCopy, MeanwhileNewer), func(f *Fault) *string { return &f.Meanwhile }),
}

var aFault = value[*Fault]{
	schema: faultKeys.schema().with("required", []string{"do"}),
	read:   (*parser).fault,
	write: func(f *Fault) *tree.Node {
		short := *f
		if at, _ := f.defaultPoint(); f.At == at {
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
	words := strings.TrimSpace(p.text(n))
	if lower := strings.ToLower(words); slices.Contains(pointWords, lower) {
		return lower
	}
	if !startsWithDigit(words) {
		return words
	}
	if _, err := strconv.Atoi(words); err == nil {
		return strconv.Itoa(p.number(n, 1, maxMessage))
	}
	after := p.duration(n)
	if after > maxSleep {
		p.wrong(n, "a time of at most "+simtime.Format(maxSleep))
	}
	return durationText(after)
}

func writePoint(at string) *tree.Node {
	if startsWithDigit(at) {
		return tree.Word(at)
	}
	return tree.Text(at)
}

func startsWithDigit(s string) bool { return s != "" && '0' <= s[0] && s[0] <= '9' }

func (p *parser) fault(n *tree.Node) *Fault {
	f := &Fault{}
	given := faultKeys.read(p, "fault", f, n)
	at, agreed := f.defaultPoint()
	switch {
	case len(f.Do) == 0:
		p.fail(n, `a fault needs "do": one of %s, or a status`, strings.Join(faultWords, ", "))
	case f.At == "" && !agreed:
		p.fail(given["do"], `%s come at different points by default: give "at", or give each a step of its own`, strings.Join(f.Do, " and "))
	case f.At == "":
		f.At = at
	}
	for _, do := range f.Do {
		switch _, fits := ruleOf(do).needs[f.Timing()]; {
		case p.err != nil:
		case !fits:
			p.fail(given["at"], `%s cannot be "at: %s": use every, or a point's first words`, do, f.At)
		case f.Meanwhile != "" && do != FaultHold:
			p.fail(given["meanwhile"], `"meanwhile" goes only with hold`)
		case f.In == InHooks && (f.At != AtStart || do != FaultDown):
			p.fail(given["in"], "hooks can only take a dependency down at start")
		}
	}
	return f
}

// Outbound reports whether the fault is an outbound service's answer.
func (f *Fault) Outbound() bool { return f.Timing() == AtCalls }
