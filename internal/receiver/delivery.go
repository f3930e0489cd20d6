package receiver

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/sursa-sim/sursa-sim/sender"
)

// What became of a delivery.
const (
	Fresh     = "new"
	Duplicate = "duplicate"
	Ignored   = "ignored"
	Refused   = "refused"
	Scripted  = "scripted"
)

// Receipt says what the receiver made of one delivery. Its text comes from the
// request, and is not safe to show as it is.
type Receipt struct {
	Time       time.Time `json:"time"`
	EventID    string    `json:"event_id"`
	EventType  string    `json:"event_type"`
	DeliveryID string    `json:"delivery_id"`
	Attempt    string    `json:"attempt"`
	// Signature is "valid", "invalid" or "unchecked".
	Signature string `json:"signature"`
	// Header is the one that was verified.
	Header  string `json:"header,omitempty"`
	Outcome string `json:"outcome"`
	// Reason is the step that failed, or why the event was not stored.
	Reason string `json:"reason,omitempty"`
	// Status is 0 if the connection was closed without an answer.
	Status     int    `json:"status"`
	RetryAfter string `json:"retry_after,omitempty"`
}

// delivery is one request on its way through the receiver.
type delivery struct {
	w       http.ResponseWriter
	request *http.Request
	header  func(name string) string
	body    []byte
	// chunkSizes are the pieces in which the body arrived.
	chunkSizes []int
	event      event
	receipt    Receipt
}

// noAnswer is the status of a reply that closes the connection instead.
const noAnswer = 0

// reply is the end of a delivery.
type reply struct {
	sender.Answer
	outcome, reason string
	// detail follows the reason in the answer, and stays out of the receipt.
	detail string
	// cause is the storage's error, if that is why the delivery failed.
	cause error
}

func refuse(status int, reason string) *reply {
	return &reply{Answer: sender.Answer{Status: status}, outcome: Refused, reason: reason}
}

func askForTime(status int, reason string) *reply {
	end := refuse(status, reason)
	end.RetryAfter = time.Second
	return end
}

func (r *Receiver) accept(outcome, reason string) *reply {
	return &reply{Answer: sender.Answer{Status: r.habits.acceptedStatus}, outcome: outcome, reason: reason}
}

func (r *Receiver) serveDelivery(w http.ResponseWriter, req *http.Request) {
	d := &delivery{w: w, request: req, header: req.Header.Get}
	if r.habits.caseSensitiveHeaders {
		d.header = exactHeaders(req)
	}
	d.receipt = Receipt{Time: time.Now(), Signature: "unchecked"}
	end := r.deliver(d)
	if r.config.OnReceipt != nil {
		r.config.OnReceipt(d.receiptFor(end))
	}
	if retryAfter := end.RetryAfterHeader(); retryAfter != "" {
		w.Header().Set("Retry-After", retryAfter)
	}
	switch {
	case end.Status == noAnswer:
		panic(http.ErrAbortHandler)
	case end.Status/100 == 2:
		w.WriteHeader(end.Status)
	default:
		http.Error(w, end.reason+end.detail, end.Status)
	}
}

func (d *delivery) receiptFor(end *reply) Receipt {
	header := d.request.Header
	receipt := d.receipt
	receipt.EventID = cmp.Or(d.event.ID, header.Get(idHeader), header.Get("X-KB-Event-Id"))
	receipt.EventType = cmp.Or(d.event.Type, header.Get("X-KB-Event"))
	receipt.DeliveryID = header.Get("X-KB-Delivery")
	receipt.Attempt = header.Get("X-KB-Attempt")
	receipt.Outcome = end.outcome
	receipt.Reason = end.reason
	receipt.Status = end.Status
	receipt.RetryAfter = end.RetryAfterHeader()
	return receipt
}

// deliver reads, verifies and stores, in that order (guide §3, §4).
func (r *Receiver) deliver(d *delivery) *reply {
	if end := r.readBody(d); end != nil {
		return end
	}
	if end := r.runHooks(r.habits.beforeVerifying, d); end != nil {
		return end
	}
	if err := r.verifyDelivery(d); err != nil {
		return r.habits.refuse(r, d, err)
	}
	answer, scripted := r.scripted()
	if scripted && answer.Status/100 != 2 {
		return &reply{Answer: answer, outcome: Scripted, reason: "a scripted answer"}
	}
	if err := d.event.parse(d.body); err != nil {
		return refuse(http.StatusBadRequest, err.Error())
	}
	if end := r.runHooks(r.habits.afterVerifying, d); end != nil {
		return end
	}
	end := r.storeDelivery(d)
	if scripted && end.Status/100 == 2 {
		end.Answer = answer
	}
	return end
}

func (r *Receiver) runHooks(hooks []hook, d *delivery) *reply {
	for _, run := range hooks {
		if end := run(r, d); end != nil {
			return end
		}
	}
	return nil
}

func (r *Receiver) readBody(d *delivery) *reply {
	in := &chunkCounter{from: http.MaxBytesReader(d.w, d.request.Body, r.habits.maxBody)}
	var body bytes.Buffer
	body.Grow(int(min(max(d.request.ContentLength, 0), 1<<20)) + bytes.MinRead)
	_, err := body.ReadFrom(in)
	d.body = body.Bytes()
	d.chunkSizes = in.sizes
	switch {
	case err == nil:
		return nil
	case errors.As(err, new(*http.MaxBytesError)):
		return refuse(http.StatusRequestEntityTooLarge, "the body is too large")
	}
	return r.habits.onCutBody(r, d)
}

// chunkCounter notes the size of each read.
type chunkCounter struct {
	from  io.Reader
	sizes []int
}

func (c *chunkCounter) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	c.sizes = append(c.sizes, n)
	return n, err
}

// verifyDelivery notes in the receipt what became of the signature.
func (r *Receiver) verifyDelivery(d *delivery) error {
	verified, err := r.habits.verifier.headers(r, d)
	switch {
	case err != nil && !errors.Is(err, errTimestamp):
		d.receipt.Signature = "invalid"
	case err != nil || verified != "":
		d.receipt.Signature = "valid"
		d.receipt.Header = verified
	}
	return err
}

func (r *Receiver) storeDelivery(d *delivery) *reply {
	if reason := r.whyIgnored(&d.event); reason != "" {
		return r.accept(Ignored, reason)
	}
	return r.habits.store(r, r.newEntry(&d.event, r.habits.keyOf(d)))
}

// store puts an event in the inbox, unless its key is there.
func (r *Receiver) store(e *entry) *reply {
	outcome, err := r.inbox.add(e)
	if err != nil {
		end := askForTime(http.StatusServiceUnavailable, "cannot store the event: "+err.Error())
		end.cause = err
		return end
	}
	return r.accept(outcome, "")
}
