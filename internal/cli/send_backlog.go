package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/sender"
)

// backlog returns the events that a send asks for, once they have all happened.
func (a *app) backlog(ctx context.Context, catalog *fixtures.Catalog, f *sendFlags, args []string) (sender.Backlog, error) {
	if f.raw != "" {
		return a.rawBacklog(ctx, f, args)
	}
	templates, err := eventArguments(ctx, a, catalog, args, catalog.Get, catalog.Read)
	if err != nil {
		return sender.Backlog{}, err
	}
	overrides, err := parseOverrides(f.set)
	if err != nil {
		return sender.Backlog{}, err
	}
	story, err := fixtures.NewStory(templates, overrides, f.count, time.Now())
	if err != nil {
		return sender.Backlog{}, err
	}
	select {
	case <-time.After(time.Until(story.End())):
	case <-ctx.Done():
		return sender.Backlog{}, context.Cause(ctx)
	}
	at := story.At
	if f.sequence != 0 { // the flag wins over a file's own numbers
		at = func(i int) *sender.Event {
			e := story.At(i)
			if e.Sequence = 0; i == 0 {
				e.Sequence = f.sequence
			}
			return e
		}
	}
	return sender.Backlog{Len: story.Len(), At: at}, nil
}

func (a *app) rawBacklog(ctx context.Context, f *sendFlags, args []string) (sender.Backlog, error) {
	if len(args) > 1 || len(f.set) > 0 || f.payload == "thin" {
		return sender.Backlog{}, errors.New("--raw sends its file unchanged, so it cannot go with --set, --payload thin or several events")
	}
	body, err := a.readBytes(ctx, f.raw, sender.MaxBody)
	if err != nil {
		return sender.Backlog{}, fmt.Errorf("--raw: %w", err)
	}
	eventType := "card.published"
	if len(args) == 1 {
		if eventType = args[0]; sender.CheckType(eventType) != nil {
			return sender.Backlog{}, fmt.Errorf("with --raw, EVENT is the type for a body that names none: %w", sender.CheckType(eventType))
		}
	}
	event := fixtures.Raw(body, eventType)
	return sender.Backlog{Len: f.count, At: func(int) *sender.Event { return event }}, nil
}
