package receiver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/text"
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
	event   event
	receipt Receipt
}

// event is what the receiver needs of a delivery's body, or of the feed's.
type event struct {
	ID        string    `json:"id"`
	Type      string    `json:"type"`
	CreatedAt time.Time `json:"created_at"`
	Sequence  int64     `json:"sequence"`
	Object    struct {
		Type string `json:"type"`
		ID   string `json:"id"`
	} `json:"object"`
	Payload string `json:"payload"`
	Data    struct {
		Card struct {
			Title string `json:"title"`
		} `json:"card"`
	} `json:"data"`
	Test bool `json:"test"`
}

// maxText bounds each id and title that is kept.
const maxText = 200

// parse leaves a field empty if its type is not the one expected: the guide
// promises little about data, and a receiver must skip what it does not know.
func (e *event) parse(body []byte) error {
	if err := json.Unmarshal(body, e); err != nil && !errors.As(err, new(*json.UnmarshalTypeError)) {
		return errors.New("the body is not a JSON event")
	}
	if e.ID == "" || max(len(e.ID), len(e.Object.ID), len(e.Object.Type)) > maxText {
		return errors.New("the event has no id, or one that is too long")
	}
	return nil
}

// reply is the end of a delivery.
type reply struct {
	sender.Answer
	outcome, reason string
}

func refuse(status int, reason string) *reply {
	return &reply{sender.Answer{Status: status}, Refused, reason}
}

func askForTime(status int, reason string) *reply {
	return &reply{sender.Answer{Status: status, RetryAfter: time.Second}, Refused, reason}
}

func (r *Receiver) accept(outcome, reason string) *reply {
	return &reply{sender.Answer{Status: r.habits.accepted}, outcome, reason}
}

func (r *Receiver) serveDelivery(w http.ResponseWriter, req *http.Request) {
	d := &delivery{w: w, request: req, header: req.Header.Get}
	if r.habits.exactCase {
		d.header = exactHeaders(req)
	}
	d.receipt = Receipt{Time: time.Now(), Signature: "unchecked"}
	end := r.deliver(d)
	retryAfter := end.RetryAfterHeader()
	if r.config.OnReceipt != nil {
		c, get := d.receipt, req.Header.Get
		c.EventID, c.EventType = cmp.Or(d.event.ID, get(idHeader), get("X-KB-Event-Id")), cmp.Or(d.event.Type, get("X-KB-Event"))
		c.DeliveryID, c.Attempt = get("X-KB-Delivery"), get("X-KB-Attempt")
		c.Outcome, c.Reason, c.Status, c.RetryAfter = end.outcome, end.reason, end.Status, retryAfter
		r.config.OnReceipt(c)
	}
	if retryAfter != "" {
		w.Header().Set("Retry-After", retryAfter)
	}
	switch {
	case end.Status == 0:
		panic(http.ErrAbortHandler)
	case end.Status/100 == 2:
		w.WriteHeader(end.Status)
	default:
		http.Error(w, end.reason, end.Status)
	}
}

// deliver reads, verifies and stores, in that order (guide §3, §4).
func (r *Receiver) deliver(d *delivery) *reply {
	h := &r.habits
	if end := r.read(d); end != nil {
		return end
	}
	if h.busy != 0 && r.overloaded() {
		return askForTime(h.busy, "busy")
	}
	if end := r.runHooks(h.beforeVerifying, d); end != nil {
		return end
	}
	verified, err := h.headers(r, d)
	switch {
	case err != nil && !errors.Is(err, errTimestamp):
		d.receipt.Signature = "invalid"
	case err != nil || verified != "":
		d.receipt.Signature, d.receipt.Header = "valid", verified
	}
	if err != nil {
		return refuse(h.refusal, err.Error())
	}
	answer, scripted := r.scripted()
	if scripted && answer.Status/100 != 2 {
		return &reply{answer, Scripted, "a scripted answer"}
	}
	if err := d.event.parse(d.body); err != nil {
		return refuse(http.StatusBadRequest, err.Error())
	}
	if end := r.runHooks(h.afterVerifying, d); end != nil {
		return end
	}
	end := r.store(&d.event, h.identity(d))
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

func (r *Receiver) read(d *delivery) *reply {
	h := &r.habits
	in := io.Reader(http.MaxBytesReader(d.w, d.request.Body, h.maxBody))
	var body bytes.Buffer
	body.Grow(int(min(max(d.request.ContentLength, 0), 1<<20)) + bytes.MinRead)
	out := io.Writer(&body)
	if h.decodeChunks {
		out = chunkDecoder{out}
	}
	_, err := io.Copy(out, in)
	d.body = body.Bytes()
	switch {
	case err == nil:
		return nil
	case errors.As(err, new(*http.MaxBytesError)):
		return refuse(http.StatusRequestEntityTooLarge, "the body is too large")
	case h.diesOnHangUp:
		return r.crash("the body was cut short")
	}
	return refuse(http.StatusBadRequest, "the body was cut short")
}

// overloaded plays a rate limiter that opens again after a second.
func (r *Receiver) overloaded() bool {
	const burst = 40
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	if now.Before(r.busyUntil) {
		return true
	}
	if r.requests++; r.requests%burst == 0 {
		r.busyUntil = now.Add(time.Second)
	}
	return false
}

// store puts an event in the inbox under a key, unless that key is there.
func (r *Receiver) store(e *event, key string) *reply {
	h := &r.habits
	switch {
	case e.Test:
		return r.accept(Ignored, "a test event")
	case !slices.Contains(h.types, e.Type):
		return r.accept(Ignored, "not a type that is handled")
	}
	item := &entry{
		Key: key, ID: e.ID, Type: e.Type, ObjectType: e.Object.Type, Object: e.Object.ID, CreatedAt: e.CreatedAt.Unix(), Sequence: e.Sequence,
		Title: strings.Clone(text.Clip(e.Data.Card.Title, maxText)), Thin: e.Payload == "thin" && r.config.API.URL != "",
	}
	item.Waiting, item.unchecked = item.Thin || h.workDelay > 0, h.noDedupe
	if h.storeDelay > 0 {
		go func() {
			if r.sleep(h.storeDelay) {
				_, err := r.inbox.add(item)
				r.trouble(err)
			}
		}()
		return r.accept(Fresh, "")
	}
	if h.raceWindow > 0 && !r.inbox.knows(key) {
		r.sleep(h.raceWindow)
		item.unchecked = true
	}
	outcome, err := r.inbox.add(item)
	switch {
	case err != nil:
		return askForTime(http.StatusServiceUnavailable, "cannot store the event: "+err.Error())
	case outcome == Duplicate && h.duplicate != 0:
		return &reply{sender.Answer{Status: h.duplicate}, Duplicate, "already stored"}
	}
	return r.accept(outcome, "")
}
