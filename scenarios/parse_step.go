package scenarios

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/scenarios/internal/tree"
	"github.com/sursa-sim/sursa-sim/sender"
)

// draft is a step being read, with what can be settled only once all its keys are.
type draft struct {
	*step
	events  *tree.Node
	changes []change
	pad     int
}

var (
	// everyStep may go with any action, and newEvents with one that makes events.
	everyStep = []string{"say", "to", "expect", "advise", "cause", "fix"}
	newEvents = []string{"as", "card", "set", "set_json", "add", "pad", "age", "same_second", "same_data", "gap"}
	tampering = []string{"signature", "timestamp", "headers", "header_case", "body", "copies", "attempt", "delivery"}

	// actions maps each action to the further keys that it takes.
	actions = map[string][]string{
		doSend:      append([]string{"count", "inject", "wait", "lost"}, newEvents...),
		doRequest:   slices.Concat(newEvents, tampering),
		doCreate:    newEvents,
		doRedeliver: {"wait"},
		doResume:    {"wait"},
		doTest:      nil, doOutage: nil, doAnswers: nil, doAdvance: nil, doDrain: nil, doPause: nil,
		doRotate: nil, doRevoke: nil, doRestart: nil, doReconcile: nil,
	}
)

func readEvents(_ *parser, d *draft, n *tree.Node) { d.events = n }
func readYes(p *parser, _ *draft, n *tree.Node)    { p.yes(n) }
func readLength(p *parser, d *draft, n *tree.Node) { d.length = p.duration(n) }

var stepKeys = keys[*draft]{
	doSend: readEvents, doRequest: readEvents, doCreate: readEvents,
	doOutage: readLength, doAdvance: readLength,
	doTest: readYes, doDrain: readYes, doPause: readYes, doResume: readYes, doRevoke: readYes, doRestart: readYes, doReconcile: readYes,
	doRedeliver: func(p *parser, d *draft, n *tree.Node) { d.of = p.name(n) },
	doAnswers: func(p *parser, d *draft, n *tree.Node) {
		for _, item := range n.Each() {
			answer, err := sender.ParseAnswer(text.Clip(p.text(item), 60))
			p.check(item, err)
			d.answers = append(d.answers, answer)
		}
	},
	doRotate: func(p *parser, d *draft, n *tree.Node) {
		switch d.length = sender.DefaultOverlap; n.Kind {
		case tree.Map:
			rotateKeys.read(p, "rotate", d, n)
		case tree.Bool:
			p.yes(n)
		default:
			readLength(p, d, n)
		}
		if d.length > sender.MaxOverlap {
			p.fail(n, "an overlap is at most 168 hours")
		}
	},

	"say":    func(p *parser, d *draft, n *tree.Node) { d.say = p.text(n) },
	"cause":  func(p *parser, d *draft, n *tree.Node) { d.advice.cause = p.text(n) },
	"fix":    func(p *parser, d *draft, n *tree.Node) { d.advice.fix = p.text(n) },
	"to":     func(p *parser, d *draft, n *tree.Node) { d.to = p.webhooks(n) },
	"expect": func(p *parser, d *draft, n *tree.Node) { p.expectations(d.step, n, false) },
	"advise": func(p *parser, d *draft, n *tree.Node) { p.expectations(d.step, n, true) },

	"as":          func(p *parser, d *draft, n *tree.Node) { p.as(d.step, n) },
	"card":        func(p *parser, d *draft, n *tree.Node) { d.card = p.text(n) },
	"count":       func(p *parser, d *draft, n *tree.Node) { d.count = p.number(n, 1, maxEvents) },
	"set":         (*parser).changes,
	"set_json":    (*parser).changes,
	"add":         (*parser).changes,
	"pad":         func(p *parser, d *draft, n *tree.Node) { d.pad = p.size(n) },
	"age":         func(p *parser, d *draft, n *tree.Node) { d.age = new(p.duration(n)) },
	"same_second": func(p *parser, d *draft, n *tree.Node) { d.sameSecond = p.name(n) },
	"same_data":   func(p *parser, d *draft, n *tree.Node) { d.sameData = p.name(n) },
	"gap":         func(p *parser, d *draft, n *tree.Node) { d.gap = p.number(n, 1, 1_000_000) },
	"wait":        func(p *parser, d *draft, n *tree.Node) { d.noWait = !p.flag(n) },
	"lost":        func(p *parser, d *draft, n *tree.Node) { d.lost = p.flag(n) },
	"inject": func(p *parser, d *draft, n *tree.Node) {
		var err error
		d.inject, err = ParseInjections(strings.Split(strings.Join(p.texts(n), ","), ","))
		p.check(n, err)
	},

	"signature":   func(p *parser, d *draft, n *tree.Node) { p.signature(&d.tamper, n) },
	"timestamp":   func(p *parser, d *draft, n *tree.Node) { p.timestamp(&d.tamper, n) },
	"headers":     func(p *parser, d *draft, n *tree.Node) { p.headers(&d.tamper, n) },
	"header_case": func(p *parser, d *draft, n *tree.Node) { d.tamper.headerCase = p.word(n, headerCases...) },
	"body":        func(p *parser, d *draft, n *tree.Node) { d.tamper.body = p.word(n, bodyTamperings...) },
	"copies":      func(p *parser, d *draft, n *tree.Node) { d.tamper.copies = p.number(n, 1, maxCopies) },
	"attempt":     func(p *parser, d *draft, n *tree.Node) { d.tamper.attempt = p.number(n, 1, sender.MaxAttempts) },
	"delivery":    func(p *parser, d *draft, n *tree.Node) { d.tamper.newDelivery = p.word(n, "same", "new") == "new" },
}

var rotateKeys = keys[*draft]{
	"overlap": readLength,
	"secret":  func(p *parser, d *draft, n *tree.Node) { d.toReceiver = p.word(n, "receiver", "other") == "receiver" },
}

func (p *parser) step(n *tree.Node) *step {
	d := &draft{step: &step{line: n.Line, count: 1}}
	given := stepKeys.read(p, "a step", d, n)
	inOrder := slices.SortedFunc(maps.Keys(given), func(a, b string) int {
		return cmp.Or(given[a].Line-given[b].Line, strings.Compare(a, b))
	})
	for _, key := range inOrder {
		if _, isAction := actions[key]; !isAction {
			continue
		}
		if d.action != "" {
			p.fail(given[key], "a step does one thing, and this one has both %q and %q: start another with \"- \"", d.action, key)
		}
		d.action = key
	}
	for _, key := range inOrder {
		if key != d.action && !slices.Contains(everyStep, key) && !slices.Contains(actions[d.action], key) {
			p.fail(given[key], "%q goes with %s", key, strings.Join(actionsTaking(key), " or "))
		}
	}
	if d.action == "" && d.say == "" && len(d.expects) == 0 {
		p.fail(n, "the step does nothing: give it one of %s, or expect", strings.Join(slices.Sorted(maps.Keys(actions)), ", "))
	}
	if p.err == nil {
		p.key = d.action
		p.events(d, given)
		p.completeExpectations(d.step, n)
	}
	return d.step
}

func actionsTaking(key string) []string {
	var taking []string
	for action, further := range actions {
		if slices.Contains(further, key) {
			taking = append(taking, action)
		}
	}
	slices.Sort(taking)
	return taking
}

func (p *parser) webhooks(n *tree.Node) []string {
	names := p.texts(n)
	for _, name := range names {
		if !slices.Contains(p.sc.webhookNames(), name) {
			p.check(n, text.Unknown("webhook", name, p.sc.webhookNames()))
		}
	}
	return names
}

func (p *parser) as(s *step, n *tree.Node) {
	s.as = p.text(n)
	if slices.Contains(append(p.catalog().Names(), eventDefault, eventEvery), strings.ToLower(s.as)) {
		p.fail(n, "%q is the name of a fixture: choose another", s.as)
	}
	if earlier := p.names[s.as]; earlier != nil {
		p.fail(n, "the name %q is taken by the step at line %d", s.as, earlier.line)
	}
	p.names[s.as] = s
}
