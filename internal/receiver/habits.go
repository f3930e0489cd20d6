package receiver

import (
	"net"
	"net/http"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/receiver/demodb"
	"github.com/sursa-sim/sursa-sim/sender"
)

// habits is how the receiver does each part of its job. usualHabits is correct,
// and a Trait replaces a part, or wraps it.
type habits struct {
	// Reading a request.
	maxBody              int64
	caseSensitiveHeaders bool
	closesConnections    bool
	onCutBody            hook

	// Verifying it. The first hook to return a reply ends the request.
	beforeVerifying []hook
	verifier        verifier
	refuse          func(r *Receiver, d *delivery, reason error) *reply
	afterVerifying  []hook

	// Storing its event.
	types          []string
	keyOf          func(*delivery) string
	store          storeStep
	acceptedStatus int
	dialDatabase   func(address string) (net.Conn, error)

	// Working on it. A job is an event that was left to the worker.
	queuesAll  bool
	workDelay  time.Duration
	work       func(*Receiver)
	runJob     func(*Receiver, *entry)
	consultAPI jobStep
	announce   jobStep
	finishJob  jobStep

	// Keeping each object's state.
	order ordering
	// createsObject reports whether an event is kept when none is held for its object.
	createsObject func(*entry) bool
	// deletesOnArchive leaves an archived card out of the state. Its event is
	// still held, as a tombstone.
	deletesOnArchive bool

	// Reconciling with the feed.
	startFeed, endFeed func(*Receiver, *feedRun) error
	storeFeedPage      func(*Receiver, []*entry) (fresh int, err error)
	readsFirstPageOnly bool
}

type (
	hook      func(*Receiver, *delivery) *reply
	storeStep func(*Receiver, *entry) *reply
	jobStep   func(*Receiver, *entry) error
)

func usualHabits() habits {
	nothing := func(*Receiver, *feedRun) error { return nil }
	return habits{
		maxBody:   sender.MaxBody + 1<<20,
		onCutBody: func(*Receiver, *delivery) *reply { return refuse(http.StatusBadRequest, "the body was cut short") },

		verifier: usualVerifier(),
		refuse:   refuseWith(http.StatusBadRequest),

		types: []string{"card.published", "card.updated", "card.verified", "card.archived", "question.unanswered"},
		// The body's id is the only one that both signatures cover.
		keyOf:          func(d *delivery) string { return d.event.ID },
		store:          (*Receiver).store,
		acceptedStatus: http.StatusNoContent,
		dialDatabase:   demodb.Dial,

		work:       (*Receiver).work,
		runJob:     (*Receiver).runJob,
		consultAPI: allowingDeleted((*Receiver).consultAPI),
		announce:   allowingRefused((*Receiver).announce),
		finishJob:  (*Receiver).finishJob,

		order:         byTimeThenSequence,
		createsObject: func(*entry) bool { return true },

		startFeed:     nothing,
		endFeed:       nothing,
		storeFeedPage: (*Receiver).storeFeedPage,
	}
}

func refuseWith(status int) func(*Receiver, *delivery, error) *reply {
	return func(_ *Receiver, _ *delivery, reason error) *reply { return refuse(status, reason.Error()) }
}

// ties reports whether e cannot be ordered against held, which may be nil.
func (h *habits) ties(e, held *entry) bool { return held != nil && h.order(e, held) == 0 }

// replaces reports whether e becomes its object's current event. A tie that the
// API did not settle goes to e, since Sursa delivers in order (guide §6).
func (h *habits) replaces(e, held *entry) bool {
	switch {
	case held == nil:
		return h.createsObject(e)
	case e.Reread:
		return true
	}
	return !e.Superseded && h.order(e, held) >= 0
}
