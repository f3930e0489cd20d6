package scenarios

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/tree"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

var expectKeys = keys[*Expectation]{
	field("event", "The name of the events in question; by default the latest.",
		aName, func(x *Expectation) *string { return &x.Event }),
	field("to", "The webhooks in question.",
		someWebhooks, func(x *Expectation) *[]string { return &x.To }),
	field("delivery", "The state of the delivery.",
		aWord(record.Succeeded, record.Pending, record.Exhausted, record.Cancelled, NoDelivery),
		func(x *Expectation) *string { return &x.Delivery }),
	field("status", "What the last answer may be.",
		listOf(aStatus), func(x *Expectation) *[]string { return (*[]string)(&x.Status) }),
	field("statuses", "Each answer in turn.",
		listOf(aStatus), func(x *Expectation) *[]string { return (*[]string)(&x.Statuses) }),
	field("attempts", "The number of attempts.",
		optional(aNumber(0, sender.MaxAttempts)), func(x *Expectation) **int { return &x.Attempts }),
	field("waits", "Each wait in turn: 5m, give or take 20 %, or a range such as 2h..3h.",
		listOf(aSpan), func(x *Expectation) *[]Span { return &x.Waits }),
	field("latency", "The longest that an answer may take.",
		optional(aDuration), func(x *Expectation) **time.Duration { return &x.Latency }),
	field("webhook", "The state of the webhook.",
		aWord(record.Active, record.Paused, record.Disabled), func(x *Expectation) *string { return &x.Webhook }),
	field("signatures", "The signatures in each header of the last attempt.",
		aNumber(1, 2), func(x *Expectation) *int { return &x.Signatures }),
	field("serving", "The receiver still answers.",
		aYes, func(x *Expectation) *bool { return &x.Serving }),
	{
		name: "handled", help: "How often the event was handled (--handled). true is once or more; if-observed is that too, but only with --handled.",
		schema: anyOf(someTimes.schema, aFlag.schema, enum(ifObserved)),
		read:   (*parser).handled,
		write:  writeHandled,
	},
	field("calls", "The calls that the outbound services took for each event (--outbound).",
		optional(someTimes), func(x *Expectation) **int { return &x.Calls }),
	{
		name: "state", help: "The name of the event that the receiver holds as current, or none, or newest (--state).",
		schema: anyOf(enum(string(StateNone), string(StateNewest)), aName.schema),
		read:   (*parser).state,
		write:  writeState,
	},
	field("intact", "A source that shows the events' titles shows them as they were sent.",
		aYes, func(x *Expectation) *bool { return &x.Intact }),
	field("whole_run", "For a probe: what must hold of every record of the run so far.",
		aWord(KeptServing, KeptSecret, NoRepeats), func(x *Expectation) *WholeRun { return &x.WholeRun }),
}

const ifObserved = "if-observed"

var someTimes = aNumber(0, maxTimes)

func (p *parser) handled(x *Expectation, n *tree.Node) {
	x.IfObserved = strings.EqualFold(n.Text, ifObserved)
	isTrue, isFlag := n.Truth()
	switch {
	case x.IfObserved, isTrue:
		x.Handled = new(AtLeastOnce)
	case isFlag:
		x.Handled = new(0)
	default:
		x.Handled = new(someTimes.read(p, n))
	}
}

func writeHandled(m *tree.Node, x *Expectation) {
	switch {
	case x.IfObserved:
		m.Put("handled", tree.Text(ifObserved))
	case x.Handled == nil:
	case *x.Handled == AtLeastOnce:
		m.Put("handled", tree.Flag(true))
	default:
		m.Put("handled", someTimes.write(*x.Handled))
	}
}

func (p *parser) state(x *Expectation, n *tree.Node) {
	written := p.text(n)
	word := StateWord(strings.ToLower(written))
	if !p.isName(written) && (word == StateNone || word == StateNewest) {
		x.StateIs = word
		return
	}
	x.State = p.name(n)
}

func writeState(m *tree.Node, x *Expectation) {
	if x.State != "" {
		m.Put("state", tree.Text(x.State))
	} else if x.StateIs != "" {
		m.Put("state", tree.Text(string(x.StateIs)))
	}
}

var (
	statusPattern = regexp.MustCompile(`^[1-5](xx|\d\d)$`)
	statusWords   = []string{
		StatusAccepted, "3xx", "4xx", "5xx", StatusRefused,
		statusUnreachable, record.ErrTimeout, record.ErrClosed, record.ErrTLS, record.ErrDNS, record.ErrProtocol,
	}
)

var aStatus = value[string]{
	schema: anyOf(enum(statusWords...), aNumber(100, 599).schema, schema{"type": "string", "pattern": statusPattern.String()}),
	read: func(p *parser, n *tree.Node) string {
		word := strings.ToLower(p.text(n))
		if statusPattern.MatchString(word) {
			return word
		}
		return p.word(n, statusWords...)
	},
	write: tree.Word,
}

var aSpan = value[Span]{
	schema: anyOf(aDuration.schema, matching(durationPattern+`\.\.`+durationPattern+`?|\.\.`+durationPattern)),
	read:   (*parser).span,
	write:  writeSpan,
}

// span reads a wait: "5m", give or take the jitter, or "2h..3h", "2h.." or "..3h".
func (p *parser) span(n *tree.Node) Span {
	s := Span{Words: p.text(n), Most: simtime.MaxDuration}
	least, most, isRange := strings.Cut(s.Words, "..")
	if least != "" || !isRange {
		s.Least = p.durationIn(n, least)
	}
	switch {
	case !isRange:
		s.Least, s.Most = withJitter(s.Least)
		s.Words += " ±20%"
	case most != "":
		s.Most = p.durationIn(n, most)
	}
	if s.Least > s.Most || s.Words == ".." {
		p.wrong(n, "a range from shorter to longer, such as 2h..3h")
	}
	return s
}

func withJitter(wait time.Duration) (least, most time.Duration) {
	jitter := time.Duration(float64(wait) * sender.Jitter)
	return wait - jitter, wait + jitter
}

func writeSpan(s Span) *tree.Node {
	middle := (s.Least + s.Most) / 2
	least, most := withJitter(middle)
	switch {
	case least == s.Least && most == s.Most:
		return aDuration.write(middle)
	case s.Most == simtime.MaxDuration:
		return tree.Text(durationText(s.Least) + "..")
	}
	return tree.Text(durationText(s.Least) + ".." + durationText(s.Most))
}

// expectations reads the value of expect or advise: a map, or a list of maps.
func (p *parser) expectations(s *Step, n *tree.Node, advised bool) {
	what := p.key
	for _, item := range p.some(n) {
		x := &Expectation{Line: item.Line, Advised: advised}
		given := expectKeys.read(p, what, x, item)
		delete(given, "event")
		delete(given, "to")
		if len(given) == 0 {
			p.fail(item, "%s expects nothing", what)
		}
		s.Expect = append(s.Expect, x)
	}
}

// writeExpectations writes both expect and advise, in the order in which the step has them.
func writeExpectations(m *tree.Node, s *Step) {
	for _, x := range s.Expect {
		if x.Implied {
			continue
		}
		short := *x
		if slices.Equal(x.To, s.To) {
			short.To = nil
		}
		name := "expect"
		if x.Advised {
			name = "advise"
		}
		written := expectKeys.write(&short)
		if earlier := m.Get(name); earlier != nil {
			written = &tree.Node{Kind: tree.List, Items: append(earlier.Each(), written)}
		}
		m.Put(name, written)
	}
}
