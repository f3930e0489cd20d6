package scenarios

import (
	"cmp"
	"net/textproto"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/signature"
	"github.com/sursa-sim/sursa-sim/sender/simtime"
	"github.com/sursa-sim/sursa-sim/sender/wire"
)

const (
	maxCopies = 100
	// tolerance is how far a timestamp may be from the receiver's clock (guide §3).
	tolerance  = 5 * time.Minute
	splitPause = 20 * time.Millisecond
	// newID, as a header's value, stands for a fresh event id.
	newID = "{{new_id}}"
	// presentTime stands for the present Unix time.
	presentTime = "{{now}}"

	bodyChanged = "changed"
	bodySpaced  = "spaced"
	bodySplit   = "split"
	bodyHalf    = "half"
)

var (
	bodyTamperings = []string{bodyChanged, bodySpaced, bodySplit, bodyHalf}
	headerCases    = []string{"lower", "upper", "title"}
)

// tamper is how a single request differs from a genuine first attempt.
type tamper struct {
	// standard and legacy are keys of signatureKinds; empty means valid.
	standard, legacy string
	shift            time.Duration
	milliseconds     bool
	literal          *string
	headers          record.Headers
	drop             []string
	headerCase, body string
	copies, attempt  int
	newDelivery      bool
}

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

// counterfeit reports whether no correct receiver may act on the request.
func (t *tamper) counterfeit() bool {
	return t.forged() || t.shift.Abs() > tolerance || t.milliseconds || t.literal != nil || t.body == bodyHalf
}

// forged reports whether neither signature is right for the request.
func (t *tamper) forged() bool {
	return !kindOf(t.standard).valid && !kindOf(t.legacy).valid || t.body == bodyChanged
}

// rightAnswer is what a request expects when its step does not say.
func (t *tamper) rightAnswer() statuses {
	switch {
	case t.body == bodyHalf:
		return statuses{record.ErrClosed}
	case t.counterfeit():
		return statuses{statusRefused}
	case kindOf(t.standard).valid != kindOf(t.legacy).valid: // a receiver may verify either
		return statuses{statusAccepted, statusRefused}
	}
	return statuses{statusAccepted}
}

var jsonSeparators = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[,:]`)

// apply changes a genuine request. alias takes the place of newID.
func (t *tamper) apply(r *sender.Request, alias string) {
	if t.body == bodySpaced {
		// No serialiser puts a space on both sides.
		r.Body = jsonSeparators.ReplaceAllStringFunc(r.Body, func(token string) string {
			if len(token) > 1 {
				return token
			}
			return " " + token + " "
		})
	}
	t.sign(r)
	switch t.body {
	case bodyChanged:
		// The last digit of created_at: every event has one, and it stays valid JSON.
		at := strings.Index(r.Body, `Z","org_id"`) - 1
		r.Body = r.Body[:at] + string(rune(r.Body[at]^1)) + r.Body[at+1:]
	case bodySplit:
		at := strings.IndexFunc(r.Body, func(c rune) bool { return c >= utf8.RuneSelf }) + 1
		r.Cut = &wire.Cut{At: cmp.Or(at, len(r.Body)/2), Resume: func() { time.Sleep(splitPause) }}
	case bodyHalf:
		r.Cut = &wire.Cut{At: len(r.Body) / 2}
	}
	for _, h := range t.headers {
		r.Headers.Set(h.Name, strings.NewReplacer(newID, alias, presentTime, strconv.FormatInt(r.Timestamp, 10)).Replace(h.Value))
	}
	for _, name := range t.drop {
		r.Headers.Delete(name)
	}
	if recase := map[string]func(string) string{"lower": strings.ToLower, "upper": strings.ToUpper, "title": textproto.CanonicalMIMEHeaderKey}[t.headerCase]; recase != nil {
		for i, h := range r.Headers {
			r.Headers[i].Name = recase(h.Name)
		}
	}
}

func (t *tamper) sign(r *sender.Request) {
	at := r.Timestamp + int64(t.shift/time.Second)
	stamp := strconv.FormatInt(at, 10)
	if t.milliseconds {
		stamp += "000"
	} else if t.literal != nil {
		stamp = *t.literal
	}
	r.Sign(stamp, r.Secrets...)
	if t.standard == "" && t.legacy == "" {
		return
	}
	id, body, other := r.Headers.Get(signature.IDHeader), []byte(r.Body), signature.Generate()
	write := func(header, kind, between string, sign func(string, *signature.Secret) string) {
		cut := func(stamp string, secret *signature.Secret) signed {
			value := sign(stamp, secret)
			end := strings.LastIndex(value, strings.TrimSpace(between)) + len(strings.TrimSpace(between))
			return signed{value[:end], value[end:]}
		}
		switch value := kindOf(kind).value; {
		case kind == "":
		case value == nil:
			r.Headers.Delete(header)
		default:
			r.Headers.Set(header, value(signing{cut(stamp, r.Secrets[0]), cut(stamp, other), cut(strconv.FormatInt(at-3600, 10), r.Secrets[0]), cut(stamp, signature.Blank()), between}))
		}
	}
	write(signature.StandardHeader, t.standard, " v1,", func(stamp string, s *signature.Secret) string { return signature.Standard(id, stamp, body, s) })
	write(signature.LegacyHeader, t.legacy, ",v1=", func(stamp string, s *signature.Secret) string { return signature.Legacy(stamp, body, s) })
}

// words says how the request differs, as a list of phrases.
func (t *tamper) words() []string {
	var words []string
	say := func(when bool, phrase string) {
		if when {
			words = append(words, phrase)
		}
	}
	say(t.standard == t.legacy && t.standard != "", "each signature "+kindOf(t.standard).words)
	say(t.standard != t.legacy, signature.StandardHeader+" "+kindOf(t.standard).words+", "+signature.LegacyHeader+" "+kindOf(t.legacy).words)
	say(t.shift < 0, "signed "+simtime.Format(-t.shift)+" ago")
	say(t.shift > 0, "signed "+simtime.Format(t.shift)+" ahead")
	say(t.milliseconds, "signed with the timestamp in milliseconds")
	if t.literal != nil {
		say(true, "signed with the timestamp "+strconv.Quote(*t.literal))
	}
	for _, h := range t.headers {
		say(true, h.Name+" changed")
	}
	say(len(t.drop) > 0, "without "+strings.Join(t.drop, " and "))
	say(t.headerCase != "", "header names in "+t.headerCase+" case")
	if i := slices.Index(bodyTamperings, t.body); i >= 0 {
		say(true, []string{"one byte changed after signing", "with spaces in its JSON", "the body in two parts, 20 ms apart", "half the body and then a close"}[i])
	}
	say(t.copies > 1, strconv.Itoa(t.copies)+" copies at once")
	say(t.attempt > 0, "as attempt "+strconv.Itoa(t.attempt))
	say(t.newDelivery, "as a new delivery")
	return words
}
