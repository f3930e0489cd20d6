package receiver

import "cmp"

// step is what an entry records.
type step string

const (
	// stepEvent is an event that was stored, if it is Waiting, or else handled.
	stepEvent step = ""
	// stepStart is a start of the receiver.
	stepStart step = "start"
	// stepWatermark is the time, in CreatedAt, up to which the feed was read.
	stepWatermark step = "watermark"

	// Some traits take apart what the usual receiver does in one transaction.

	stepSeen   step = "seen"   // the key is known
	stepLeased step = "leased" // a worker has the job until LeasedUntil
	stepWorked step = "worked" // the event was handled, and is still in the queue
	stepDone   step = "done"   // the job left the queue
	stepState  step = "state"  // the event is held as current, whatever was held
)

// entry is one change to the inbox, and one line or row of its storage.
type entry struct {
	Step step `json:"step,omitempty"`
	// Key tells an event from its duplicates.
	Key        string `json:"key,omitempty"`
	ID         string `json:"id,omitempty"`
	Type       string `json:"type,omitempty"`
	ObjectType string `json:"object_type,omitempty"`
	Object     string `json:"object,omitempty"`
	CreatedAt  int64  `json:"created_at,omitempty"`
	// Sequence is 0 for an event from the feed.
	Sequence int64 `json:"sequence,omitempty"`
	card
	// Stored and LeasedUntil are in Unix nanoseconds.
	Stored      int64 `json:"stored,omitempty"`
	LeasedUntil int64 `json:"leased_until,omitempty"`
	Thin        bool  `json:"thin,omitempty"`
	// Waiting makes the event a job for the worker. A second entry, without
	// it, follows when the event has been handled.
	Waiting bool `json:"waiting,omitempty"`
	// Announced is set once the chat service has been told.
	Announced bool `json:"announced,omitempty"`
	// Superseded is set if the API showed the held event to be the newer.
	Superseded bool `json:"superseded,omitempty"`
	// Reread is set if the card is the API's, and not that of any one event.
	Reread bool `json:"reread,omitempty"`

	// skipsDedupe stores the event even if its key is known.
	skipsDedupe bool
	// start is the number of the receiver's start in which it was handled.
	start int
}

// card is what the receiver keeps of an object.
type card struct {
	Title  string `json:"title,omitempty"`
	Status string `json:"status,omitempty"`
}

// as returns a copy of e that records a later step of its event.
func (e entry) as(s step) *entry {
	e.Step = s
	e.Waiting = false
	return &e
}

func (e *entry) isFromFeed() bool { return e.Sequence == 0 }

func (e *entry) isArchive() bool { return e.Type == "card.archived" }

// ordering is positive if e is newer than the held event of its object,
// negative if it is older, and 0 if it cannot tell.
type ordering func(e, held *entry) int

func byTime(e, held *entry) int { return cmp.Compare(e.CreatedAt, held.CreatedAt) }

func bySequence(e, held *entry) int {
	if e.isFromFeed() || held.isFromFeed() {
		return byTime(e, held)
	}
	return cmp.Compare(e.Sequence, held.Sequence)
}

func byTimeThenSequence(e, held *entry) int { return cmp.Or(byTime(e, held), bySequence(e, held)) }
