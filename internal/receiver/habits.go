package receiver

import (
	"net/http"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
)

// Trait is a named departure from the receiver's usual ways.
type Trait struct {
	Name string
	// Probe is the probe of `check` that a flaw is aimed at.
	Probe string
	// Does continues a sentence such as "The receiver ...".
	Does  string
	apply func(*habits)
}

// habits is every choice that a Trait can change.
type habits struct {
	// Reading a request.
	maxBody      int64
	exactCase    bool
	decodeChunks bool
	diesOnHangUp bool
	closes       bool
	busy         int // the status with which to ask for time

	// Verifying it.
	headers          policy
	standard, legacy scheme
	choose           func(signatures []string) []string
	equal            func(given, right string) bool
	passesNoV1       bool
	past, future     int64 // seconds
	clockError       time.Duration
	legacyAnyAge     bool
	emptyKey         bool
	passesNaN        bool
	unsignedTime     bool
	refusal          int

	// Hooks, of which the first to return a reply ends the request.
	beforeVerifying, afterVerifying []hook

	// Storing and handling the event.
	accepted, duplicate int
	types               []string
	identity            func(*delivery) string
	noDedupe            bool
	raceWindow          time.Duration
	storeDelay          time.Duration
	workDelay           time.Duration
	fatalType           string // the type of event that ends the process from the worker
	forgetsIDs          bool
	globalSequence      bool
	newer               func(e, held *entry) bool
	firstPageOnly       bool
	feedDuplicates      bool
}

type hook func(*Receiver, *delivery) *reply

// tolerance is how many seconds a timestamp may be from the clock (guide §3).
const tolerance = 5 * 60

func newHabits(variants, flaws []string) (habits, error) {
	h := habits{
		maxBody:  sender.MaxBody + 1<<20,
		headers:  eitherHeader,
		standard: standardScheme(), legacy: legacyScheme(),
		choose: func(all []string) []string { return all },
		equal:  constantTime,
		past:   tolerance, future: tolerance,
		refusal: http.StatusBadRequest, accepted: http.StatusNoContent,
		types: []string{"card.published", "card.updated", "card.verified", "card.archived", "question.unanswered"},
		// The body's id is the only one that both signatures cover.
		identity: func(d *delivery) string { return d.event.ID },
		newer:    byTimeThenSequence,
	}
	if err := h.adopt("variant", variants, Variants()); err != nil {
		return h, err
	}
	err := h.adopt("flaw", flaws, Flaws())
	return h, err
}

func (h *habits) adopt(what string, names []string, known []Trait) error {
next:
	for _, name := range names {
		for _, trait := range known {
			if strings.EqualFold(strings.TrimSpace(name), trait.Name) {
				trait.apply(h)
				continue next
			}
		}
		return text.Unknown(what, name, Names(known))
	}
	return nil
}

// Names returns the name of each trait.
func Names(traits []Trait) []string {
	names := make([]string, len(traits))
	for i, trait := range traits {
		names[i] = trait.Name
	}
	return names
}

// Variants lists other ways to be correct. `check` passes each of them.
func Variants() []Trait {
	variant := func(name, does string, apply func(*habits)) Trait { return Trait{Name: name, Does: does, apply: apply} }
	return []Trait{
		variant("standard-only", "verifies only webhook-signature", func(h *habits) { h.headers = standardOnly }),
		variant("legacy-only", "verifies only X-KB-Signature", func(h *habits) { h.headers = legacyOnly }),
		variant("standard-first", "verifies X-KB-Signature only if webhook-signature is absent", func(h *habits) { h.headers = standardFirst }),
		variant("both-headers", "needs both signatures to be right", func(h *habits) { h.headers = bothHeaders }),
		variant("margin", "allows a timestamp 5 minutes and 30 seconds off", func(h *habits) {
			h.past, h.future = tolerance+30, tolerance+30
		}),
		variant("by-created-at", "orders an object's events by created_at alone", func(h *habits) { h.newer = byTime }),
		variant("by-sequence", "orders an object's events by sequence alone", func(h *habits) { h.newer = bySequence }),
		variant("queued", "handles each event from its queue, 200 ms after answering", func(h *habits) { h.workDelay = 200 * time.Millisecond }),
		variant("answer-200", "answers 200 instead of 204", func(h *habits) { h.accepted = http.StatusOK }),
		variant("answer-202", "answers 202 instead of 204", func(h *habits) { h.accepted = http.StatusAccepted }),
		variant("refuse-401", "refuses with 401 instead of 400", func(h *habits) { h.refusal = http.StatusUnauthorized }),
		variant("close", "closes every connection", func(h *habits) { h.closes = true }),
		variant("busy-429", "asks for a second with 429 and Retry-After, after every 40 requests", func(h *habits) { h.busy = http.StatusTooManyRequests }),
		variant("busy-503", "does the same with 503", func(h *habits) { h.busy = http.StatusServiceUnavailable }),
		variant("some-types", "handles only card.updated and card.verified, and answers 2xx to the rest", func(h *habits) {
			h.types = []string{"card.updated", "card.verified"}
		}),
	}
}
