package api

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
)

// The tables of a Store. A change to their rows that an earlier release would
// misread needs a new format version in the package store.
const (
	clockTable      = "clock"
	webhooksTable   = "webhooks"
	eventsTable     = "events"
	deliveriesTable = "deliveries"
	repliesTable    = "replies"
	scriptTable     = "script"
)

// row is a value of a table. It is encoded outside the locks, so it must not
// change once it is unsaved.
type row interface{ encode() ([]byte, error) }

// numberKey sorts as n does.
func numberKey(n int64) string {
	var key [8]byte
	binary.BigEndian.PutUint64(key[:], uint64(n))
	return string(key[:])
}

// clockRow is the one row of the clock table: the time and the counters.
type clockRow struct {
	Now          simtime.Time `json:"now"`
	Wall         time.Time    `json:"wall"`
	LastDelivery int64        `json:"last_delivery"`
	LastEvent    int64        `json:"last_event"`
	LastWebhook  int64        `json:"last_webhook"`
}

func (r *clockRow) encode() ([]byte, error) { return json.Marshal(r) }

// resume returns the simulated time at which to go on. At the real pace the
// clock has run while the server was down.
func (r *clockRow) resume(pace sender.Pace) simtime.Time {
	if pace != sender.Real || r.Wall.IsZero() {
		return r.Now
	}
	return r.Now.Add(max(time.Since(r.Wall), 0))
}

type webhookRow struct {
	details
	URL          string       `json:"url"`
	Events       []string     `json:"events,omitempty"`
	Thin         bool         `json:"thin,omitempty"`
	Secret       string       `json:"secret"`
	Previous     string       `json:"previous,omitempty"`
	OverlapUntil simtime.Time `json:"overlap_until,omitempty"`
	State        string       `json:"state"`
	Failures     int          `json:"failures,omitempty"`
	NextSequence int64        `json:"next_sequence"`
	Queued       int64        `json:"queued"`
	// Head is the delivery at the front of the queue, which may go at Due.
	Head int64        `json:"head,omitempty"`
	Due  simtime.Time `json:"due,omitempty"`
}

func newWebhookRow(w *webhook, state sender.Webhook, v sender.View) *webhookRow {
	r := &webhookRow{
		details: w.details, URL: state.Target.URL, Events: state.Events, Thin: state.Thin, Secret: state.Secret.Reveal(),
		State: state.State, Failures: state.Failures, NextSequence: state.NextSequence, Queued: state.Queued,
	}
	if len(state.Secrets(v.Now())) > 1 {
		r.Previous, r.OverlapUntil = state.Previous.Reveal(), state.OverlapUntil
	}
	r.Head, r.Due = v.Head(w.id)
	return r
}

func (r *webhookRow) encode() ([]byte, error) { return json.Marshal(r) }

func (r *webhookRow) forEngine(id string) (w sender.Webhook, err error) {
	w = sender.Webhook{
		ID: id, Name: r.name(), Events: r.Events, Thin: r.Thin, OverlapUntil: r.OverlapUntil,
		State: r.State, Failures: r.Failures, NextSequence: r.NextSequence, Queued: r.Queued,
	}
	if w.Target, err = wire.ParseTarget(r.URL); err != nil {
		return w, err
	}
	w.Secret, err = signature.Parse(r.Secret)
	if err == nil && r.Previous != "" {
		w.Previous, err = signature.Parse(r.Previous)
	}
	return w, err
}

type deliveryRow struct {
	delivery
	WebhookID string `json:"webhook_id"`
	// EventKey is the position of its event.
	EventKey int64 `json:"event"`
}

func (r *deliveryRow) encode() ([]byte, error) { return json.Marshal(r) }

// An event's row is not JSON, since events are most of a database and reading
// them is most of a restart. It is three numbers and then its texts, each after
// its length, all as varints.
const (
	testFlag = 1 << iota
	thinFlag
	objectDeletedFlag
)

func eventTexts(e *sender.Event) [9]*string {
	return [...]*string{&e.ID, &e.Type, &e.OrgID, &e.APIVersion, &e.Object.Type, &e.Object.ID, &e.Object.Extra, &e.Extra, &e.Data}
}

func (e *event) encode() ([]byte, error) {
	var flags int64
	if e.Test {
		flags |= testFlag
	}
	if e.Thin {
		flags |= thinFlag
	}
	if e.objectDeleted {
		flags |= objectDeletedFlag
	}
	b := make([]byte, 0, len(e.Data)+160)
	for _, n := range [...]int64{flags, int64(e.arrived), e.CreatedAt.Unix()} {
		b = binary.AppendVarint(b, n)
	}
	for _, s := range eventTexts(e.Event) {
		b = append(binary.AppendVarint(b, int64(len(*s))), *s...)
	}
	return b, nil
}

func decodeEvent(key, value []byte) (*event, error) {
	whole, at, ok := string(value), 0, len(key) == 8
	number := func() int64 {
		n, size := binary.Varint(value[at:])
		at, ok = at+max(size, 0), ok && size > 0
		return n
	}
	flags, arrived, created := number(), number(), number()
	e := &sender.Event{Test: flags&testFlag != 0, Thin: flags&thinFlag != 0, CreatedAt: time.Unix(created, 0)}
	for _, s := range eventTexts(e) {
		n := number()
		if !ok || n < 0 || n > int64(len(value)-at) {
			return nil, errors.New("an event is cut short")
		}
		*s, at = whole[at:at+int(n)], at+int(n)
	}
	position := int64(binary.BigEndian.Uint64(key))
	return &event{Event: e, position: position, arrived: simtime.Time(arrived), objectDeleted: flags&objectDeletedFlag != 0}, nil
}
