package cli

import (
	"errors"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/tui"
)

// engineControls act on an engine that nothing stores.
type engineControls struct {
	engine  *sender.Engine
	catalog *fixtures.Catalog
	// feed holds the requests that a redelivery is rebuilt from.
	feed *tui.Feed
}

func (c engineControls) Publish(names []string, inject sender.Injections) error {
	templates := make([]*fixtures.Template, len(names))
	for i, name := range names {
		var err error
		if templates[i], err = c.catalog.Get(name); err != nil {
			return err
		}
	}
	story, err := fixtures.NewStory(templates, nil, 1, time.Now())
	if err == nil {
		_, err = c.engine.Publish(story.All(), inject)
	}
	return err
}

func (c engineControls) Resume(webhookID string) error { return c.engine.Resume(webhookID) }

func (c engineControls) Redeliver(webhookID string, deliveryID int64) error {
	a := c.feed.Attempt(webhookID, deliveryID)
	if a == nil {
		return errors.New("its body is unknown: it was never sent, or too long ago")
	}
	event := fixtures.Raw([]byte(a.Request.Bytes()), a.EventType)
	event.ID, event.Test = a.EventID, a.EventType == sender.TestType
	d, err := c.engine.PrepareRedelivery(sender.Delivery{ID: deliveryID, WebhookID: webhookID, Event: event, Sequence: a.Sequence})
	if err != nil {
		return err
	}
	return c.engine.Enqueue(d)
}

func (c engineControls) Rotate(webhookID string, secret *signature.Secret, overlap time.Duration) error {
	return c.engine.Rotate(webhookID, secret, overlap)
}
