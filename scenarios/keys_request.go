package scenarios

import (
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/tree"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

var requestKeys = keys[*Step]{
	field("order", "every sends each card's events in another order of arrival.",
		aChoice("every", "every"), func(s *Step) *bool { return &s.EveryOrder }),
	{
		name: "signature", help: "How the signatures are written: both, or each.",
		schema: anyOf(aSignatureKind.schema, signatureKeys.schema()),
		read:   (*parser).signature,
		write:  writeSignature,
	},
	{
		name: "timestamp", help: "Sign for another time: -6m, +1d, milliseconds or text:NaN.",
		schema: matching(`[+-]` + durationPattern + `|milliseconds|text:.*`),
		read:   (*parser).timestamp,
		write:  writeTimestamp,
	},
	{
		name: "headers", help: "Headers to set after signing; null drops one.",
		schema: schema{"type": "object", "additionalProperties": anyOf(aText.schema, schema{"type": "null"})},
		read:   (*parser).headers,
		write:  writeHeaders,
	},
	field("header_case", "The letter case of header names.",
		aWord(sortedKeys(headerCases)...), func(s *Step) *string { return &s.Tamper.HeaderCase }),
	field("body", "What happens to the body.",
		aWord(sortedKeys(bodyKinds)...), func(s *Step) *string { return &s.Tamper.Body }),
	field("copies", "Send this many at once.",
		aNumber(1, maxCopies), func(s *Step) *int { return &s.Tamper.Copies }),
	field("attempt", "The value of X-KB-Attempt.",
		aNumber(1, sender.MaxAttempts), func(s *Step) *int { return &s.Tamper.Attempt }),
	field("delivery", "Whether a repeat keeps its delivery id.",
		aChoice("new", "same", "new"), func(s *Step) *bool { return &s.Tamper.NewDelivery }),
}

var aSignatureKind = aWord(sortedKeys(signatureKinds)...)

var signatureKeys = keys[*Tamper]{
	field("standard", "The kind of the Standard Webhooks signature.",
		aSignatureKind, func(t *Tamper) *string { return &t.Standard }),
	field("legacy", "The kind of the legacy signature.",
		aSignatureKind, func(t *Tamper) *string { return &t.Legacy }),
}

func (p *parser) signature(s *Step, n *tree.Node) {
	t := &s.Tamper
	if n.Kind == tree.Map {
		signatureKeys.read(p, "signature", t, n)
		return
	}
	t.Standard = aSignatureKind.read(p, n)
	t.Legacy = t.Standard
}

func writeSignature(m *tree.Node, s *Step) {
	t := &s.Tamper
	if t.Standard != t.Legacy {
		m.Put("signature", signatureKeys.write(t))
	} else if t.Standard != "" {
		m.Put("signature", tree.Text(t.Standard))
	}
}

func (p *parser) timestamp(s *Step, n *tree.Node) {
	t := &s.Tamper
	written := p.text(n)
	literal, isLiteral := strings.CutPrefix(written, "text:")
	switch {
	case isLiteral:
		t.Literal = &literal
		p.check(n, wire.CheckHeader(record.Header{Name: "webhook-timestamp", Value: literal}))
	case strings.EqualFold(written, "milliseconds"):
		t.Milliseconds = true
	case strings.HasPrefix(written, "-"):
		t.Shift = -p.durationIn(n, written[1:])
	case strings.HasPrefix(written, "+"):
		t.Shift = p.durationIn(n, written[1:])
	default:
		p.wrong(n, "a shift such as -6m or +1d, milliseconds, or text:NaN")
	}
}

func writeTimestamp(m *tree.Node, s *Step) {
	t := &s.Tamper
	switch {
	case t.Literal != nil:
		m.Put("timestamp", tree.Text("text:"+*t.Literal))
	case t.Milliseconds:
		m.Put("timestamp", tree.Text("milliseconds"))
	case t.Shift < 0:
		m.Put("timestamp", tree.Text("-"+durationText(-t.Shift)))
	case t.Shift > 0:
		m.Put("timestamp", tree.Text("+"+durationText(t.Shift)))
	}
}

func (p *parser) headers(s *Step, n *tree.Node) {
	t := &s.Tamper
	if n.Kind != tree.Map {
		p.wrong(n, "a map of names and values, with null to drop one")
	}
	for i, name := range n.Keys {
		h := record.Header{Name: name.Text}
		if n.Items[i].Kind == tree.Null {
			t.Drop = append(t.Drop, h.Name)
		} else {
			h.Value = p.text(n.Items[i])
			t.Headers = append(t.Headers, h)
		}
		p.check(name, wire.CheckHeader(h))
	}
}

func writeHeaders(m *tree.Node, s *Step) {
	headers := &tree.Node{Kind: tree.Map}
	for _, h := range s.Tamper.Headers {
		headers.Put(h.Name, tree.Text(h.Value))
	}
	for _, name := range s.Tamper.Drop {
		headers.Put(name, &tree.Node{Kind: tree.Null})
	}
	if len(headers.Keys) > 0 {
		m.Put("headers", headers)
	}
}
