package sender

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/signature"
	"github.com/sursa-sim/sursa-sim/sender/wire"
)

// Request is a signed request, with what it takes to sign it again.
type Request struct {
	wire.Request
	Timestamp int64
	Secrets   []*signature.Secret
}

// NewRequest builds and signs the next attempt of a delivery (guide §2, §3).
// An extra header replaces the one of Sursa's that has its name.
func NewRequest(to wire.Target, d *Delivery, timestamp int64, secrets []*signature.Secret, extra record.Headers) *Request {
	r := &Request{Timestamp: timestamp, Secrets: secrets}
	r.Target, r.Body = to, d.Event.Body(d.Sequence, d.Thin)
	stamp := strconv.FormatInt(timestamp, 10)
	r.Headers = record.Headers{
		{Name: "Content-Type", Value: "application/json"},
		{Name: signature.IDHeader, Value: d.Event.ID},
		{Name: signature.TimestampHeader, Value: stamp},
		{Name: signature.StandardHeader, Value: signature.Standard(d.Event.ID, stamp, r.bytes(), secrets...)},
		{Name: signature.LegacyHeader, Value: signature.Legacy(stamp, r.bytes(), secrets...)},
		{Name: "X-KB-Event-Id", Value: d.Event.ID},
		{Name: "X-KB-Event", Value: d.Event.Type},
		{Name: "X-KB-Delivery", Value: strconv.FormatInt(d.ID, 10)},
		{Name: "X-KB-Attempt", Value: strconv.Itoa(d.Attempts + 1)},
		{Name: "X-KB-Sequence", Value: strconv.FormatInt(d.Sequence, 10)},
	}
	for _, h := range extra {
		r.Headers.Set(h.Name, h.Value)
	}
	return r
}

// Sign signs the request's present id and body anew, in both formats.
func (r *Request) Sign(timestamp string, secrets ...*signature.Secret) {
	r.Headers.Set(signature.TimestampHeader, timestamp)
	r.Headers.Set(signature.StandardHeader, signature.Standard(r.Headers.Get(signature.IDHeader), timestamp, r.bytes(), secrets...))
	r.Headers.Set(signature.LegacyHeader, signature.Legacy(timestamp, r.bytes(), secrets...))
}

// bytes lends the body to a hash, which only reads it.
func (r *Request) bytes() []byte { return unsafe.Slice(unsafe.StringData(r.Body), len(r.Body)) }

// Record returns the request as a record holds it, credentials and all.
func (r *Request) Record() record.Request {
	out := record.Request{URL: r.Target.URL, Headers: r.Headers, Body: r.Body}
	if !utf8.ValidString(r.Body) {
		out.BodyBase64 = []byte(r.Body)
	}
	return out
}

var credentialName = regexp.MustCompile(`(?i)auth|token|key|secret|cookie|passw|credential|session|jwt|bypass`)

// anySecret also finds a secret that we do not hold, or that was cut short: a
// receiver with the wrong one is the likeliest to print it.
var anySecret = regexp.MustCompile(signature.Prefix + `(?:[\w+/-]|\\/){8,}=*`)

// credentials keeps secrets and keys out of records.
type credentials struct {
	headers []string // names of the extra headers to hide
	texts   []string
}

// minHidden keeps a short value from blanking ordinary words.
const minHidden = 8

func newCredentials(extra record.Headers, texts []string) credentials {
	c := credentials{texts: slices.Clone(texts)}
	for _, h := range extra {
		if credentialName.MatchString(h.Name) {
			c.headers = append(c.headers, h.Name)
			c.texts = append(c.texts, h.Value, h.Value[strings.LastIndexAny(h.Value, " ")+1:])
		}
	}
	return c
}

// hide blanks the credentials and the secrets in text that a receiver wrote.
func (c credentials) hide(text string, secrets []*signature.Secret) string {
	if len(text) < minHidden {
		return text
	}
	if strings.Contains(text, signature.Prefix) {
		text = anySecret.ReplaceAllLiteralString(text, signature.Prefix+record.Hidden)
	}
	for _, s := range secrets {
		text = hideAll(text, s.Forms())
	}
	return hideAll(text, c.texts)
}

func hideAll(text string, forms []string) string {
	for _, form := range forms {
		if len(form) >= minHidden {
			text = strings.ReplaceAll(text, form, record.Hidden)
		}
	}
	return text
}

// attempt returns the record of a request for d and its answer, short of the
// outcome. It takes over the request's headers and the answer's response.
func (c credentials) attempt(d *Delivery, r *Request, answer wire.Answer) *record.Attempt {
	a := &record.Attempt{
		WebhookID: d.WebhookID, DeliveryID: d.ID, EventID: d.Event.ID, EventType: d.Event.Type,
		Sequence: d.Sequence, Attempt: d.Attempts + 1,
		Error: answer.Error, Detail: c.hide(answer.Detail, r.Secrets), DurationMS: float64(answer.Duration.Microseconds()) / 1000,
		Request: r.Record(), Response: answer.Response,
	}
	for _, name := range c.headers {
		if i := a.Request.Headers.Index(name); i >= 0 {
			a.Request.Headers[i].Value = record.Hidden
		}
	}
	if resp := a.Response; resp != nil {
		a.Status, resp.Body = resp.Status, c.hide(resp.Body, r.Secrets)
		for i, h := range resp.Headers {
			if resp.Headers[i].Value = c.hide(h.Value, r.Secrets); h.Name == "Set-Cookie" {
				resp.Headers[i].Value = record.Hidden
			}
		}
	}
	return a
}
