package capture

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/text"
)

// maxExperiment is the largest body on which mistakes are tried: each one reads
// it again, and some rewrite it.
const maxExperiment = 1 << 20

type reason struct{ cause, fix string }

// explain says why no format makes the request valid.
func (q *inquiry) explain(formats []*format) reason {
	if formats[0].absent && formats[1].absent {
		return reason{"The request has neither " + formats[0].header + " nor " + formats[1].header + ".",
			"Copy all of its headers. If they were not there, a proxy dropped them or the request is not Sursa's."}
	}
	if q.Doubt != nil && q.signed(formats, q.body) {
		return reason{"The signature matches the body in this file, but " + q.Doubt.String() + ", so a receiver would not read these bytes.",
			"If you wrote the header yourself, correct or remove it. Otherwise find what changed the request; the length counts bytes, not characters."}
	}
	for _, f := range formats {
		if f.matched != nil {
			return q.stale(f)
		}
	}
	var why reason
	for _, f := range formats {
		why = cmp.Or(why, q.experiment(f, formats))
	}
	if !formats[0].checkable() && !formats[1].checkable() {
		why = malformed(cmp.Or(formats[0].fault, formats[1].fault))
	}
	return cmp.Or(why, q.unexplained())
}

// explainOne says why a valid request fails in one of its two formats.
func (q *inquiry) explainOne(good, bad *format) reason {
	var why reason
	switch {
	case bad.fault != "":
		why = malformed(bad.fault)
	case bad.matched != nil:
		why = q.stale(bad)
	default:
		why = cmp.Or(q.experiment(bad, []*format{good, bad}), reason{
			"The secret and the body are right, so that signature, or a header that it covers, was changed or copied wrongly.",
			"Copy the headers again, and look for a proxy that rewrites them."})
	}
	why.cause = "Only " + good.header + " is good. That is enough, but a receiver that checks " + bad.header + " refuses this request. " + why.cause
	return why
}

func malformed(fault string) reason {
	return reason{"The headers are not as Sursa writes them: " + fault + ".", "Copy them whole and unchanged. If they arrived like this, a proxy altered them or the request is not Sursa's."}
}

func (q *inquiry) stale(f *format) reason {
	cause := "The " + f.name + " signature matches, but its timestamp is " + Age(f.seconds, q.Now) + ", and a receiver allows 5 minutes either way."
	switch {
	case Fresh(f.seconds/1000, q.Now) || f.seconds > 1e12:
		return reason{cause, "The timestamp looks like milliseconds; it must be Unix seconds."}
	case f.seconds > q.Now.Unix():
		return reason{cause, "One of the two clocks is wrong. If you gave --at, check its time zone."}
	}
	return reason{cause, fmt.Sprintf("An old capture always fails here: give the time when it arrived with --at (--at %d is when it was signed). "+
		"If it was this late on arrival, check the receiver's clock.", f.seconds)}
}

// experiment looks for the one change that makes a signature of f match.
func (q *inquiry) experiment(f *format, formats []*format) reason {
	if !f.checkable() || len(q.body) > maxExperiment {
		return reason{}
	}
	for _, change := range bodyChanges(q.body) {
		if change.body != q.body && q.signed([]*format{f}, change.body) {
			return q.changedBody(change)
		}
	}
	for _, m := range signature.Mistakes() {
		if m.Header != f.header {
			continue
		}
		for _, secret := range q.secrets() {
			value, differs := m.Sign(secret, signature.Message{ID: f.id, Timestamp: f.timestamp, Body: []byte(q.body)})
			if differs && slices.Contains(f.given, f.bare(value)) {
				if m.Name == "compact-json" { // the form in which Sursa itself signs
					return q.changedBody(bodyChange{what: reserialised})
				}
				return reason{"Whatever made " + f.header + " " + m.Cause + ". Sursa does not, so this came from other code, such as a test's own signer.", m.Fix}
			}
		}
	}
	return cmp.Or(q.changedHeader(f, formats), q.convertedSecret(f))
}

const reserialised = "was parsed and re-serialised after signing: the signature matches it as compact JSON"

type bodyChange struct{ body, what string }

// bodyChanges undoes each of the usual accidents to a saved body.
func bodyChanges(body string) []bodyChange {
	decoded, _ := io.ReadAll(text.NewReader(strings.NewReader(body))) // what it cannot decode just does not match
	var compact bytes.Buffer
	_ = json.Compact(&compact, []byte(body)) // likewise
	var unquoted string
	_ = json.Unmarshal([]byte(body), &unquoted)
	var first json.RawMessage
	_ = json.NewDecoder(strings.NewReader(body)).Decode(&first)
	return slices.DeleteFunc([]bodyChange{
		{strings.TrimRight(body, "\r\n"), "has a newline added at its end: the signature matches without it"},
		{strings.Trim(body, blank), "has white space added around it: the signature matches without it"},
		{body + "\n", "has lost a newline at its end: the signature matches with it"},
		{strings.ReplaceAll(body, "\r\n", "\n"), "has had its line ends changed to CRLF: the signature matches with LF"},
		{strings.Trim(string(decoded), blank), "was saved with a byte order mark, or as UTF-16: the signature matches it as plain UTF-8"},
		{compact.String(), reserialised},
		{escapes.ReplaceAllStringFunc(compact.String(), unescape), reserialised},
		{unquoted, "was written as a JSON string, quotation marks and all: the signature matches what is inside"},
		{strings.NewReplacer("^&", "&", "^|", "|").Replace(body), `has a ^ before & or |, as some versions of Firefox add in "Copy as cURL": the signature matches without it`},
		{string(first), "has other text after its JSON: the signature matches without that"},
	}, func(c bodyChange) bool { return c.body == "" })
}

// escapes fits the JSON escapes that Python and PHP add and Sursa does not write,
// and an escaped backslash, which must not be taken for the start of one.
var escapes = regexp.MustCompile(`\\[\\/]|(?:\\u(?:[1-9a-f][0-9a-f]{3}|0[1-9a-f][0-9a-f]{2}|00[89a-f][0-9a-f]))+`)

func unescape(escape string) string {
	plain := escape
	if escape != `\\` {
		_ = json.Unmarshal([]byte(`"`+escape+`"`), &plain) // the pattern admits only valid ones
	}
	return plain
}

func (q *inquiry) changedBody(change bodyChange) reason {
	why := reason{"The body " + change.what + ".",
		"If an editor, log or viewer did that to this copy, the request itself was correctly signed. If your receiver or a proxy did, verify the bytes as they arrived, before any parsing."}
	if q.Doubt != nil && q.Doubt.Declared == len(change.body) {
		why.cause += " Content-Length fits the signed bytes, so most likely only this copy was changed."
	}
	return why
}

// changedHeader tries the request's other copies of the id and the timestamp.
func (q *inquiry) changedHeader(f *format, formats []*format) reason {
	var event struct{ ID string }
	_ = json.Unmarshal([]byte(q.body), &event) // without an id there is nothing to try
	otherID, otherTime := *f, *f
	otherID.id = event.ID
	for _, other := range formats {
		if other != f {
			otherTime.timestamp = other.timestamp
		}
	}
	const fix = "Copy the headers again, and look for a proxy that rewrites them. A request that is sent again must be signed again: see `sursa-sim replay`."
	switch {
	case q.signed([]*format{&otherID}, q.body):
		return reason{signature.IDHeader + ` was changed after signing: the signature matches the "id" in the body.`, fix}
	case q.signed([]*format{&otherTime}, q.body):
		return reason{"The timestamp was changed after signing: " + f.header + " matches the other format's, " + q.show(otherTime.timestamp) + ".", fix}
	}
	return reason{}
}

// convertedSecret tries Sursa's own spelling of a secret given in standard base64.
func (q *inquiry) convertedSecret(f *format) reason {
	key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(q.Secret.Standard(), signature.Prefix)) // Standard wrote it
	original, err := signature.Parse(signature.Prefix + base64.RawURLEncoding.EncodeToString(key))
	if err == nil && slices.Contains(f.given, f.compute(q.body, original)) {
		return reason{"The secret given was converted to standard base64, and " + f.header + " is keyed with the secret's own text.", "Use the secret exactly as Sursa gave it."}
	}
	return reason{}
}

func (q *inquiry) unexplained() reason {
	const again = "Capture the request again as raw bytes, in UTF-8."
	switch {
	case q.Doubt != nil:
		return reason{"No signature matches, and " + q.Doubt.String() + ": the body was changed, on its way or in this copy.", again}
	case !utf8.ValidString(q.body) || strings.Contains(q.body, "\ufffd") || strings.Contains(q.body, "???"):
		return reason{"No signature matches, and the body's text looks damaged by a change of encoding. The secret may differ as well.", again}
	}
	tried := "none of the usual mistakes explains it"
	if len(q.body) > maxExperiment {
		tried = "the usual mistakes are not tried on a body over 1 MiB"
	}
	fix := "Check that the secret is this webhook's own, and that the body is the raw bytes."
	if q.Previous == nil {
		fix += " If the secret was rotated, add --previous-secret."
	}
	return reason{"No signature matches, and " + tried + ". Either it was signed with another secret, or it was changed after signing: a signature cannot show which.", fix}
}
