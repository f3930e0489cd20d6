package api

import (
	"net/http"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Switched is the answer of /sim/pause and /sim/resume.
type Switched struct {
	// WebhookIDs names the webhooks whose state has changed.
	WebhookIDs []string `json:"webhook_ids"`
}

func (s *Server) postPauseAll(c *call) (reply, error) {
	return s.switchWebhooks(c, record.Active, s.engine.Pause)
}

// postResumeAll is not under /v1, so that it works while the API is made to fail.
func (s *Server) postResumeAll(c *call) (reply, error) {
	return s.switchWebhooks(c, record.Paused, s.engine.Resume)
}

// switchWebhooks applies a change to the webhook that the call names, or else to
// all of them, as far as they are in the state from.
func (s *Server) switchWebhooks(c *call, from string, apply func(id string) error) (reply, error) {
	var named *string
	if err := c.read(maxBody, field{"webhook_id", &named, "a string"}); err != nil {
		return reply{}, err
	}
	switched := Switched{WebhookIDs: []string{}}
	err := s.change(func() error {
		chosen, err := s.chooseWebhooks(named)
		if err != nil {
			return err
		}
		for _, w := range chosen {
			if w.State != from {
				continue
			}
			if err := s.changeWebhook(w.ID, apply); err != nil {
				return err
			}
			switched.WebhookIDs = append(switched.WebhookIDs, w.ID)
		}
		return nil
	})
	return reply{http.StatusOK, switched}, err
}

func (s *Server) chooseWebhooks(named *string) ([]sender.Webhook, error) {
	if named == nil {
		return s.engine.Webhooks(), nil
	}
	w, ok := s.engine.Webhook(*named)
	switch {
	case !ok:
		return nil, missing("webhook", *named)
	case w.State == record.Disabled:
		return nil, conflict.errorf("the webhook is disabled, since its receiver answered 410: POST /v1/webhooks/%s/resume enables it", w.ID)
	}
	return []sender.Webhook{w}, nil
}
