package scenarios

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/scenarios/internal/tree"
	"github.com/sursa-sim/sursa-sim/sender"
)

const (
	// Words that stand for fixtures.
	eventDefault = "default"
	eventEvery   = "every"
	// titlePath stands for whichever field of the event holds its title.
	titlePath = "title"

	// A scenario keeps its events and their attempts until it ends.
	maxEvents     = 200_000
	maxEventBytes = 512 << 20
)

// change is an override with its place in the file.
type change struct {
	fixtures.Override
	at *tree.Node
}

// changes reads set, set_json or add.
func (p *parser) changes(d *draft, n *tree.Node) {
	if n.Kind != tree.Map {
		p.wrong(n, "a map of paths and values")
	}
	for i, path := range n.Keys {
		c := change{fixtures.Override{Path: path.Text, Add: p.key == "add"}, path}
		if p.key == "set_json" {
			c.JSON = p.text(n.Items[i])
		} else {
			c.JSON = string(n.Items[i].AppendJSON(nil))
		}
		d.changes = append(d.changes, c)
	}
}

var sizePattern = regexp.MustCompile(`^(?i)(\d{1,8}) ?(B|KiB|MiB)?$`)

func (p *parser) size(n *tree.Node) int {
	if m := sizePattern.FindStringSubmatch(n.Text); m != nil {
		count, _ := strconv.Atoi(m[1]) // the pattern admits only numbers
		if size := count << map[string]int{"kib": 10, "mib": 20}[strings.ToLower(m[2])]; size < sender.MaxBody {
			return size
		}
	}
	p.wrong(n, "a size under 32MiB, such as 512KiB")
	return 0
}

// events settles which events a step is about.
func (p *parser) events(d *draft, given map[string]*tree.Node) {
	switch {
	case d.action == doTest:
		d.templates = p.fixtures(&tree.Node{Kind: tree.String, Line: d.line, Text: sender.TestType})
	case d.action == doRedeliver:
		if of := p.names[d.of]; of.action != doSend || of.lost {
			p.fail(given[doRedeliver], "only what a send has queued can be redelivered, and %q was not", d.of)
		}
	case d.events == nil:
	case d.action == doRequest && p.names[d.events.Text] != nil && p.names[d.events.Text] != d.step:
		d.of = d.events.Text
		for _, key := range newEvents {
			if given[key] != nil {
				p.fail(given[key], "%q is for a new event, and this step repeats %q", key, d.of)
			}
		}
	default:
		for _, n := range p.some(d.events) {
			for _, t := range p.fixtures(n) {
				d.templates = append(d.templates, p.apply(d, t))
			}
		}
	}
	switch made := len(d.templates) * d.count; {
	case d.action == doCreate && d.as == "":
		p.fail(d.events, `create needs "as", so that a request can send the event later`)
	case p.names[d.sameSecond] == d.step, p.names[d.sameData] == d.step:
		p.fail(given["as"], "same_second and same_data take the name of an earlier event, not of this one")
	case d.count > 1 && d.card != "":
		p.fail(given["card"], `"count" makes new cards, so it cannot go with "card"`)
	case d.lost && len(d.inject) > 0:
		p.fail(given["inject"], "a lost event is not delivered, so nothing can be injected into it")
	case d.inject[sender.Reorder] > 0 && made < 2:
		p.fail(given["inject"], "reorder needs two events or more in the step, such as send: [card.published, card.updated]")
	case p.made+made*len(p.sc.webhooks) > maxEvents:
		p.fail(given[d.action], "the scenario is over the limit of %d deliveries", maxEvents)
	default:
		p.made += made * len(p.sc.webhooks)
		p.sc.seconds += len(d.templates)
	}
}

// fixtures returns the templates that a word stands for.
func (p *parser) fixtures(n *tree.Node) []*fixtures.Template {
	catalog, name := p.catalog(), strings.ToLower(p.text(n))
	var templates []*fixtures.Template
	switch t, err := catalog.Get(name); {
	case name == eventDefault:
		t, err = p.control()
		p.check(n, err)
		templates = append(templates, t)
	case name == eventEvery:
		for _, name := range catalog.Names() {
			if t, _ := catalog.Get(name); t.Type() != sender.TestType {
				templates = append(templates, t)
			}
		}
	case p.names[n.Text] != nil:
		p.fail(n, "%q names an earlier event: repeat it with redeliver, or alone in a request", n.Text)
	case err != nil:
		p.check(n, text.Unknown("event", n.Text, slices.AppendSeq(append(catalog.Names(), eventDefault, eventEvery), maps.Keys(p.names))))
	default:
		templates = append(templates, t)
	}
	if p.err != nil {
		return nil
	}
	for i, t := range templates {
		if p.sc.plain {
			templates[i] = t.Plain()
		}
	}
	return templates
}

// apply returns t with the step's changes.
func (p *parser) apply(d *draft, t *fixtures.Template) *fixtures.Template {
	changes := d.changes
	if d.pad > 0 {
		const filler = "All work and no play. "
		padding := strings.Repeat(filler, d.pad/len(filler)+1)[:d.pad]
		changes = append(slices.Clip(changes), change{fixtures.Override{Path: t.FreeText("text", "body", "content"), JSON: `"` + padding + `"`}, d.events})
	}
	title := titleOf(t)
	overrides := make([]fixtures.Override, len(changes))
	for i, c := range changes {
		if overrides[i] = c.Override; c.Path == titlePath && !c.Add {
			overrides[i].Path = title
		}
		if p.bytes += len(c.JSON) * d.count; p.bytes > maxEventBytes {
			p.fail(c.at, "the scenario's events are over the limit of %d MiB", maxEventBytes>>20)
			return t
		}
	}
	changed, err := t.With(overrides...)
	if err == nil {
		d.titled = d.titled || changed.Text(title) != t.Text(title)
		return changed
	}
	// Go through them again, one by one, to find the line.
	for i, c := range changes {
		if _, err := t.With(overrides[i]); err != nil {
			p.check(c.at, err)
			break
		}
	}
	p.check(d.events, err)
	return t
}

func titleOf(t *fixtures.Template) string { return t.FreeText("title", "name", "text") }
