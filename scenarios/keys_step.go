package scenarios

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/tree"
	"github.com/sursa-sim/sursa-sim/sender"
)

var stepKeys = slices.Concat(
	actionKeys,
	goingWith(newEventKeys, Create, Request, Send),
	goingWith(sendKeys, Send),
	goingWith(requestKeys, Request),
	goingWith(keys[*Step]{waitKey}, Redeliver, Resume, Send),
	anyStepKeys,
)

func goingWith(table keys[*Step], actions ...Action) keys[*Step] {
	table = slices.Clone(table)
	for i := range table {
		table[i].actions = actions
	}
	return table
}

var anyStepKeys = keys[*Step]{
	field("to", "The webhooks that the step acts on.",
		someWebhooks, func(s *Step) *[]string { return &s.To }),
	field("needs", "What the run must have, or the step is passed over.",
		someNeeds, func(s *Step) *[]Need { return &s.Needs }),
	field("say", "A caption.",
		aText, func(s *Step) *string { return &s.Say }),
	{
		name: "expect", help: "What must hold after the step.",
		schema: oneOrMore(ref("expectation")),
		read:   func(p *parser, s *Step, n *tree.Node) { p.expectations(s, n, false) },
		write:  writeExpectations,
	},
	{
		name: "advise", help: "Like expect, but it only warns.",
		schema: oneOrMore(ref("expectation")),
		read:   func(p *parser, s *Step, n *tree.Node) { p.expectations(s, n, true) },
	},
	field("cause", "The likely cause, if the step fails.",
		aText, func(s *Step) *string { return &s.Cause }),
	field("fix", "The fix, if the step fails.",
		aText, func(s *Step) *string { return &s.Fix }),
	field("alone", "For a probe: this step's failure explains no other probe's.",
		aFlag, func(s *Step) *bool { return &s.Alone }),
}

var newEventKeys = keys[*Step]{
	field("as", "A name for the step's events.",
		value[string]{aText.schema, (*parser).newName, tree.Text}, func(s *Step) *string { return &s.As }),
	field("card", "A label for the card, or new.",
		value[string]{aText.schema, (*parser).card, tree.Text}, func(s *Step) *string { return &s.Card }),
	{
		name: "count", help: "Repeat the events for this many new cards.",
		schema: aCount.schema,
		read:   func(p *parser, s *Step, n *tree.Node) { s.Count = aCount.read(p, n) },
		write: func(m *tree.Node, s *Step) {
			if s.Count > 1 {
				m.Put("count", aCount.write(s.Count))
			}
		},
	},
	field("after", "Give each event a card of its own, which this event opens first.",
		value[string]{ref("event"), (*parser).after, tree.Text}, func(s *Step) *string { return &s.After }),
	field("vary", "Make an event for each field of the data, changed in each of these ways.",
		listOf(aWayToVary), func(s *Step) *[]string { return &s.Vary }),
	{
		name: keySet, help: "Values by path, as in data.card.title.",
		schema: schema{"type": "object"},
		read:   (*parser).changes,
		write:  writeChanges,
	},
	{
		name: keySetJSON, help: "JSON text by path, kept exactly.",
		schema: schema{"type": "object", "additionalProperties": aText.schema},
		read:   (*parser).changes,
	},
	{
		name: keyAdd, help: "Like set, for fields that Sursa's envelope lacks.",
		schema: schema{"type": "object"},
		read:   (*parser).changes,
	},
	field("pad", "Fill the event's text to this size.",
		aSize, func(s *Step) *int { return &s.Pad }),
	field("age", "Back-date created_at.",
		optional(aDuration), func(s *Step) **time.Duration { return &s.Age }),
	field("same_second", "Use the created_at of the event of this name.",
		aName, func(s *Step) *string { return &s.SameSecond }),
	field("same_data", "Use the data of the event of this name.",
		aName, func(s *Step) *string { return &s.SameData }),
	field("gap", "Skip this many sequence numbers first.",
		aNumber(1, maxGap), func(s *Step) *int { return &s.Gap }),
}

var sendKeys = keys[*Step]{
	field("inject", "Injections, as NAME or NAME=SHARE.",
		someInjections, func(s *Step) *sender.Injections { return &s.Inject }),
	field("lost", "Put the events in the feed and deliver nothing.",
		aFlag, func(s *Step) *bool { return &s.Lost }),
	field("fault", "A fault at one point of the event's handling.",
		aFault, func(s *Step) **Fault { return &s.Fault }),
}

var waitKey = field("wait", "false returns after the first attempts, without moving the clock.",
	value[bool]{
		schema: aFlag.schema,
		read:   func(p *parser, n *tree.Node) bool { return !p.flag(n) },
		write:  func(noWait bool) *tree.Node { return tree.Flag(!noWait) },
	},
	func(s *Step) *bool { return &s.NoWait })

var aCount = aNumber(1, maxEvents)

// aWayToVary takes YAML's own null for the word.
var aWayToVary = value[string]{
	schema: anyOf(enum(fixtures.Ways()...), schema{"type": "null"}),
	read: func(p *parser, n *tree.Node) string {
		if n.Kind == tree.Null {
			return fixtures.Null
		}
		return p.word(n, fixtures.Ways()...)
	},
	write: tree.Word,
}

var someInjections = value[sender.Injections]{
	schema: oneOrMore(anyOf(
		enum(sender.InjectionNames()...),
		matching(`((`+strings.Join(sender.InjectionNames(), "|")+`)(=[0-9.]+)?(, ?|$))+`),
	)),
	read: func(p *parser, n *tree.Node) sender.Injections {
		items := strings.Join(listOf(aText).read(p, n), ",")
		injections, err := ParseInjections(strings.Split(items, ","))
		p.check(n, err)
		return injections
	},
	write: func(injections sender.Injections) *tree.Node {
		items := sortedKeys(injections)
		for i, name := range items {
			if share := injections[name]; share != 1 {
				items[i] += "=" + strconv.FormatFloat(share, 'f', -1, 64)
			}
		}
		return listOf(aText).write(items)
	},
}

// newName reads the name that a step gives its events.
func (p *parser) newName(n *tree.Node) string {
	name := p.text(n)
	if slices.Contains(p.eventWords(), strings.ToLower(name)) {
		p.fail(n, "%q is the name of a fixture: choose another", name)
	}
	if p.isName(name) {
		p.fail(n, "the name %q is taken by the step at line %d", name, p.sc.Steps[p.names[name]].Line)
	}
	if name != "" {
		p.names[name] = p.current()
	}
	return name
}

func (p *parser) card(n *tree.Node) string {
	label := p.text(n)
	if strings.EqualFold(label, NewCard) {
		return NewCard
	}
	return label
}

func (p *parser) after(n *tree.Node) string {
	p.afterNode = n
	return p.text(n)
}

// step reads one step, and adds it to the scenario.
func (p *parser) step(n *tree.Node) {
	s := &Step{Line: n.Line, Count: 1}
	p.sc.Steps = append(p.sc.Steps, s)
	p.eventsNode, p.afterNode, p.changeNodes = nil, nil, nil
	given := stepKeys.read(p, "a step", s, n)
	inOrder := slices.SortedFunc(maps.Keys(given), func(a, b string) int {
		return cmp.Or(given[a].Line-given[b].Line, strings.Compare(a, b))
	})
	for _, name := range inOrder {
		if actionKeys.find(name) == nil {
			continue
		}
		if s.Action != "" {
			p.fail(given[name], "a step does one thing, and this one has both %q and %q: start another with \"- \"", s.Action, name)
		}
		s.Action = Action(name)
	}
	for _, name := range inOrder {
		if actions := stepKeys.find(name).actions; actions != nil && !slices.Contains(actions, s.Action) {
			p.fail(given[name], "%q goes with %s", name, anyAction(actions))
		}
	}
	if s.Action == "" && s.Say == "" && len(s.Expect) == 0 {
		p.fail(n, "the step does nothing: give it one of %s, or expect", strings.Join(actionKeys.names(), ", "))
	}
	if p.err == nil {
		p.key = string(s.Action)
		p.events(s, given)
		p.completeExpectations(s)
	}
}

func anyAction(actions []Action) string {
	words := make([]string, len(actions))
	for i, a := range actions {
		words[i] = string(a)
	}
	return strings.Join(words, " or ")
}
