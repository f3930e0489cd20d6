package receiver

import (
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

func duplicateFlaws() []Trait {
	byHeader := func(name string) change {
		return func(h *habits) { h.keyOf = func(d *delivery) string { return d.header(name) } }
	}
	return []Trait{
		{"no-dedupe", "duplicate/retry", "handles an event each time it arrives", aroundStore(func(r *Receiver, e *entry, store storeStep) *reply {
			e.skipsDedupe = true
			return store(r, e)
		})},
		{"dedupe-by-signature", "duplicate/retry", "tells duplicates by their signature", byHeader(standardHeader)},
		{"conflict-on-duplicate", "duplicate/retry", "answers 409 to a duplicate", aroundStore(func(r *Receiver, e *entry, store storeStep) *reply {
			end := store(r, e)
			if end.outcome == Duplicate {
				end.Status = http.StatusConflict
				end.reason = "already stored"
			}
			return end
		})},
		{"dedupe-by-delivery", "duplicate/redelivery", "tells duplicates by X-KB-Delivery", byHeader("X-KB-Delivery")},
		{"racy-dedupe", "duplicate/concurrent", "looks for the id, and inserts it 20 ms later with no unique key", aroundStore(func(r *Receiver, e *entry, store storeStep) *reply {
			if !r.inbox.knows(e.Key) {
				r.sleep(20 * time.Millisecond)
				e.skipsDedupe = true
			}
			return store(r, e)
		})},
		{"mark-before-verify", "duplicate/after-refusal", "marks an id as seen even when it refuses the request", beforeRefusing(func(r *Receiver, d *delivery) {
			_, err := r.inbox.add(&entry{Step: stepSeen, Key: r.habits.keyOf(d)})
			r.trouble(err)
		})},
		{"dedupe-by-content", "duplicate/same-object", "tells duplicates by type, object and title", func(h *habits) {
			h.keyOf = func(d *delivery) string {
				return d.event.Type + " " + d.event.Object.ID + " " + text.Clip(d.event.Data.Card.Title, maxText)
			}
		}},
		{"dedupe-by-header", "duplicate/swapped-header", "tells duplicates by X-KB-Event-Id, which is not signed", byHeader("X-KB-Event-Id")},
	}
}

func orderFlaws() []Trait {
	return []Trait{
		{"last-write-wins", "order/older-after-newer", "keeps whichever event came last", overwriteIf(func(_, _ *entry) bool { return true })},
		{"strictly-newer", "order/same-second", "skips an event from the same second as the one it holds", func(h *habits) {
			h.order = func(e, held *entry) int {
				if e.CreatedAt > held.CreatedAt {
					return 1
				}
				return -1
			}
		}},
		{"global-sequence", "order/other-object", "skips any event below the highest sequence, whatever its object",
			dropIf("a later sequence has been seen", belowHighestSequence())},
		{"no-gaps", "order/gap", "answers 409 when sequence skips a number between two events of a card",
			failIf(http.StatusConflict, "events are missing before this one", func(r *Receiver, d *delivery) bool {
				held := r.inbox.held(d.event.Object.ID)
				return held != nil && d.event.Sequence > held.Sequence+1
			})},
		{"update-needs-card", "order/update-first", "answers 404 to card.updated for a card that it does not hold",
			failIf(http.StatusNotFound, "no such card", func(r *Receiver, d *delivery) bool {
				return d.event.Type == "card.updated" && r.inbox.held(d.event.Object.ID) == nil
			})},
		{"guard-published-only", "order/lifecycle", "skips an older event only if it is a card.published",
			overwriteIf(func(e, _ *entry) bool { return e.Type != "card.published" })},
		{"guard-per-type", "order/lifecycle", "compares an event only with a held one of the same type",
			overwriteIf(func(e, held *entry) bool { return e.Type != held.Type })},
		{"update-needs-row", "order/lifecycle", "runs an UPDATE for card.updated, which does nothing if the card is not there yet", func(h *habits) {
			h.createsObject = func(e *entry) bool { return e.Type != "card.updated" }
		}},
		{"resurrect", "order/lifecycle", "deletes an archived card with no tombstone, so that an older event brings it back",
			all(deleteOnArchive, overwriteIf(func(_, held *entry) bool { return held.isArchive() }))},
		// An event that was stored before the held one has already passed the check of its order.
		{"state-race", "order/race", "checks the order as an event arrives, and writes the card up to 20 ms later from one of many workers",
			all(aroundJob(runInParallel), overwriteIf(func(e, held *entry) bool { return e.Stored < held.Stored }))},
	}
}

func belowHighestSequence() condition {
	var mu sync.Mutex
	var highest int64
	return func(r *Receiver, d *delivery) bool {
		if r.whyIgnored(&d.event) != "" {
			return false
		}
		mu.Lock()
		defer mu.Unlock()
		highest = max(highest, d.event.Sequence)
		return d.event.Sequence < highest
	}
}

func runInParallel(r *Receiver, job *entry, run func(*Receiver, *entry)) {
	r.workers.Go(func() {
		r.sleep(rand.N(20 * time.Millisecond))
		run(r, job)
	})
}
