package api

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/ledger"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// deliveryJSON is a delivery as the API shows it.
type deliveryJSON struct {
	ID           int64         `json:"id"`
	WebhookID    string        `json:"webhook_id"`
	EventID      string        `json:"event_id"`
	EventType    string        `json:"event_type"`
	Sequence     int64         `json:"sequence"`
	State        string        `json:"state"`
	RedeliveryOf int64         `json:"redelivery_of,omitempty"`
	NextS        float64       `json:"next_attempt_in_s,omitempty"`
	Attempts     []attemptJSON `json:"attempts"`
}

// answerJSON is what a receiver answered. The status is null if it did not.
type answerJSON struct {
	Status     *int    `json:"status"`
	Error      string  `json:"error,omitempty"`
	Detail     string  `json:"detail,omitempty"`
	DurationMS float64 `json:"duration_ms"`
	Body       string  `json:"response_body,omitempty"`
}

type attemptJSON struct {
	Attempt int `json:"attempt"`
	answerJSON
	Outcome  string    `json:"outcome"`
	WaitS    float64   `json:"wait_s,omitempty"`
	Injected string    `json:"injected,omitempty"`
	EndedAt  time.Time `json:"ended_at"`
	ElapsedS float64   `json:"elapsed_s"`
}

func answerOf(a *ledger.Attempt) answerJSON {
	if a.Error != "" {
		return answerJSON{Error: a.Error, Detail: a.Text, DurationMS: a.DurationMS}
	}
	return answerJSON{Status: &a.Status, Body: a.Text, DurationMS: a.DurationMS}
}

func (d *delivery) describe(v sender.View, w sender.Webhook) deliveryJSON {
	j := deliveryJSON{
		ID: d.ID, WebhookID: w.ID, EventID: d.event.ID, EventType: d.event.Type, Sequence: d.Sequence,
		State: d.State, RedeliveryOf: d.RedeliveryOf, Attempts: make([]attemptJSON, len(d.Attempts)),
	}
	for i, a := range d.Attempts {
		j.Attempts[i] = attemptJSON{i + 1, answerOf(a), a.Outcome, a.WaitS, a.Injected, time.Unix(a.Ended, 0).UTC(), a.ElapsedS}
	}
	if head, due := v.Head(w.ID); head == d.ID && w.State == record.Active {
		j.NextS = simtime.Seconds(max(due.Sub(v.Now()), 0))
	}
	return j
}

func (s *Server) listDeliveries(c *call) (reply, error) {
	p, err := c.paging()
	if err != nil {
		return reply{}, err
	}
	state, eventID := c.query.Get("state"), c.query.Get("event_id")
	if states := []string{record.Pending, record.Succeeded, record.Exhausted, record.Cancelled}; state != "" && !slices.Contains(states, state) {
		return reply{}, invalid.errorf("%v", text.Unknown("state", state, states))
	}
	page := list[deliveryJSON]{Data: []deliveryJSON{}}
	err = s.withWebhook(c.webhookID(), func(v sender.View, hook sender.Webhook) error {
		w := s.addWebhook(hook.ID)
		first, seen := w.search(p.after)
		if seen {
			first++
		}
		for _, d := range w.deliveries[first:] {
			if state != "" && d.State != state || eventID != "" && d.event.ID != eventID {
				continue
			}
			page.Data = append(page.Data, d.describe(v, hook))
			if len(page.Data) > p.limit {
				break
			}
		}
		return nil
	})
	page.Data, page.NextCursor = cutPage(page.Data, p.limit, func(d deliveryJSON) int64 { return d.ID })
	return reply{http.StatusOK, page}, err
}

// withDelivery runs f as inspect does, if the delivery exists.
func (s *Server) withDelivery(webhookID, id string, f func(sender.View, sender.Webhook, *delivery)) error {
	return s.withWebhook(webhookID, func(v sender.View, hook sender.Webhook) error {
		n, _ := strconv.ParseInt(id, 10, 64) // no delivery has the id 0
		d := s.webhooks[webhookID].delivery(n)
		if d == nil {
			return notFound.errorf("this webhook has no delivery %.40q", id)
		}
		f(v, hook, d)
		return nil
	})
}

func (s *Server) deliveryReply(status int, webhookID, id string) (answer reply, err error) {
	err = s.withDelivery(webhookID, id, func(v sender.View, hook sender.Webhook, d *delivery) {
		answer = reply{status, d.describe(v, hook)}
	})
	return answer, err
}

func (s *Server) getDelivery(c *call) (reply, error) {
	return s.deliveryReply(http.StatusOK, c.webhookID(), c.PathValue("delivery_id"))
}

func (s *Server) postRedeliver(c *call) (reply, error) {
	if err := c.read(maxBody); err != nil {
		return reply{}, err
	}
	return s.apply(c, func() (reply, error) {
		id, err := s.redeliver(c.webhookID(), c.PathValue("delivery_id"))
		if err != nil {
			return reply{}, err
		}
		return s.deliveryReply(http.StatusAccepted, c.webhookID(), strconv.FormatInt(id, 10))
	})
}

// Redeliver stores and queues a new delivery with the body of an earlier one.
func (s *Server) Redeliver(webhookID string, deliveryID int64) error {
	return s.change(func() error {
		_, err := s.redeliver(webhookID, strconv.FormatInt(deliveryID, 10))
		return err
	})
}

func (s *Server) redeliver(webhookID, id string) (int64, error) {
	var of sender.Delivery
	var e *event
	var known bool
	err := s.withDelivery(webhookID, id, func(_ sender.View, _ sender.Webhook, d *delivery) {
		of, e, known = d.forEngine(webhookID), d.event, d.event.known()
	})
	if err != nil {
		return 0, err
	}
	if !known {
		return 0, conflict.errorf("a scenario queued this delivery, and it cannot be repeated before its first attempt")
	}
	d, err := s.engine.PrepareRedelivery(of)
	if err != nil {
		return 0, err
	}
	s.inspect(func(v sender.View) { s.addDelivery(d, e, v.Now()) })
	s.prepared = append(s.prepared, d)
	return d.ID, nil
}
