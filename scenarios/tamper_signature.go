package scenarios

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender"
)

// signed is one signature header, cut before its MAC.
type signed struct{ label, mac string }

func (s signed) String() string { return s.label + s.mac }

// signing has what it takes to write one signature header in any way.
type signing struct {
	right, wrong, old, blank signed
	// between joins two signatures.
	between string
}

type signatureKind struct {
	words string
	valid bool
	// value is nil for a header that is left out.
	value func(signing) string
}

// Those that are malformed start from a wrong MAC, so that a lenient parser has
// nothing right to find in them.
var signatureKinds = map[string]signatureKind{
	"valid":     {"valid", true, func(s signing) string { return s.right.String() }},
	"first":     {"the first of two", true, func(s signing) string { return s.right.String() + s.between + s.wrong.mac }},
	"last":      {"the last of two", true, func(s signing) string { return s.wrong.String() + s.between + s.right.mac }},
	"forged":    {"made with another secret", false, func(s signing) string { return s.wrong.String() }},
	"empty-key": {"made with an empty key", false, func(s signing) string { return s.blank.String() }},
	"old":       {"made an hour before the timestamp", false, func(s signing) string { return s.right.label + s.old.mac }},
	"missing":   {"left out", false, nil},
	"empty":     {"empty", false, func(signing) string { return "" }},
	"bare":      {"a label with nothing after it", false, func(s signing) string { return s.right.label }},
	"half":      {"cut to its first half", false, func(s signing) string { return s.right.label + s.right.mac[:len(s.right.mac)/2] }},
	"too-long": {"too long", false, func(s signing) string {
		return s.wrong.label + s.wrong.mac[:16] + s.wrong.mac
	}},
	"no-comma": {"without its comma", false, func(s signing) string { return strings.ReplaceAll(s.wrong.String(), ",", "") }},
	"unknown-version": {"of an unknown version", false, func(s signing) string {
		return strings.Replace(s.wrong.label, "v1", "v9", 1) + s.wrong.mac
	}},
	"high-byte": {"of the right length, with a byte above 0x7F", false, func(s signing) string {
		return s.wrong.label + s.wrong.mac[:8] + "\xe9" + s.wrong.mac[9:]
	}},
}

func kindOf(name string) signatureKind { return signatureKinds[cmp.Or(name, "valid")] }

// signatureHeader is one of the two headers that carry a signature.
type signatureHeader struct {
	name string
	// between joins two signatures, and ends in the label that precedes a MAC.
	between string
	sign    func(r *sender.Request, stamp string, secret *signature.Secret) string
}

var (
	standardHeader = signatureHeader{signature.StandardHeader, " v1,", func(r *sender.Request, stamp string, secret *signature.Secret) string {
		return signature.Standard(r.Headers.Get(signature.IDHeader), stamp, []byte(r.Body), secret)
	}}
	legacyHeader = signatureHeader{signature.LegacyHeader, ",v1=", func(r *sender.Request, stamp string, secret *signature.Secret) string {
		return signature.Legacy(stamp, []byte(r.Body), secret)
	}}
)

func (h signatureHeader) signed(r *sender.Request, stamp string, secret *signature.Secret) signed {
	value := h.sign(r, stamp, secret)
	label := strings.TrimSpace(h.between)
	end := strings.LastIndex(value, label) + len(label)
	return signed{value[:end], value[end:]}
}

func (t *Tamper) sign(r *sender.Request) {
	at := r.Timestamp + int64(t.Shift/time.Second)
	stamp := strconv.FormatInt(at, 10)
	if t.Milliseconds {
		stamp += "000"
	} else if t.Literal != nil {
		stamp = *t.Literal
	}
	r.Sign(stamp, r.Secrets...)

	hourBefore := strconv.FormatInt(at-3600, 10)
	other := signature.Generate()
	rewrite := func(h signatureHeader, kind string) {
		value := kindOf(kind).value
		switch {
		case kind == "":
		case value == nil:
			r.Headers.Delete(h.name)
		default:
			r.Headers.Set(h.name, value(signing{
				right:   h.signed(r, stamp, r.Secrets[0]),
				wrong:   h.signed(r, stamp, other),
				old:     h.signed(r, hourBefore, r.Secrets[0]),
				blank:   h.signed(r, stamp, signature.Blank()),
				between: h.between,
			}))
		}
	}
	rewrite(standardHeader, t.Standard)
	rewrite(legacyHeader, t.Legacy)
}
