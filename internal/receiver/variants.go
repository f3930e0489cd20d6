package receiver

import (
	"net/http"
	"time"
)

// Variants lists other ways to be correct. `check` passes each of them.
func Variants() []Trait {
	variant := func(name, does string, apply change) Trait { return Trait{Name: name, Does: does, apply: apply} }
	busy := func(status int) change { return throttle(func() *reply { return askForTime(status, "busy") }) }
	return []Trait{
		variant("standard-only", "verifies only webhook-signature", verifyHeaders(standardOnly)),
		variant("legacy-only", "verifies only X-KB-Signature", verifyHeaders(legacyOnly)),
		variant("standard-first", "verifies X-KB-Signature only if webhook-signature is absent", verifyHeaders(standardFirst)),
		variant("both-headers", "needs both signatures to be right", verifyHeaders(bothHeaders)),
		variant("margin", "allows a timestamp 5 minutes and 30 seconds off", allowAges(tolerance+30, tolerance+30)),
		variant("by-created-at", "orders an object's events by created_at, and asks the API about a tie", func(h *habits) { h.order = byTime }),
		variant("by-sequence", "orders an object's deliveries by sequence alone", func(h *habits) { h.order = bySequence }),
		variant("delete-on-archive", "deletes an archived card, and keeps a tombstone", deleteOnArchive),
		variant("reread", "reads the card from the API for every event, and holds no event's id", reread),
		variant("watermark", "reconciles from the second in which its last complete run began", keepWatermark),
		variant("queued", "handles each event from its queue, 200 ms after answering", workAfter(200*time.Millisecond)),
		variant("at-least-once", "marks a job done 20 ms after its work, so that a kill repeats the work", markDoneLater),
		variant("lease", "leases each job for a second, and after a kill waits for the lease to end", all(workAfter(20*time.Millisecond), aroundJob(leaseJob))),
		variant("answer-200", "answers 200 instead of 204", func(h *habits) { h.acceptedStatus = http.StatusOK }),
		variant("answer-202", "answers 202 instead of 204", func(h *habits) { h.acceptedStatus = http.StatusAccepted }),
		variant("refuse-401", "refuses with 401 instead of 400", refuseForgeriesWith(http.StatusUnauthorized)),
		variant("close", "closes every connection", func(h *habits) { h.closesConnections = true }),
		variant("busy-429", "asks for a second with 429 and Retry-After, after every 40 requests", busy(http.StatusTooManyRequests)),
		variant("busy-503", "does the same with 503", busy(http.StatusServiceUnavailable)),
		variant("some-types", "handles only card.updated and card.verified, and answers 2xx to the rest", func(h *habits) {
			h.types = []string{"card.updated", "card.verified"}
		}),
	}
}

func deleteOnArchive(h *habits) { h.deletesOnArchive = true }

func reread(h *habits) {
	h.queuesAll = true
	h.consultAPI = allowingDeleted(func(r *Receiver, job *entry) error {
		if r.config.API.URL == "" || job.ObjectType != "card" {
			return nil
		}
		current, err := r.config.API.readObject(r.ctx, job)
		if err != nil {
			return err
		}
		job.card = current
		job.Reread = true
		return nil
	})
}

func keepWatermark(h *habits) {
	h.startFeed = func(r *Receiver, run *feedRun) error {
		run.Since = r.inbox.lastWatermark()
		return nil
	}
	h.endFeed = moveWatermark
}

func moveWatermark(r *Receiver, run *feedRun) error {
	return r.inbox.record(&entry{Step: stepWatermark, CreatedAt: run.Began})
}

func markDoneLater(h *habits) {
	h.queuesAll = true
	h.finishJob = func(r *Receiver, job *entry) error {
		if err := r.inbox.record(job.as(stepWorked)); err != nil {
			return err
		}
		r.workers.Go(func() {
			r.sleep(20 * time.Millisecond) // a clean stop cuts this short, and so repeats nothing
			r.retry(job.ID, func() error { return r.inbox.record(job.as(stepDone)) })
		})
		return nil
	}
}

func leaseJob(r *Receiver, job *entry, run func(*Receiver, *entry)) {
	left := time.Until(time.Unix(0, job.LeasedUntil))
	if left > 0 {
		r.workers.Go(func() {
			r.sleep(left)
			r.inbox.putBack(job)
		})
		return
	}
	job.LeasedUntil = time.Now().Add(time.Second).UnixNano()
	r.retry(job.ID, func() error { return r.inbox.record(job.as(stepLeased)) })
	run(r, job)
}
