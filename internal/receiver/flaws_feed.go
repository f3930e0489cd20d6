package receiver

import "slices"

func feedFlaws() []Trait {
	return []Trait{
		{"first-page-only", "feed/reconcile", "reconciles with the first page of the feed alone", func(h *habits) { h.readsFirstPageOnly = true }},
		{"feed-duplicates", "feed/reconcile", "handles the feed's events even if it has seen them", editFeedPages(func(_ *Receiver, page []*entry) {
			for _, e := range page {
				e.skipsDedupe = true
			}
		})},
		{"feed-overwrites", "feed/state", "lets an event from the feed overwrite a newer one",
			overwriteIf(func(e, held *entry) bool { return e.isFromFeed() && e.CreatedAt < held.CreatedAt })},
		{"watermark-from-deliveries", "feed/watermark", "reads the feed from the newest event that it holds", func(h *habits) {
			h.startFeed = func(r *Receiver, run *feedRun) error {
				for _, held := range r.inbox.allHeld() {
					run.Since = max(run.Since, held.CreatedAt)
				}
				return nil
			}
		}},
		{"watermark-exclusive", "feed/watermark", "reads the feed from the second after its last run", all(keepWatermark, func(h *habits) {
			h.endFeed = func(r *Receiver, run *feedRun) error { return moveWatermark(r, &feedRun{Began: run.Began + 1}) }
		})},
		{"feed-assumes-cards", "feed/other-types", "marks a page's ids as seen, and gives the page up at an event that has no card", editFeedPages(giveUpAtOtherObject)},
		{"feed-hides-errors", "feed/errors", "ends its reconciliation with exit code 0 when the API fails", func(h *habits) {
			start := h.startFeed
			h.startFeed = func(r *Receiver, run *feedRun) error {
				run.HidesErrors = true
				return start(r, run)
			}
		}},
		{"watermark-before-reading", "feed/errors", "moves its watermark as a run begins, and so even if the run fails", func(h *habits) {
			h.startFeed = func(r *Receiver, run *feedRun) error {
				run.Since = r.inbox.lastWatermark()
				return moveWatermark(r, run)
			}
		}},
		{"feed-loses-ties", "feed/same-second", "takes a feed event for older than a delivery of the same second", settleFeedTies(-1)},
		{"feed-wins-ties", "feed/same-second", "takes a feed event for newer than a delivery of the same second", settleFeedTies(1)},
	}
}

func thinFlaws() []Trait {
	return []Trait{
		{"gives-up-on-api", "thin/api-down", "drops a thin event if its one call to the API fails", aroundJob(dropIfAPIFails)},
		{"retries-404", "thin/deleted", "asks for a deleted card for ever, and holds up every later event", func(h *habits) {
			h.consultAPI = (*Receiver).consultAPI
		}},
	}
}

func editFeedPages(edit func(*Receiver, []*entry)) change {
	return func(h *habits) {
		store := h.storeFeedPage
		h.storeFeedPage = func(r *Receiver, page []*entry) (int, error) {
			edit(r, page)
			return store(r, page)
		}
	}
}

func giveUpAtOtherObject(r *Receiver, page []*entry) {
	first := slices.IndexFunc(page, func(e *entry) bool { return e.ObjectType != "card" && !r.inbox.knows(e.Key) })
	if first < 0 {
		return
	}
	for _, e := range page[first:] {
		e.Step = stepSeen
	}
}

// settleFeedTies guesses the order where it should ask the API.
func settleFeedTies(guess int) change {
	return func(h *habits) {
		order := h.order
		h.order = func(e, held *entry) int {
			if e.isFromFeed() && !held.isFromFeed() && e.CreatedAt == held.CreatedAt {
				return guess
			}
			return order(e, held)
		}
	}
}

func dropIfAPIFails(r *Receiver, job *entry, run func(*Receiver, *entry)) {
	err := r.habits.consultAPI(r, job)
	if err != nil && r.ctx.Err() == nil {
		r.dropJob(job, err)
		return
	}
	job.Thin = false // its card has been read
	run(r, job)
}
