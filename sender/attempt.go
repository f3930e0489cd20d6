package sender

import (
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// attempt returns the record of a request for d and its answer, short of the
// outcome. It takes over the request's headers and the answer's response.
func (e *Engine) attempt(d *Delivery, r *Request, live []*signature.Secret, answer wire.Answer) *record.Attempt {
	a := &record.Attempt{
		WebhookID: d.WebhookID, DeliveryID: d.ID, EventID: d.Event.ID, EventType: d.Event.Type,
		Sequence: d.Sequence, Attempt: d.Attempts + 1,
		Error: answer.Error, Detail: answer.Detail, DurationMS: float64(answer.Duration.Microseconds()) / 1000,
		Request: r.Record(), Response: answer.Response,
	}
	if a.Response == nil {
		return a
	}
	a.Status = a.Response.Status
	a.Leaked = e.findLeak(r, live, a.Response)
	// The hider cannot know a cookie, since the receiver has only just made it.
	if i := a.Response.Headers.Index("Set-Cookie"); i >= 0 {
		a.Response.Headers[i].Value = record.Hidden
	}
	return a
}
