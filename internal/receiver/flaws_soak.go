package receiver

import (
	"net/http"
	"sync"
	"time"
)

// soakFlaws need a longer history than any probe of `check` has.
func soakFlaws() []Trait {
	return []Trait{
		{"guard-in-memory", "soak", "forgets each card's version when it restarts",
			overwriteIf(func(e, held *entry) bool { return held.start < e.start })},
		{"tombstone-in-memory", "soak", "deletes an archived card, and forgets its tombstone when it restarts",
			all(deleteOnArchive, overwriteIf(func(e, held *entry) bool { return held.isArchive() && held.start < e.start }))},
		{"ids-last-300-events", "soak", "forgets an id after 300 more events", forgetKeysIf(func(a age) bool { return a.events >= 300 })},
		{"ids-last-5-seconds", "soak", "forgets an id after five seconds", forgetKeysIf(func(a age) bool { return a.time >= 5*time.Second })},
		{"ids-last-2-restarts", "soak", "forgets an id at the second restart", forgetKeysIf(func(a age) bool { return a.restarts >= 2 })},
		{"duplicate-rewinds", "soak", "skips a duplicate's work, but writes its card over a newer one", aroundStore(rewindOnDuplicate)},
		{"slow-leak", "soak", "answers 500 to everything after 2,000 requests", wearOutAfter(2000, "too many open files")},
		{"backlog-limiter", "soak", "answers 429 with no Retry-After past a burst of 800 requests, and 50 more a second", limitRate(800, 50)},
	}
}

func rewindOnDuplicate(r *Receiver, e *entry, store storeStep) *reply {
	end := store(r, e)
	if end.outcome == Duplicate && r.inbox.held(e.Object) != nil {
		r.trouble(r.inbox.record(e.as(stepState)))
	}
	return end
}

// limitRate is a token bucket.
func limitRate(burst, perSecond float64) change {
	var mu sync.Mutex
	tokens := burst
	filled := time.Now()
	return beforeVerifying(func(*Receiver, *delivery) *reply {
		mu.Lock()
		defer mu.Unlock()
		now := time.Now()
		tokens = min(burst, tokens+now.Sub(filled).Seconds()*perSecond)
		filled = now
		if tokens < 1 {
			return refuse(http.StatusTooManyRequests, "too many requests")
		}
		tokens--
		return nil
	})
}
