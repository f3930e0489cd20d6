package receiver

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

// maxText bounds each id and title that is kept.
const maxText = 200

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
		Card card `json:"card"`
	} `json:"data"`
	Test bool `json:"test"`
}

func (e *event) parse(body []byte) error {
	if decodeLeniently(body, e) != nil {
		return errors.New("the body is not a JSON event")
	}
	if e.ID == "" || max(len(e.ID), len(e.Object.ID), len(e.Object.Type)) > maxText {
		return errors.New("the event has no id, or one that is too long")
	}
	return nil
}

// decodeLeniently leaves a field empty if its type is not the one expected: the
// guide promises little about data, and a receiver must skip what it does not know.
func decodeLeniently(body []byte, into any) error {
	err := json.Unmarshal(body, into)
	if errors.As(err, new(*json.UnmarshalTypeError)) {
		return nil
	}
	return err
}

func (c card) clipped() card {
	// A clone lets go of the long text.
	return card{Title: strings.Clone(text.Clip(c.Title, maxText)), Status: strings.Clone(text.Clip(c.Status, maxText))}
}

// whyIgnored returns "" for an event that the receiver works on.
func (r *Receiver) whyIgnored(e *event) string {
	switch {
	case e.Test:
		return "a test event"
	case !slices.Contains(r.habits.types, e.Type):
		return "not a type that is handled"
	}
	return ""
}

// newEntry leaves an event to the worker if handling it needs a call to
// another server. Any other is handled as it is stored.
func (r *Receiver) newEntry(e *event, key string) *entry {
	thin := e.Payload == "thin" && e.Object.ID != "" && r.config.API.URL != ""
	return &entry{
		Key: key, ID: e.ID, Type: e.Type,
		ObjectType: e.Object.Type, Object: e.Object.ID, card: e.Data.Card.clipped(),
		CreatedAt: e.CreatedAt.Unix(), Sequence: e.Sequence, Stored: time.Now().UnixNano(),
		Thin:    thin,
		Waiting: thin || r.config.Database != "" || r.config.Chat != "" || r.habits.queuesAll,
	}
}
