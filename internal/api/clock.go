package api

import (
	"cmp"
	"net/http"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// endOfTime is as far as the clock may go. It overflows at 292 years, and
// deadlines lie ahead of it.
const endOfTime = simtime.Time(200 * 365 * simtime.Day)

// Clock is the answer of /sim/clock.
type Clock struct {
	ElapsedS float64 `json:"elapsed_s"`
	Pace     string  `json:"pace"`
	// Pending counts the deliveries that still wait.
	Pending int `json:"pending"`
	// Waiting has an item for each webhook that has some of them.
	Waiting []Waiting `json:"waiting"`
}

// What a webhook's pending deliveries can wait for.
const (
	ForRetry    = "retry"
	ForResume   = "resume"
	forReceiver = "receiver"
)

// Waiting says what a webhook's pending deliveries wait for.
type Waiting struct {
	WebhookID string `json:"webhook_id"`
	Pending   int    `json:"pending"`
	For       string `json:"for"`
	// Failures counts the webhook's failed attempts in a row.
	Failures int `json:"failures"`
	// The rest is about the first delivery, which holds up the others.
	NextAttempt int     `json:"next_attempt"`
	NextS       float64 `json:"next_attempt_in_s,omitempty"`
	LastStatus  int     `json:"last_status,omitempty"`
	LastError   string  `json:"last_error,omitempty"`
}

func (s *Server) getClock(*call) (reply, error) {
	clock := Clock{Waiting: []Waiting{}}
	s.inspect(func(v sender.View) {
		clock.ElapsedS, clock.Pace = v.Clock().ElapsedS, v.Clock().Pace
		for state := range v.Webhooks {
			if w := s.addWebhook(state.ID); w.pending > 0 {
				clock.Pending += w.pending
				clock.Waiting = append(clock.Waiting, w.waiting(v, state))
			}
		}
	})
	return reply{http.StatusOK, clock}, nil
}

func (w *webhook) waiting(v sender.View, state sender.Webhook) Waiting {
	waiting := Waiting{WebhookID: w.id, Pending: w.pending, For: forReceiver, Failures: state.Failures, NextAttempt: 1}
	headID, due := v.Head(w.id)
	if head := w.delivery(headID); head != nil && len(head.Attempts) > 0 {
		last := head.Attempts[len(head.Attempts)-1]
		waiting.NextAttempt = len(head.Attempts) + 1
		waiting.LastStatus, waiting.LastError = last.Status, last.Error
	}
	switch {
	case state.State == record.Paused:
		waiting.For = ForResume
	case due > v.Now():
		waiting.For, waiting.NextS = ForRetry, simtime.Seconds(due.Sub(v.Now()))
	}
	return waiting
}

func (s *Server) postClock(c *call) (reply, error) {
	var advance string
	if err := c.read(maxBody, field{"advance", &advance, `a duration such as "25h"`}); err != nil {
		return reply{}, err
	}
	if advance == "" {
		return reply{}, invalid.errorf(`advance is missing: send {"advance":"25h"}`)
	}
	by, err := simtime.Parse(advance)
	if err != nil {
		return reply{}, invalid.errorf("advance: %.200v", err)
	}
	if s.engine.Now().Add(by) > endOfTime {
		return reply{}, overLimit.errorf("the simulated clock stops at 200 years")
	}
	// All three run even after an error, so that a partial advance is stored too.
	if err := cmp.Or(s.engine.Advance(c.Context(), by), s.expire(), s.commit()); err != nil {
		return reply{}, err
	}
	return s.getClock(c)
}
