package scenarios

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/scenarios/internal/tree"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/simtime"
)

// noDelivery is the state of a delivery that was never made.
const noDelivery = "none"

var (
	deliveryStates = []string{record.Succeeded, record.Pending, record.Exhausted, record.Cancelled, noDelivery}
	webhookStates  = []string{record.Active, record.Paused, record.Disabled}
	statusPattern  = regexp.MustCompile(`^[1-5](xx|\d\d)$`)
)

var expectKeys = keys[*expectation]{
	"event":      func(p *parser, x *expectation, n *tree.Node) { x.event = p.name(n) },
	"to":         func(p *parser, x *expectation, n *tree.Node) { x.to = p.webhooks(n) },
	"status":     func(p *parser, x *expectation, n *tree.Node) { x.status = p.statuses(n) },
	"statuses":   func(p *parser, x *expectation, n *tree.Node) { x.statuses = p.statuses(n) },
	"attempts":   func(p *parser, x *expectation, n *tree.Node) { x.attempts = new(p.number(n, 0, sender.MaxAttempts)) },
	"latency":    func(p *parser, x *expectation, n *tree.Node) { x.latency = new(p.duration(n)) },
	"delivery":   func(p *parser, x *expectation, n *tree.Node) { x.delivery = p.word(n, deliveryStates...) },
	"webhook":    func(p *parser, x *expectation, n *tree.Node) { x.webhook = p.word(n, webhookStates...) },
	"signatures": func(p *parser, x *expectation, n *tree.Node) { x.signatures = p.number(n, 1, 2) },
	"serving":    func(p *parser, x *expectation, n *tree.Node) { p.yes(n); x.serving = true },
	"state":      func(p *parser, x *expectation, n *tree.Node) { x.state, p.sc.asksState = p.name(n), true },
	"waits": func(p *parser, x *expectation, n *tree.Node) {
		for _, item := range p.some(n) {
			x.waits = append(x.waits, p.span(item))
		}
	},
	"handled": func(p *parser, x *expectation, n *tree.Node) {
		x.ifObserved = strings.EqualFold(n.Text, "if-observed")
		switch p.sc.asksHandled = p.sc.asksHandled || !x.ifObserved; {
		case x.ifObserved:
			x.handled = new(atLeastOnce)
		case n.Kind != tree.Bool:
			x.handled = new(p.number(n, 0, 1000))
		case p.flag(n):
			x.handled = new(atLeastOnce)
		default:
			x.handled = new(0)
		}
	},
}

// expectations reads the value of expect or advise: a map, or a list of maps.
func (p *parser) expectations(s *step, n *tree.Node, advised bool) {
	what := p.key
	for _, item := range p.some(n) {
		x := &expectation{line: item.Line, advised: advised}
		given := expectKeys.read(p, what, x, item)
		delete(given, "event")
		if delete(given, "to"); len(given) == 0 {
			p.fail(item, "%s expects nothing", what)
		}
		s.expects = append(s.expects, x)
	}
}

func (p *parser) statuses(n *tree.Node) statuses {
	var all statuses
	for _, item := range p.some(n) {
		word := strings.ToLower(p.text(item))
		if !statusPattern.MatchString(word) {
			p.word(item, statusWords...)
		}
		all = append(all, word)
	}
	return all
}

// span reads a wait: "5m", give or take the jitter, or "2h..3h", "2h.." or "..3h".
func (p *parser) span(n *tree.Node) span {
	s := span{words: p.text(n), most: simtime.MaxDuration}
	least, most, isRange := strings.Cut(s.words, "..")
	if least != "" || !isRange {
		s.least = p.durationIn(n, least)
	}
	switch {
	case !isRange:
		jitter := time.Duration(float64(s.least) * sender.Jitter)
		s.least, s.most, s.words = s.least-jitter, s.least+jitter, s.words+" ±20%"
	case most != "":
		s.most = p.durationIn(n, most)
	}
	if s.least > s.most || s.words == ".." {
		p.wrong(n, "a range from shorter to longer, such as 2h..3h")
	}
	return s
}

// completeExpectations says which events each expectation is about, refuses one
// that could not apply to them, and adds what goes without saying.
func (p *parser) completeExpectations(s *step, n *tree.Node) {
	if len(s.templates) > 0 || s.of != "" {
		p.latest = s
	}
	judged := false
	for _, x := range s.expects {
		at := &tree.Node{Line: x.line}
		if x.about = p.latest; x.event != "" {
			x.about = p.names[x.event]
		}
		if len(x.to) == 0 {
			x.to = s.to
		}
		switch {
		case x.about == nil && (x.onAttempts() || x.handled != nil):
			p.fail(at, "no event has been sent yet, so there is nothing to expect this of")
		case x.about == nil:
		case x.about.action != doSend && x.about.action != doRedeliver && (x.delivery != "" || x.waits != nil || x.attempts != nil):
			p.fail(at, "a %s makes no delivery, so delivery, attempts and waits cannot be expected of it", x.about.action)
		}
		judged = judged || x.about == s && !x.advised && x.judgesOutcome(s)
	}
	if judged {
		return
	}
	implied := &expectation{line: n.Line, about: s, to: s.to}
	switch {
	case s.action == doSend && !s.lost, s.action == doRedeliver:
		implied.delivery, implied.atEnd = record.Succeeded, s.noWait
	case s.action == doRequest, s.action == doTest:
		implied.status = s.tamper.rightAnswer()
	default:
		return
	}
	s.expects = slices.Insert(s.expects, 0, implied)
}

// span is a range of waits.
type span struct {
	least, most time.Duration
	words       string
}
