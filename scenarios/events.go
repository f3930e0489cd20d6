package scenarios

import (
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/internal/tree"
	"github.com/sursa-sim/sursa-sim/sender"
)

const (
	// Words that stand for fixtures.
	eventDefault = "default"
	eventEvery   = "every"
	// titleWord, as a change's path, stands for whichever field holds the event's title.
	titleWord = "title"
)

// TitlePath returns the path of the field that holds the title of t's events.
func TitlePath(t *fixtures.Template) string { return t.FreeText("title", "name", "text") }

// eventWords lists what may stand for new events.
func (l Library) eventWords() []string { return append(l.catalog().Names(), eventDefault, eventEvery) }

// eventSchema offers the built-in words, and allows a user's fixtures and names.
func eventSchema() schema { return anyOf(enum(Library{}.eventWords()...), aText.schema) }

// events settles which events a step is about, once all its keys are read.
func (p *parser) events(s *Step, given map[string]*tree.Node) {
	switch {
	case s.Action == Test:
		for _, t := range p.fixtures(&tree.Node{Kind: tree.String, Line: s.Line, Text: sender.TestType}) {
			s.Stories = [][]Draft{{unchanged(t)}}
		}
	case s.Action == Redeliver:
		if of := p.sc.Steps[p.names[s.Of]]; of.Action != Send || of.Lost {
			p.fail(given[string(Redeliver)], "only what a send has queued can be redelivered, and %q was not", s.Of)
		}
	case p.eventsNode == nil:
	case s.Action == Request && p.isEarlierName(p.eventsNode.Text):
		s.Of = p.eventsNode.Text
		for _, k := range newEventKeys {
			if given[k.name] != nil {
				p.fail(given[k.name], "%q is for a new event, and this step repeats %q", k.name, s.Of)
			}
		}
	default:
		s.Stories = p.stories(s, given)
		s.OwnCards = s.Count > 1 || s.Card == NewCard || s.After != "" || s.Vary != nil || s.Fault != nil
	}
	p.checkEvents(s, given)
}

func (p *parser) isEarlierName(name string) bool {
	return p.isName(name) && p.names[name] < p.current()
}

// checkEvents refuses keys that contradict each other, and counts the step's deliveries.
func (p *parser) checkEvents(s *Step, given map[string]*tree.Node) {
	events := 0
	for _, story := range s.Stories {
		events += len(story)
	}
	p.made += events * s.Count * len(p.sc.Webhooks)
	labelled := s.Card != "" && s.Card != NewCard
	switch {
	case s.Action == Create && s.As == "":
		p.fail(p.eventsNode, `create needs "as", so that a request can send the event later`)
	case s.As != "" && (s.SameSecond == s.As || s.SameData == s.As):
		p.fail(given["as"], "same_second and same_data take the name of an earlier event, not of this one")
	case s.Count > 1 && s.Card != "":
		p.fail(given["card"], `"count" makes new cards, so it cannot go with "card"`)
	case s.After != "" && labelled:
		p.fail(given["card"], `"after" makes new cards, so it cannot go with "card"`)
	case s.Vary != nil && labelled:
		p.fail(given["card"], `"vary" makes new cards, so it cannot go with "card"`)
	case s.Vary != nil && s.SameData != "":
		p.fail(given["same_data"], `"vary" changes the data, so it cannot go with "same_data"`)
	case s.Lost && len(s.Inject) > 0:
		p.fail(given["inject"], "a lost event is not delivered, so nothing can be injected into it")
	case s.Inject[sender.Reorder] > 0 && events*s.Count < 2:
		p.fail(given["inject"], "reorder needs two events or more in the step, such as send: [card.published, card.updated]")
	case s.Fault != nil && events != 1 && s.After == "":
		p.fail(given["fault"], "a fault goes with a send of one event, and this step makes %d: with \"after\", each has a card of its own", events)
	case s.Fault != nil && (s.Lost || len(s.Inject) > 0 || s.Card != "" || s.NoWait):
		p.fail(given["fault"], `a fault makes its own cards and waits for their delivery, so it cannot go with lost, inject, card or "wait: false"`)
	case p.made > maxEvents:
		p.tooManyEvents(given[string(s.Action)])
	}
}

func (p *parser) tooManyEvents(at *tree.Node) {
	p.fail(at, "the scenario is over the limit of %d deliveries", maxEvents)
}

// spend counts bytes that the scenario's events take, and reports whether they fit.
func (p *parser) spend(at *tree.Node, bytes int) bool {
	p.bytes += bytes
	if p.bytes > maxEventBytes {
		p.fail(at, "the scenario's events are over the limit of %d MiB", maxEventBytes>>20)
	}
	return p.err == nil
}

// stories returns the step's new events, a list for each card.
func (p *parser) stories(s *Step, given map[string]*tree.Node) [][]Draft {
	var drafts []Draft
	for _, n := range p.some(p.eventsNode) {
		s.Events = append(s.Events, p.text(n))
		for _, t := range p.fixtures(n) {
			drafts = append(drafts, p.draft(s, t))
		}
	}
	if s.After == "" && s.Vary == nil {
		return [][]Draft{drafts}
	}
	if s.Vary != nil {
		drafts = p.varied(s, drafts, given["vary"])
	}
	opener := p.opener()
	var stories [][]Draft
	for _, d := range drafts {
		if opener != nil && opener.ObjectType() == d.Template.ObjectType() {
			stories = append(stories, []Draft{unchanged(opener), d})
		} else {
			stories = append(stories, []Draft{d})
		}
	}
	return stories
}

// opener returns the fixture that the step's "after" names, or nil.
func (p *parser) opener() *fixtures.Template {
	if p.afterNode == nil {
		return nil
	}
	templates := p.fixtures(p.afterNode)
	if len(templates) != 1 {
		p.fail(p.afterNode, "after takes one event, such as card.published")
		return nil
	}
	return templates[0]
}

// varied returns a draft for each field of each of drafts, and each way of the step's.
func (p *parser) varied(s *Step, drafts []Draft, at *tree.Node) []Draft {
	var all []Draft
	for _, d := range drafts {
		for v := range d.Template.Variations(s.Vary...) {
			if len(all) == maxEvents {
				p.tooManyEvents(at)
			}
			if !p.spend(at, v.Size*s.Count) {
				return nil
			}
			retitled := v.Template.Text(d.TitlePath) != d.Template.Text(d.TitlePath)
			all = append(all, Draft{Template: v.Template, TitlePath: d.TitlePath, Titled: d.Titled || retitled, Note: v.Note})
		}
	}
	if len(all) == 0 {
		return drafts // a user's fixture may hold nothing but the id
	}
	return all
}

// fixtures returns the templates that a word stands for.
func (p *parser) fixtures(n *tree.Node) []*fixtures.Template {
	catalog, word := p.catalog(), strings.ToLower(p.text(n))
	var templates []*fixtures.Template
	t, err := catalog.Get(word)
	switch {
	case word == eventDefault:
		t, err = p.ControlTemplate()
		p.check(n, err)
		templates = append(templates, t)
	case word == eventEvery:
		for _, name := range catalog.Names() {
			if t, _ := catalog.Get(name); t.Type() != sender.TestType {
				templates = append(templates, t)
			}
		}
	case p.isName(n.Text):
		p.fail(n, "%q names an earlier event: repeat it with redeliver, or alone in a request", n.Text)
	case err != nil:
		p.check(n, text.Unknown("event", n.Text, append(p.eventWords(), sortedKeys(p.names)...)))
	default:
		templates = append(templates, t)
	}
	if p.err != nil {
		return nil
	}
	if p.sc.Plain {
		for i, t := range templates {
			templates[i] = t.Plain()
		}
	}
	return templates
}

func unchanged(t *fixtures.Template) Draft { return Draft{Template: t, TitlePath: TitlePath(t)} }

// draft returns t with the step's changes.
func (p *parser) draft(s *Step, t *fixtures.Template) Draft {
	changes, nodes := slices.Clone(s.Changes), slices.Clone(p.changeNodes)
	if s.Pad > 0 {
		changes = append(changes, padding(t, s.Pad))
		nodes = append(nodes, p.eventsNode)
	}
	title := TitlePath(t)
	for i, c := range changes {
		if c.Path == titleWord && !c.Add {
			changes[i].Path = title
		}
		if !p.spend(nodes[i], len(c.JSON)*s.Count) {
			return unchanged(t)
		}
	}
	changed, err := t.With(changes...)
	if err == nil {
		return Draft{Template: changed, TitlePath: TitlePath(changed), Titled: changed.Text(title) != t.Text(title)}
	}
	// Go through them again, one by one, to find the line.
	for i, c := range changes {
		if _, err := t.With(c); err != nil {
			p.check(nodes[i], err)
			break
		}
	}
	p.check(p.eventsNode, err)
	return unchanged(t)
}

func padding(t *fixtures.Template, size int) Change {
	const filler = "All work and no play. "
	filled := strings.Repeat(filler, size/len(filler)+1)[:size]
	return Change{Path: t.FreeText("text", "body", "content"), JSON: `"` + filled + `"`}
}
