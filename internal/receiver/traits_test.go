package receiver

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
)

const (
	published = "card.published"
	updated   = "card.updated"
	archived  = "card.archived"
)

// A story reports whether the receiver behaved. Each holds for the usual
// receiver, and for the variants, and not for the flaws that it names.
type story struct {
	flaws string
	// slow stories are played to the usual receiver and their flaws alone.
	slow bool
	play func(*world) bool
}

func handles(edit func(*sample)) func(*world) bool {
	return func(w *world) bool {
		return w.deliver(w.event("e", updated, "c", 0, edit))[0] == '2' && w.handledOnce("e")
	}
}

// keepsNewer delivers an older event after a newer one, and whatever comes between.
func keepsNewer(olderType, newerType string, between func(*world)) func(*world) bool {
	return func(w *world) bool {
		older, newer := w.event("older", olderType, "c", 0), w.event("newer", newerType, "c", 1)
		w.deliver(newer)
		w.idle()
		between(w)
		w.deliver(older)
		return w.heldTitle() == "newer" || newerType == archived && w.heldTitle() == "none"
	}
}

func skipsDuplicate(between func(*world)) func(*world) bool {
	return func(w *world) bool {
		e := w.event("e", updated, "c", 0)
		w.deliver(e)
		between(w)
		w.deliver(e)
		return w.handledOnce("e")
	}
}

func refusalLacks(leak func(w *world, genuine *http.Request) string) func(*world) bool {
	return func(w *world) bool {
		req := signed(w.url, "{}", w.secret, 0)
		leaked := leak(w, req)
		req.Header.Set(standardHeader, "v1,wrong")
		req.Header.Del(legacyHeader)
		return !strings.Contains(w.do(req), leaked)
	}
}

// flood reports whether n new events are all accepted.
func flood(n int) func(*world) bool {
	return func(w *world) bool {
		for i := range n {
			if w.handOver(w.event(fmt.Sprint("flood", i), updated, "other", 0))/100 != 2 {
				return false
			}
		}
		return true
	}
}

func settlesTie(lostIsNewer, isThin bool) func(*world) bool {
	return func(w *world) bool {
		setThin := func(s *sample) { s.thin = isThin }
		older, newer := w.event("older", updated, "c", 0, setThin), w.event("newer", updated, "c", 0, setThin)
		if lostIsNewer {
			w.deliver(older)
		} else {
			w.deliver(newer)
		}
		if w.reconcile() != nil || !w.handledOnce("older", "newer") {
			return false
		}
		w.restart()
		return w.heldTitle() == "newer" && !strings.Contains(w.State(), "older")
	}
}

func nothing(*world) {}

func createdAt(at time.Time) func(*sample) {
	return func(s *sample) { s.created = at.Truncate(time.Second) }
}

var stories = map[string]story{
	"an archive is handled": {flaws: "drop-archived", slow: true, play: handles(func(s *sample) { s.kind = archived })},
	"an apostrophe":         {flaws: "apostrophe", play: handles(field("title", "it's"))},
	"no author":             {flaws: "needs-author", play: handles(field("author", nil))},
	"a new status":          {flaws: "closed-status", play: handles(field("status", "embargoed"))},
	"a long title":          {flaws: "short-title-column", play: handles(field("title", strings.Repeat("x", 1000)))},
	"a large sequence":      {flaws: "int32-sequence", play: handles(func(s *sample) { s.sequence = 1 << 31 })},
	"a NUL":                 {flaws: "drop-nul", play: handles(field("title", "a\x00b"))},
	"a split character": {flaws: "garbled-latin1 garbled-chunks", play: func(w *world) bool {
		w.deliverInHalves(w.event("e", updated, "c", 0, field("title", "Возврат")))
		return w.heldTitle() == "Возврат"
	}},

	"a late update":            {flaws: "guard-published-only", play: keepsNewer(updated, updated, nothing)},
	"an update comes first":    {flaws: "guard-per-type update-needs-row", play: keepsNewer(published, updated, nothing)},
	"an archive comes first":   {flaws: "resurrect", play: keepsNewer(updated, archived, nothing)},
	"a version and a restart":  {flaws: "guard-in-memory", play: keepsNewer(updated, updated, (*world).restart)},
	"an archive and a restart": {flaws: "tombstone-in-memory", play: keepsNewer(updated, archived, (*world).restart)},
	"pairs back to back": {flaws: "state-race", slow: true, play: func(w *world) bool {
		for i := range 40 {
			object := fmt.Sprint("c", i)
			w.handOver(w.event("older"+object, updated, object, 0))
			w.handOver(w.event("newer"+object, updated, object, 1))
		}
		return w.idle() && !strings.Contains(w.State(), "older")
	}},
	"a duplicate of an older event": {flaws: "duplicate-rewinds", play: func(w *world) bool {
		older := w.event("older", updated, "c", 0)
		w.deliver(older, w.event("newer", updated, "c", 1), older)
		return w.heldTitle() == "newer"
	}},
	"a duplicate after two restarts": {flaws: "ids-last-2-restarts", play: skipsDuplicate(func(w *world) {
		w.restart()
		w.restart()
	})},
	"a duplicate after 300 events": {flaws: "ids-last-300-events", slow: true, play: skipsDuplicate(func(w *world) { flood(300)(w) })},
	"a duplicate after 5 s":        {flaws: "ids-last-5-seconds", slow: true, play: skipsDuplicate(func(*world) { time.Sleep(5 * time.Second) })},
	"a backlog":                    {flaws: "wears-out throttles slow-leak backlog-limiter", slow: true, play: flood(3000)},
	"ten forgeries": {flaws: "bans-sender", play: func(w *world) bool {
		for range 10 {
			w.do(signed(w.url, "{}", signature.Generate(), 0))
		}
		return handles(func(*sample) {})(w)
	}},

	"no secret in a refusal":    {flaws: "leak-secret", play: refusalLacks(func(w *world, _ *http.Request) string { return w.secret.Reveal() })},
	"no signature in a refusal": {flaws: "leak-signature", play: refusalLacks(func(_ *world, req *http.Request) string { return req.Header.Get(standardHeader) })},
	"no trace in a refusal":     {flaws: "leak-stack-trace", play: refusalLacks(func(*world, *http.Request) string { return ".js:" })},
	"no secret": {flaws: "unset-secret empty-secret", play: func(w *world) bool {
		if w.SetSecrets(nil) != nil {
			return true
		}
		req := signed(w.url, w.event("e", updated, "c", 0).body(), w.secret, 0)
		stamp := req.Header.Get(timestampHeader)
		req.Header.Set(standardHeader, "v1,"+standardScheme().sign(nil, "evt", stamp, []byte(w.feed[0].body())))
		return w.do(req)[0] != '2'
	}},

	"an older event is lost": {flaws: "feed-overwrites watermark-from-deliveries", play: func(w *world) bool {
		w.event("older", updated, "c", 0)
		w.deliver(w.event("newer", updated, "c", 1))
		return w.reconcile() == nil && w.handledOnce("older") && w.heldTitle() == "newer"
	}},
	"an event is lost in the second of a run": {flaws: "watermark-exclusive", play: func(w *world) bool {
		var second time.Time
		for second.Unix() != time.Now().Unix() { // until a run begins and ends in one second
			second = time.Now()
			equal(w.t, w.reconcile(), nil)
		}
		w.event("lost", updated, "c", 0, createdAt(second))
		return w.reconcile() == nil && w.handledOnce("lost")
	}},
	"other types are lost": {flaws: "feed-assumes-cards", play: func(w *world) bool {
		w.event("unknown", "card.starred", "c", 0)
		w.event("question", "question.unanswered", "q", 0)
		w.event("lost", updated, "c", 1)
		return w.reconcile() == nil && w.handledOnce("lost")
	}},
	"the feed fails": {flaws: "feed-hides-errors watermark-before-reading", play: func(w *world) bool {
		w.event("lost", updated, "c", 0)
		w.failNext(401)
		return w.reconcile() != nil && w.reconcile() == nil && w.handledOnce("lost")
	}},
	"a tie with a newer lost event":       {flaws: "feed-loses-ties", play: settlesTie(true, false)},
	"a tie with an older lost event":      {flaws: "feed-wins-ties", play: settlesTie(false, false)},
	"a thin tie with a newer lost event":  {flaws: "feed-loses-ties", play: settlesTie(true, true)},
	"a thin tie with an older lost event": {flaws: "feed-wins-ties", play: settlesTie(false, true)},

	"the API is down": {flaws: "gives-up-on-api", play: func(w *world) bool {
		w.failNext(500, 429)
		return handles(thin)(w) && w.heldTitle() == "e"
	}},
	"a card is deleted": {flaws: "retries-404", play: func(w *world) bool {
		w.deliver(w.event("gone", updated, "deleted", 0, thin, func(s *sample) { s.deleted = true }))
		return handles(thin)(w)
	}},

	"a kill after the first write": {flaws: "claim-outlives-kill", play: skipsDuplicate(func(w *world) { w.killAfter(3) })},
	"a deployment": {flaws: "drop-on-shutdown", play: func(w *world) bool {
		w.failNext(500, 500, 500) // keeps the job in hand
		w.deliver(w.event("e", updated, "c", 0, thin))
		time.Sleep(20 * time.Millisecond)
		w.restart()
		return w.handledOnce("e")
	}},
}

func TestStoriesTellFlawsFromVariants(t *testing.T) {
	t.Parallel()
	for name, s := range stories {
		play := func(trait string, config Config, want bool) {
			t.Run(name+"/"+trait, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, config)
				if s.play(w) != want {
					t.Errorf("held is %v, want %v\nhandled:\n%.500s\nstate:\n%.500s", !want, want, w.Handled(), w.State())
				}
			})
		}
		play("usual", Config{}, true)
		for _, flaw := range strings.Fields(s.flaws) {
			play(flaw, Config{Flaws: []string{flaw}}, false)
		}
		for _, variant := range strings.Fields("by-created-at by-sequence delete-on-archive reread watermark at-least-once lease") {
			if !s.slow {
				play(variant, Config{Variants: []string{variant}}, true)
			}
		}
	}
}

func TestAKillAfterTheWorkRepeatsItOnlyAtLeastOnce(t *testing.T) {
	t.Parallel()
	for variant, want := range map[string]int{"at-least-once": 2, "lease": 1, "queued": 1} {
		w := newWorld(t, Config{Variants: []string{variant}})
		w.deliver(w.event("e", updated, "c", 0))
		w.idle()
		w.killAfter(4) // the head, the start, the job, and its work or its lease
		w.idle()
		equal(t, variant+strings.Repeat("e card.updated\n", want), variant+w.Handled())
	}
}

func TestTheChatIsToldOnceUnderTheEventsID(t *testing.T) {
	t.Parallel()
	for flaw, want := range map[string]string{"": `e {"text":"e card.updated e"}`, "ignore-call-status": ""} {
		w := newWorld(t, Config{Chat: "/chat", Flaws: strings.Fields(flaw)})
		w.failNext(503, 429)
		e := w.event("e", updated, "c", 0)
		w.deliver(e, e)
		equal(t, w.handledOnce("e"), true)
		equal(t, strings.Join(w.calls, "\n"), want)
	}
}

func TestOnlyAFlawWaitsForTheChatBeforeAnswering(t *testing.T) {
	t.Parallel()
	usual := newWorld(t, Config{Chat: "/chat"})
	e := usual.event("e", updated, "c", 0)
	usual.mu.Lock() // holds the call
	equal(t, usual.deliver(e), "204")
	usual.mu.Unlock()

	flawed := newWorld(t, Config{Chat: "/chat", Flaws: []string{"call-before-answer"}, Variants: []string{"queued"}})
	flawed.deliver(e)
	equal(t, len(flawed.calls), 1)
	equal(t, flawed.handledOnce("e"), true)
	equal(t, len(flawed.calls), 1)
}
