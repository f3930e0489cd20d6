package tui

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/ledger"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func TestTheScreenAgreesWithTheEngine(t *testing.T) {
	for seed := range uint64(8) {
		var mu sync.Mutex
		random := rand.New(rand.NewPCG(seed, 0))
		statuses := slices.Concat(slices.Repeat([]int{500}, 10+10*int(seed)), slices.Repeat([]int{204}, 20), []int{410})
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			w.WriteHeader(statuses[random.IntN(len(statuses))])
		}))
		defer server.Close()
		s := newStage(t, "send", nil)
		s.add(&record.Run{V: 1, Command: "send", Deliveries: 2 * 40})
		s.after("/ pending enter")
		engine := sender.New(t.Context(), sender.Config{Seed: seed, Attempts: 3, Sink: s.feed.Add})
		defer engine.Close()
		target, err := wire.ParseTarget(server.URL)
		for range 2 {
			w, failed := engine.AddWebhook(sender.Webhook{Target: target, Secret: signature.Generate()})
			err = errors.Join(err, failed, engine.Stream(w.ID, sender.Backlog{
				Len: 40, Inject: sender.Injections{sender.Reorder: 0.3, sender.Stale: 0.2},
				At: func(i int) *sender.Event {
					return &sender.Event{ID: fmt.Sprint("evt_", i), Type: "card.updated", Data: "{}"}
				},
			}))
		}
		drained := make(chan error, 1)
		go func() { drained <- engine.Drain(t.Context()) }()
		for len(drained) == 0 {
			s.after("") // frames are composed while the records come
		}
		if err := errors.Join(err, <-drained); err != nil {
			t.Fatal(err)
		}
		s.after("")
		want, depth := engine.Summary(), 0
		for _, w := range engine.Webhooks() {
			h := s.run.Webhook(w.ID)
			if depth += h.Depth(); h.State != w.State || h.Failures != w.Failures {
				t.Errorf("seed %d: %+v is shown for %+v", seed, h.Webhook, w)
			}
		}
		counts := record.Summary{Succeeded: want.Succeeded, Exhausted: want.Exhausted, Pending: want.Pending, Cancelled: want.Cancelled}
		if fmt.Sprint(s.counts) != fmt.Sprint(counts) || depth != want.Pending || s.run.Wrong != want.Injected.Wrong {
			t.Errorf("seed %d: %+v and queues of %d are shown for %+v", seed, s.counts, depth, want)
		}
		if pending := slices.DeleteFunc(slices.Clone(s.run.Deliveries), func(d *ledger.Delivery) bool { return d.State != record.Pending }); !slices.Equal(s.rows, pending) {
			t.Errorf("seed %d: the filter holds %d rows of %d", seed, len(s.rows), len(pending))
		}
	}
}

func TestAddingNeverWaitsForAFrameAndLosesNothing(t *testing.T) {
	s := newStage(t, "serve", nil)
	s.feed.lock()
	s.add(queued(1), s.answered(1, 500, 0))
	s.feed.mu.Unlock()
	s.add(s.answered(1, 204, 0))
	s.shows("", "✗ ✓ ·", "1 delivered")
}

func TestTheDeliveryBeingTriedHeadsTheQueue(t *testing.T) {
	s := newStage(t, "send", nil)
	s.add(queued(1), queued(2), s.answered(2, 500, 0))
	s.shows("", "waiting behind #2", "!waiting behind #1")
}

func TestARestoredRetryIsNotShownAsAFirstAttempt(t *testing.T) {
	s := newStage(t, "serve", nil)
	w := webhook(record.Active, record.ReasonRegistered)
	w.Failures, s.tried[1] = 2, 2
	restored := queued(1)
	restored.Attempts, restored.DueS = 2, 240
	s.add(w, restored)
	s.shows("", "✗ ✗ ○ ·", "retry in 4m", "3 +4m ○ next")
	s.shows("enter", "2 attempts failed before")
	s.shows("esc")
	s.add(s.answered(1, 500, 0))
	s.shows("", "✗ ✗ ✗ ○ ·")
}

func TestASnapshotReplacesWhatWasHeldAndKeepsTheSelection(t *testing.T) {
	s := newStage(t, "serve", nil).retrying()
	s.shows("j", "▸ #1043")
	s.add(&record.Lag{Missed: 7})
	s.shows("", "!#1043")
	w := webhook(record.Active, record.ReasonResumed)
	w.ElapsedS = 9000
	old := &record.Attempt{WebhookID: "wh_1", DeliveryID: queued(1043).DeliveryID, Attempt: 1, Status: 429, Outcome: record.Retry, WaitS: 7200, NominalS: 60, JitteredS: 60, RetryAfterS: 7200, Failures: 1, Request: record.Request{URL: w.URL}}
	s.add(&record.Run{V: 1, Command: "serve"}, w, queued(1043), old)
	s.shows("", "!#1042", "!run 2/2", "fell behind by 7", "0/10", "2h Retry-After")
	s.add(queued(1044), s.answered(1044, 204, 0))
	s.shows("", "▸ #1043")
	s.shows("enter", "no longer holds this request")
}

// many adds n deliveries, of which one in 200 fails once.
func (s *stage) many(n int64) *stage {
	fine := s.answered(0, 204, 0)
	for i := int64(1); i <= n; i++ {
		d, a := queued(i), *fine
		if s.add(d); i%200 == 1 {
			s.add(s.answered(i, 500, 0))
		}
		a.DeliveryID, a.Sequence = d.DeliveryID, i
		s.add(&a)
	}
	return s
}

func TestMemoryIsBoundedAndFailuresOutlastSuccesses(t *testing.T) {
	s := newStage(t, "serve", nil).many(maxDeliveries + 1)
	s.shows("", "200001 delivered", "50000 older rows dropped")
	s.shows("g left enter", "#1 ", "the database is down")
	s.shows("right", "Dropped")
	if s.run.Find("wh_1", queued(2).DeliveryID) != nil || len(s.board.fine.tries) != maxExchanges {
		t.Errorf("a dropped row is still found, or %d requests are held for %d rows", len(s.board.fine.tries), len(s.run.Deliveries))
	}
	body := strings.Repeat("x", maxExchangeBytes/4)
	for range 9 {
		a := s.answered(0, 204, 0)
		a.Request.Body = body
		s.add(a)
	}
	if s.shows("esc G enter G", "Only the start of these"); s.board.fine.bytes > maxExchangeBytes {
		t.Errorf("%d bytes are held", s.board.fine.bytes)
	}
}

// BenchmarkFrame is one new delivery and the frame that shows it, among 100,000.
func BenchmarkFrame(b *testing.B) {
	for _, c := range []struct {
		name          string
		width, height int
		keys          string
	}{{"80x24", 80, 24, ""}, {"200x50", 200, 50, ""}, {"200x50-filtered", 200, 50, "/ card enter"}} {
		b.Run(c.name, func(b *testing.B) {
			s := newStage(b, "serve", nil).many(100_000)
			s.resize(c.width, c.height)
			s.after(c.keys)
			for n := int64(100_001); b.Loop(); n++ {
				s.add(queued(n), s.answered(n, 500, 0), s.answered(n, 204, 0))
				s.Update(fedMsg{})
			}
		})
	}
}
