package scenarios

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/internal/tree"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
)

var (
	aPayload  = aWord("full", "thin")
	someNeeds = listOf(aWord(allNeeds...))
)

var scenarioKeys = keys[*Scenario]{
	field("id", "The id in reports and for --only; by default the file's name.",
		aText, func(sc *Scenario) *string { return &sc.ID }),
	field("name", "What the scenario shows.",
		aText, func(sc *Scenario) *string { return &sc.Name }),
	field("description", "Notes for readers.",
		aText, func(sc *Scenario) *string { return &sc.Description }),
	field("rule", "The requirement, shown on a failure.",
		aText, func(sc *Scenario) *string { return &sc.Rule }),
	field("cause", "The likely cause of a failure.",
		aText, func(sc *Scenario) *string { return &sc.Cause }),
	field("fix", "The fix for a failure.",
		aText, func(sc *Scenario) *string { return &sc.Fix }),
	field("cost", "What a failure costs in production.",
		aText, func(sc *Scenario) *string { return &sc.Cost }),
	field("advised", "A failure only warns, unless --strict.",
		aFlag, func(sc *Scenario) *bool { return &sc.Advised }),
	field("plain", "Write the built-in fixtures in ASCII.",
		aFlag, func(sc *Scenario) *bool { return &sc.Plain }),
	field("invariants", "Every accepted event must be handled, and only once unless it met a fault.",
		aFlag, func(sc *Scenario) *bool { return &sc.Invariants }),
	field("focused", "Wait out a rate limiter, and leave trouble that is not this scenario's subject to whole_run.",
		aFlag, func(sc *Scenario) *bool { return &sc.Focused }),
	field("optional", "Skip the scenario if the receiver gives it nothing to test, as by never calling the API.",
		aFlag, func(sc *Scenario) *bool { return &sc.Optional }),
	field("only_with", "Skip it unless the run has this payload, several instances, or stores in which time can pass.",
		aWord("full", "thin", "instances", "stores"), func(sc *Scenario) *string { return &sc.OnlyWith }),
	field("needs", "What the run must have for the scenario to be played.",
		someNeeds, func(sc *Scenario) *[]Need { return &sc.Needs }),

	field("stage", "For a probe: its stage in a check. Those of one stage share their waits.",
		aNumber(0, maxPlace), func(sc *Scenario) *int { return &sc.Stage }),
	field("order", "For a probe: its place in the stage.",
		aNumber(0, maxPlace), func(sc *Scenario) *int { return &sc.Order }),
	field("control", "For a probe: it must pass before any other is sent.",
		aFlag, func(sc *Scenario) *bool { return &sc.Control }),
	field("follows", "For a probe: those whose failure explains this one's.",
		listOf(aText), func(sc *Scenario) *[]string { return &sc.Follows }),
	field("requires", "For a probe: those after whose failure it could show nothing.",
		listOf(aText), func(sc *Scenario) *[]string { return &sc.Requires }),
	field("suspect", "For a probe: it is known to leave receivers broken.",
		aFlag, func(sc *Scenario) *bool { return &sc.Suspect }),
	field("then_formats", "For a probe: afterwards, forge each signature by itself, to learn which are verified.",
		aFlag, func(sc *Scenario) *bool { return &sc.ThenFormats }),

	{
		name: "webhooks", help: "The webhooks; by default one, called main.",
		schema: oneOrMore(ref("webhook")),
		read:   (*parser).webhooks,
		write:  writeWebhooks,
	},
	{
		name: "steps", help: "The steps, played from top to bottom.",
		schema: schema{"type": "array", "minItems": 1, "items": ref("step")},
		read:   func(p *parser, _ *Scenario, n *tree.Node) { p.stepsNode = n },
		write:  writeSteps,
	},
}

var webhookKeys = keys[*Webhook]{
	field("name", `The name that "to" uses.`,
		aText, func(w *Webhook) *string { return &w.Name }),
	field("path", "Another path on the receiver.",
		checked(value[string]{matching("/.*"), (*parser).text, tree.Text}, checkPath), func(w *Webhook) *string { return &w.Path }),
	field("events", "The types subscribed to; * stands for any text.",
		listOf(checked(aText, checkPattern)), func(w *Webhook) *[]string { return &w.Events }),
	field("payload", "The kind of body.",
		aPayload, func(w *Webhook) *string { return &w.Payload }),
	field("secret", "Whose secret it starts with.",
		aChoice("other", "receiver", "other"), func(w *Webhook) *bool { return &w.OtherSecret }),
}

func checkPattern(_ *parser, pattern string) error { return sender.CheckPattern(pattern) }

func checkPath(_ *parser, path string) error {
	anywhere, _ := wire.ParseTarget("localhost")
	_, err := anywhere.WithPath(path)
	return err
}

// someWebhooks is the value of "to".
var someWebhooks = listOf(checked(aText, func(p *parser, name string) error {
	if slices.Contains(p.sc.webhookNames(), name) {
		return nil
	}
	return text.Unknown("webhook", name, p.sc.webhookNames())
}))

func defaultWebhooks() []Webhook { return []Webhook{{Name: "main"}} }

func (sc *Scenario) webhookNames() []string {
	names := make([]string, len(sc.Webhooks))
	for i, w := range sc.Webhooks {
		names[i] = w.Name
	}
	return names
}

func (p *parser) webhooks(sc *Scenario, n *tree.Node) {
	if len(n.Each()) > maxWebhooks {
		p.fail(n, "the scenario is over the limit of %d webhooks", maxWebhooks)
		return
	}
	for i, item := range p.some(n) {
		w := Webhook{Name: strconv.Itoa(i + 1)}
		webhookKeys.read(p, "a webhook", &w, item)
		if slices.Contains(sc.webhookNames(), w.Name) {
			p.fail(item, "there is a webhook called %q already", w.Name)
		}
		sc.Webhooks = append(sc.Webhooks, w)
	}
}

func (p *parser) scenario(root *tree.Node) {
	if root.Kind == tree.Null {
		p.fail(root, `the file is empty: a scenario needs "steps"`)
	}
	scenarioKeys.read(p, "a scenario", p.sc, root)
	if len(p.sc.Webhooks) == 0 {
		p.sc.Webhooks = defaultWebhooks()
	}
	p.key = "steps"
	switch {
	case p.stepsNode == nil:
		p.fail(root, `a scenario needs "steps"`)
	case p.stepsNode.Kind != tree.List:
		p.wrong(p.stepsNode, "a list")
	default:
		for _, n := range p.some(p.stepsNode) {
			if p.err == nil {
				p.step(n)
			}
		}
		if !p.sc.Has(Send, Request, Test) && !p.sc.Reviews() {
			p.fail(p.stepsNode, "no step sends anything, so the scenario could not fail")
		}
	}
}

// YAML returns the scenario as a file, without its defaults and derived fields.
func (sc *Scenario) YAML() []byte {
	var out []byte
	for line := range strings.Lines(sc.Comment) {
		line = strings.TrimSpace("# " + text.Safe(strings.TrimRight(line, "\r\n")))
		out = append(out, line+"\n"...)
	}
	return scenarioKeys.write(sc).AppendYAML(out)
}

func writeWebhooks(m *tree.Node, sc *Scenario) {
	if len(sc.Webhooks) == 0 || reflect.DeepEqual(sc.Webhooks, defaultWebhooks()) {
		return
	}
	list := &tree.Node{Kind: tree.List}
	for _, w := range sc.Webhooks {
		list.Items = append(list.Items, webhookKeys.write(&w))
	}
	m.Put("webhooks", list)
}

func writeSteps(m *tree.Node, sc *Scenario) {
	list := &tree.Node{Kind: tree.List}
	for _, s := range sc.Steps {
		list.Items = append(list.Items, stepKeys.write(s))
	}
	m.Put("steps", list)
}
