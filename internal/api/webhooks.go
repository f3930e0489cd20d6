package api

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
)

const (
	maxWebhooks    = 10_000
	maxPatterns    = 100
	maxURL         = 2048
	maxDescription = 1000
)

// webhookJSON is a webhook as the API shows it.
type webhookJSON struct {
	ID          string    `json:"id"`
	URL         string    `json:"url"`
	Description string    `json:"description"`
	Events      []string  `json:"events"`
	Payload     string    `json:"payload"`
	State       string    `json:"state"`
	Failures    int       `json:"failures"`
	Pending     int       `json:"pending"`
	Notice      string    `json:"notice,omitempty"`
	OverlapS    float64   `json:"overlap_remaining_s,omitempty"`
	CreatedAt   time.Time `json:"created_at"`
	Secret      string    `json:"secret,omitempty"`
	number      int64
}

func (s *Server) describe(state sender.Webhook, now simtime.Time) webhookJSON {
	w := s.addWebhook(state.ID)
	j := webhookJSON{
		ID: w.id, URL: state.Target.URL, Description: w.Description, Events: state.Events, Payload: "full", State: state.State,
		Failures: state.Failures, Pending: w.pending, Notice: state.Record(w.Reason, now).Notice, CreatedAt: w.CreatedAt, number: w.Number,
	}
	if len(j.Events) == 0 {
		j.Events = []string{"*"}
	}
	if state.Thin {
		j.Payload = "thin"
	}
	if len(state.Secrets(now)) > 1 {
		j.OverlapS = simtime.Seconds(state.OverlapUntil.Sub(now))
	}
	return j
}

// name labels a webhook's records.
func (d *details) name() string { return strconv.FormatInt(d.Number, 10) }

func (c *call) webhookID() string { return c.PathValue("webhook_id") }

// withWebhook runs f as inspect does, if the webhook exists.
func (s *Server) withWebhook(id string, f func(sender.View, sender.Webhook) error) (err error) {
	s.inspect(func(v sender.View) {
		if state, ok := v.Webhook(id); ok {
			err = f(v, state)
		} else {
			err = missing("webhook", id)
		}
	})
	return err
}

// webhookReply shows a webhook, and its secret if that is new.
func (s *Server) webhookReply(status int, id string, secret *signature.Secret) (answer reply, err error) {
	err = s.withWebhook(id, func(v sender.View, state sender.Webhook) error {
		j := s.describe(state, v.Now())
		if secret != nil {
			j.Secret = secret.Reveal()
		}
		answer = reply{status, j}
		return nil
	})
	return answer, err
}

func (s *Server) getWebhook(c *call) (reply, error) {
	return s.webhookReply(http.StatusOK, c.webhookID(), nil)
}

func (s *Server) listWebhooks(c *call) (reply, error) {
	p, err := c.paging()
	if err != nil {
		return reply{}, err
	}
	page := list[webhookJSON]{Data: []webhookJSON{}}
	s.inspect(func(v sender.View) {
		for state := range v.Webhooks {
			if s.addWebhook(state.ID).Number <= p.after {
				continue
			}
			page.Data = append(page.Data, s.describe(state, v.Now()))
			if len(page.Data) > p.limit {
				return
			}
		}
	})
	page.Data, page.NextCursor = cutPage(page.Data, p.limit, func(w webhookJSON) int64 { return w.number })
	return reply{http.StatusOK, page}, nil
}

// settings are what a call sets of a webhook. What it leaves out is nil.
type settings struct {
	url, description, payload *string
	events                    []string
	target                    wire.Target
}

func (s *Server) readSettings(c *call) (*settings, error) {
	var in settings
	err := c.read(maxBody, field{"url", &in.url, "a string"}, field{"description", &in.description, "a string"},
		field{"events", &in.events, "a list of event types"}, field{"payload", &in.payload, `"full" or "thin"`})
	switch {
	case err != nil:
		return nil, err
	case in.payload != nil && *in.payload != "full" && *in.payload != "thin":
		return nil, invalid.errorf(`payload must be "full" or "thin", not %.40q`, *in.payload)
	case in.description != nil && utf8.RuneCountInString(*in.description) > maxDescription:
		return nil, overLimit.errorf("description is over the limit of %d characters", maxDescription)
	case in.events != nil && len(in.events) == 0:
		return nil, invalid.errorf(`events is empty: name at least one type, or "*" for all`)
	case in.url != nil:
		in.target, err = s.parseURL(*in.url)
	}
	return &in, cmp.Or(err, checkPatterns("events", in.events))
}

func checkPatterns(name string, patterns []string) error {
	if len(patterns) > maxPatterns {
		return overLimit.errorf("%s is over the limit of %d types", name, maxPatterns)
	}
	for _, pattern := range patterns {
		if err := sender.CheckPattern(pattern); err != nil {
			return invalid.errorf("%s: %v", name, err)
		}
	}
	return nil
}

// parseURL wants a full URL, as Sursa does, and not a short form that --to allows.
func (s *Server) parseURL(url string) (wire.Target, error) {
	if len(url) > maxURL {
		return wire.Target{}, overLimit.errorf("url is over the limit of %d characters", maxURL)
	}
	if scheme, _, ok := strings.Cut(strings.ToLower(url), "://"); !ok || scheme != "http" && scheme != "https" {
		return wire.Target{}, invalid.errorf("url must start with http:// or https://")
	}
	target, err := wire.ParseTarget(url)
	if err == nil && s.config.StrictURL {
		err = target.CheckPublic()
	}
	if err != nil {
		return target, invalid.errorf("url: %v", err)
	}
	return target, nil
}

func (in *settings) applyTo(w *sender.Webhook) {
	if in.url != nil {
		w.Target = in.target
	}
	if in.events != nil {
		w.Events = in.events
	}
	if in.payload != nil {
		w.Thin = *in.payload == "thin"
	}
}

func (in *settings) applyToDetails(d *details) {
	if in.description != nil {
		d.Description = *in.description
	}
}

func (s *Server) postWebhook(c *call) (reply, error) {
	in, err := s.readSettings(c)
	if err != nil {
		return reply{}, err
	}
	if in.url == nil {
		return reply{}, invalid.errorf(`url is missing: send {"url":"http://localhost:3000/sursa","events":["card.*"]}`)
	}
	w := sender.Webhook{Secret: signature.Generate()}
	in.applyTo(&w)
	return s.apply(c, func() (reply, error) {
		id, err := s.register(w, in.applyToDetails)
		if err != nil {
			return reply{}, err
		}
		return s.webhookReply(http.StatusCreated, id, w.Secret)
	})
}

// register adds a webhook as part of a change.
func (s *Server) register(w sender.Webhook, fill func(*details)) (id string, err error) {
	if err := s.engine.Err(); err != nil {
		return "", err
	}
	w.ID = sender.NewID("wh_", 8)
	s.locked(func() {
		if len(s.webhooks) >= maxWebhooks {
			err = overLimit.errorf("there are %d webhooks, which is the limit: delete one first", maxWebhooks)
			return
		}
		added := s.addWebhook(w.ID)
		fill(&added.details)
		w.Name = added.name()
	})
	if err == nil {
		_, _ = s.engine.AddWebhook(w) // it is added even if the engine has just stopped
	}
	return w.ID, err
}

// act makes a change to the webhook of a call, and answers with the webhook.
func (s *Server) act(c *call, secret *signature.Secret, f func(id string) error) (reply, error) {
	return s.apply(c, func() (reply, error) {
		if err := s.changeWebhook(c.webhookID(), f); err != nil {
			return reply{}, err
		}
		return s.webhookReply(http.StatusOK, c.webhookID(), secret)
	})
}

// changeWebhook runs one of the engine's changes. An engine that is stopping
// makes the change and still returns an error. That error is dropped: the change
// is stored, so the client must hear of it, or nobody would know a new secret.
func (s *Server) changeWebhook(id string, f func(id string) error) error {
	if _, ok := s.engine.Webhook(id); !ok {
		return missing("webhook", id)
	}
	if err := s.engine.Err(); err != nil {
		return err
	}
	if err := f(id); err != nil && !errors.Is(err, s.engine.Err()) {
		return err
	}
	return nil
}

func (s *Server) patchWebhook(c *call) (reply, error) {
	in, err := s.readSettings(c)
	if err != nil {
		return reply{}, err
	}
	return s.act(c, nil, func(id string) error {
		s.locked(func() { in.applyToDetails(&s.addWebhook(id).details) })
		return s.engine.Update(id, in.applyTo)
	})
}

func (s *Server) deleteWebhook(c *call) (reply, error) {
	return s.apply(c, func() (reply, error) {
		return reply{status: http.StatusNoContent}, s.changeWebhook(c.webhookID(), s.engine.Remove)
	})
}

func (s *Server) postResume(c *call) (reply, error) {
	if err := c.read(maxBody); err != nil {
		return reply{}, err
	}
	return s.act(c, nil, s.engine.Resume)
}

// Resume makes a webhook active, and stores that.
func (s *Server) Resume(webhookID string) error {
	return s.change(func() error { return s.changeWebhook(webhookID, s.engine.Resume) })
}
