package scenarios

import (
	"maps"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/scenarios/internal/tree"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/wire"
)

func (p *parser) signatureKind(n *tree.Node) string {
	return p.word(n, slices.Sorted(maps.Keys(signatureKinds))...)
}

var signatureKeys = keys[*tamper]{
	"standard": func(p *parser, t *tamper, n *tree.Node) { t.standard = p.signatureKind(n) },
	"legacy":   func(p *parser, t *tamper, n *tree.Node) { t.legacy = p.signatureKind(n) },
}

func (p *parser) signature(t *tamper, n *tree.Node) {
	if n.Kind == tree.Map {
		signatureKeys.read(p, "signature", t, n)
		return
	}
	t.standard = p.signatureKind(n)
	t.legacy = t.standard
}

func (p *parser) timestamp(t *tamper, n *tree.Node) {
	value := p.text(n)
	literal, isLiteral := strings.CutPrefix(value, "text:")
	switch {
	case isLiteral:
		t.literal = &literal
		p.check(n, wire.CheckHeader(record.Header{Name: "webhook-timestamp", Value: literal}))
	case strings.EqualFold(value, "milliseconds"):
		t.milliseconds = true
	case strings.HasPrefix(value, "-"):
		t.shift = -p.durationIn(n, value[1:])
	case strings.HasPrefix(value, "+"):
		t.shift = p.durationIn(n, value[1:])
	default:
		p.wrong(n, "a shift such as -6m or +1d, milliseconds, or text:NaN")
	}
}

func (p *parser) headers(t *tamper, n *tree.Node) {
	if n.Kind != tree.Map {
		p.wrong(n, "a map of names and values, with null to drop one")
	}
	for i, name := range n.Keys {
		h := record.Header{Name: name.Text}
		if n.Items[i].Kind == tree.Null {
			t.drop = append(t.drop, h.Name)
		} else {
			h.Value = p.text(n.Items[i])
			t.headers = append(t.headers, h)
		}
		p.check(name, wire.CheckHeader(h))
	}
}
