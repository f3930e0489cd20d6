package sender

import (
	"strconv"
	"unicode/utf8"
	"unsafe"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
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
