package scenarios

import (
	"slices"
	"strconv"

	"github.com/sursa-sim/sursa-sim/scenarios/internal/tree"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/wire"
)

const maxWebhooks = 100

// topLevel is a scenario being read. Its steps are read last, since they
// depend on the rest.
type topLevel struct {
	*Scenario
	steps *tree.Node
}

var scenarioKeys = keys[*topLevel]{
	"id":          func(p *parser, t *topLevel, n *tree.Node) { t.ID = p.text(n) },
	"name":        func(p *parser, t *topLevel, n *tree.Node) { t.Name = p.text(n) },
	"description": func(p *parser, _ *topLevel, n *tree.Node) { p.text(n) },
	"advised":     func(p *parser, t *topLevel, n *tree.Node) { t.Advised = p.flag(n) },
	"rule":        func(p *parser, t *topLevel, n *tree.Node) { t.Rule = p.text(n) },
	"cause":       func(p *parser, t *topLevel, n *tree.Node) { t.advice.cause = p.text(n) },
	"fix":         func(p *parser, t *topLevel, n *tree.Node) { t.advice.fix = p.text(n) },
	"cost":        func(p *parser, t *topLevel, n *tree.Node) { t.Cost = p.text(n) },
	"plain":       func(p *parser, t *topLevel, n *tree.Node) { t.plain = p.flag(n) },
	"only_with":   func(p *parser, t *topLevel, n *tree.Node) { t.onlyWith = p.word(n, "full", "thin") },
	"steps":       func(_ *parser, t *topLevel, n *tree.Node) { t.steps = n },
	"webhooks": func(p *parser, t *topLevel, n *tree.Node) {
		if len(n.Each()) > maxWebhooks {
			p.fail(n, "the scenario is over the limit of %d webhooks", maxWebhooks)
			return
		}
		for i, item := range p.some(n) {
			w := webhookSpec{name: strconv.Itoa(i + 1)}
			webhookKeys.read(p, "a webhook", &w, item)
			if slices.Contains(t.webhookNames(), w.name) {
				p.fail(item, "there is a webhook called %q already", w.name)
			}
			t.webhooks = append(t.webhooks, w)
		}
	},
}

var webhookKeys = keys[*webhookSpec]{
	"name":    func(p *parser, w *webhookSpec, n *tree.Node) { w.name = p.text(n) },
	"payload": func(p *parser, w *webhookSpec, n *tree.Node) { w.payload = p.word(n, "full", "thin") },
	"secret": func(p *parser, w *webhookSpec, n *tree.Node) {
		w.otherSecret = p.word(n, "receiver", "other") == "other"
	},
	"path": func(p *parser, w *webhookSpec, n *tree.Node) {
		w.path = p.text(n)
		anywhere, _ := wire.ParseTarget("localhost")
		_, err := anywhere.WithPath(w.path)
		p.check(n, err)
	},
	"events": func(p *parser, w *webhookSpec, n *tree.Node) {
		w.events = p.texts(n)
		for _, pattern := range w.events {
			p.check(n, sender.CheckPattern(pattern))
		}
	},
}

func (sc *Scenario) webhookNames() []string {
	names := make([]string, len(sc.webhooks))
	for i, w := range sc.webhooks {
		names[i] = w.name
	}
	return names
}

func (p *parser) scenario(root *tree.Node) {
	top := topLevel{Scenario: p.sc}
	if root.Kind == tree.Null {
		p.fail(root, `the file is empty: a scenario needs "steps"`)
	}
	scenarioKeys.read(p, "a scenario", &top, root)
	if len(p.sc.webhooks) == 0 {
		p.sc.webhooks = []webhookSpec{{name: "main"}}
	}
	switch p.key = "steps"; {
	case top.steps == nil:
		p.fail(root, `a scenario needs "steps"`)
	case top.steps.Kind != tree.List:
		p.wrong(top.steps, "a list")
	default:
		for _, n := range p.some(top.steps) {
			if p.err == nil {
				p.sc.steps = append(p.sc.steps, p.step(n))
			}
		}
		if !p.sc.has(doSend, doRequest, doTest) {
			p.fail(top.steps, "no step sends anything, so the scenario could not fail")
		}
	}
}
