package receiver

import (
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

func deliveryFlaws() []Trait {
	return []Trait{
		{"drop-events", "delivery/genuine", "answers 2xx and handles nothing", func(h *habits) { h.types = nil }},
		{"hang", "delivery/genuine", "never answers", beforeVerifying(hang)},
		{"redirect", "delivery/genuine", "redirects to add a trailing slash", beforeVerifying(redirectToSlash)},
		{"csrf", "delivery/genuine", "demands a CSRF token", refuseAll(http.StatusForbidden, "CSRF token missing")},
		{"gone", "delivery/genuine", "answers 410 to everything", refuseAll(http.StatusGone, "gone")},
		{"local-time", "delivery/genuine", "mixes local time with UTC, and is 3 hours out", func(h *habits) { h.verifier.clockError = -3 * time.Hour }},
		{"missing-handler", "delivery/every-type", "answers 500 to card.archived",
			failIf(http.StatusInternalServerError, "no handler for card.archived", hasType("card.archived"))},
		{"drop-archived", "delivery/every-type", "answers 2xx to card.archived, and never handles it",
			dropIf("the job for card.archived failed", hasType("card.archived"))},
		{"slow-handler", "delivery/every-type", "works for 2.5 s on question.unanswered before it answers", afterVerifying(func(r *Receiver, d *delivery) *reply {
			if d.event.Type == "question.unanswered" {
				r.sleep(2500 * time.Millisecond)
			}
			return nil
		})},
		{"worker-dies", "delivery/every-type", "goes on answering 2xx after question.unanswered has ended its worker",
			dropIf("the worker is dead", fromThenOn(hasType("question.unanswered")))},
		{"worker-crashes", "delivery/every-type", "exits 100 ms after answering card.archived, when its worker gets to it",
			all(workAfter(100*time.Millisecond), aroundJob(crashAfterArchive))},
		{"test-event-fails", "delivery/test-event", "answers 500 to the test event",
			failIf(http.StatusInternalServerError, "the event has no card", func(_ *Receiver, d *delivery) bool { return d.event.Test })},
		{"header-case", "delivery/header-case", "finds a header only as the guide spells it", func(h *habits) {
			h.caseSensitiveHeaders = true
			h.closesConnections = true // the spelling is read from a connection's first request
		}},
		{"created-at-window", "delivery/late-retry", "refuses an event created more than a day ago",
			failIf(http.StatusBadRequest, "the event is too old", func(_ *Receiver, d *delivery) bool { return time.Since(d.event.CreatedAt) > 24*time.Hour })},
		{"crash-on-disconnect", "delivery/dropped-connection", "exits when a sender leaves in the middle of a body", func(h *habits) {
			h.onCutBody = func(r *Receiver, _ *delivery) *reply { return r.crash("the body was cut short") }
		}},
		{"wears-out", "delivery/endurance", "answers 500 to everything after 60 requests", wearOutAfter(60, "the connection pool is exhausted")},
		{"bans-sender", "delivery/endurance", "answers 403 to everything after it has refused 10 requests", banAfterRefusals},
		{"throttles", "delivery/endurance", "answers 429 with no Retry-After for a second, after every 40 requests",
			throttle(func() *reply { return refuse(http.StatusTooManyRequests, "too many requests") })},
	}
}

func hang(r *Receiver, d *delivery) *reply {
	select {
	case <-d.request.Context().Done():
	case <-r.ctx.Done():
	}
	return refuse(noAnswer, "hung until the sender left")
}

func redirectToSlash(_ *Receiver, d *delivery) *reply {
	if strings.HasSuffix(d.request.URL.Path, "/") {
		return nil
	}
	d.w.Header().Set("Location", "/"+strings.TrimLeft(d.request.URL.EscapedPath(), "/")+"/")
	return refuse(http.StatusPermanentRedirect, "moved")
}

func refuseAll(status int, reason string) change {
	return beforeVerifying(func(*Receiver, *delivery) *reply { return refuse(status, reason) })
}

func crashAfterArchive(r *Receiver, job *entry, run func(*Receiver, *entry)) {
	run(r, job)
	if job.isArchive() {
		r.stop(ErrCrashed)
	}
}

func wearOutAfter(limit int64, reason string) change {
	var requests atomic.Int64
	return beforeVerifying(func(*Receiver, *delivery) *reply {
		if requests.Add(1) > limit {
			return refuse(http.StatusInternalServerError, reason)
		}
		return nil
	})
}

func banAfterRefusals(h *habits) {
	var refusals atomic.Int64
	usual := h.refuse
	h.refuse = func(r *Receiver, d *delivery, reason error) *reply {
		refusals.Add(1)
		return usual(r, d, reason)
	}
	beforeVerifying(func(*Receiver, *delivery) *reply {
		if refusals.Load() >= 10 {
			return refuse(http.StatusForbidden, "this address is blocked")
		}
		return nil
	})(h)
}
