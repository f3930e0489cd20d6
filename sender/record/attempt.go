package record

import (
	"net/http"
	"strconv"
	"strings"
)

// Attempt is one request and what came of it.
type Attempt struct {
	WebhookID  string  `json:"webhook_id"`
	DeliveryID int64   `json:"delivery_id"`
	EventID    string  `json:"event_id"`
	EventType  string  `json:"event_type"`
	Sequence   int64   `json:"sequence"`
	Attempt    int     `json:"attempt"`
	ElapsedS   float64 `json:"elapsed_s"`
	// Exactly one of Status and Error is set. Detail explains an Error.
	Status     int     `json:"status,omitempty"`
	Error      string  `json:"error,omitempty"`
	Detail     string  `json:"detail,omitempty"`
	DurationMS float64 `json:"duration_ms"`
	Outcome    string  `json:"outcome"`
	// WaitS is the wait before the next attempt: the greater of JitteredS, which
	// is NominalS varied, and RetryAfterS, which is capped at 24 hours.
	WaitS       float64 `json:"wait_s,omitempty"`
	NominalS    float64 `json:"nominal_s,omitempty"`
	JitteredS   float64 `json:"jittered_s,omitempty"`
	RetryAfterS float64 `json:"retry_after_s,omitempty"`
	// Failures is the webhook's count of failed attempts in a row, after this one.
	Failures int `json:"failures,omitempty"`
	// Injected names the injection that made, or acted on, this request.
	Injected string `json:"injected,omitempty"`
	// Counterfeit marks an extra request that no receiver may act on.
	Counterfeit bool `json:"counterfeit,omitempty"`
	// Expected is the right answer to an extra request, in words.
	Expected string `json:"expected,omitempty"`
	Scenario string `json:"scenario,omitempty"`
	// Leaked says what the answer gave away, which the record itself hides.
	Leaked string `json:"leaked,omitempty"`
	Timed

	// The exchange stays last, so that a viewer can skim a journal without it.
	Request  Request   `json:"request"`
	Response *Response `json:"response,omitempty"`
}

// What an answer may give away.
const (
	// LeakedSecret is a live secret, in any form.
	LeakedSecret = "secret"
	// LeakedSignature is a signature that is valid for the request, and that the
	// request did not carry.
	LeakedSignature = "signature"
)

// Kind implements Record.
func (*Attempt) Kind() string { return "attempt" }

// Extra reports whether the request went outside the queue, so that it says
// nothing about the state of its delivery.
func (a *Attempt) Extra() bool {
	return a.Outcome == Right || a.Outcome == Wrong || a.Outcome == Unverified
}

// Accepted reports whether the answer was 2xx.
func (a *Attempt) Accepted() bool { return a.Status/100 == 2 }

// Refused reports whether the answer was a 4xx that neither disables the
// webhook nor asks for a slower pace.
func (a *Attempt) Refused() bool {
	return a.Status/100 == 4 && a.Status != http.StatusGone && a.Status != http.StatusTooManyRequests
}

// Size counts the bytes in the parts of the record that may be large.
func (a *Attempt) Size() int {
	n := len(a.Request.Body) + len(a.Request.BodyBase64)
	if a.Response != nil {
		n += len(a.Response.Body)
		for _, h := range a.Response.Headers {
			n += len(h.Name) + len(h.Value)
		}
	}
	return n
}

// Answer is the answer in a few words, such as "404 Not Found" or "timeout".
func (a *Attempt) Answer() string {
	switch a.Error {
	case "":
		return strings.TrimSpace(strconv.Itoa(a.Status) + " " + http.StatusText(a.Status))
	case ErrRefused, ErrClosed:
		return "connection " + a.Error
	case ErrTLS, ErrDNS:
		return strings.ToUpper(a.Error) + " error"
	case ErrProtocol:
		return "not HTTP"
	}
	return a.Error
}

// Request is what was sent. Content-Length, Connection and the URL's Host are
// left out, and the values of the query and of the user's headers are Hidden.
type Request struct {
	URL     string  `json:"url"`
	Headers Headers `json:"headers"`
	Body    string  `json:"body"`
	// BodyBase64 holds the exact bytes when they are not UTF-8, as JSON needs.
	BodyBase64 []byte `json:"body_base64,omitempty"`
}

// Bytes returns the exact body.
func (r *Request) Bytes() string {
	if r.BodyBase64 != nil {
		return string(r.BodyBase64)
	}
	return r.Body
}

// Response is what came back. Its text is the receiver's, and so untrusted.
type Response struct {
	Status  int     `json:"status"`
	Headers Headers `json:"headers"`
	Body    string  `json:"body"`
	// Truncated is set when the body was too long, or did not end.
	Truncated bool `json:"truncated,omitempty"`
}
