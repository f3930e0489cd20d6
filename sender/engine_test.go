package sender_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func TestOneSeedGivesOneTranscriptWithSeveralWebhooks(t *testing.T) {
	transcript := func(seed uint64) map[string][]string {
		r, names := newRig(t, sender.Config{Seed: seed}), map[string]string{}
		for i := range 4 {
			id, _ := r.hook("500", "204", "500", "500", "204")
			names[id] = fmt.Sprint(i)
		}
		r.send(4, sender.Injections{sender.Duplicate: 0.5, sender.Reorder: 0.5, sender.Stale: 0.5, sender.LostAnswer: 0.5})
		lines := map[string][]string{}
		for _, a := range r.attempts() {
			name := names[a.WebhookID]
			lines[name] = append(lines[name], fmt.Sprintln(a.ElapsedS, a.Sequence, a.Attempt, a.Injected, a.Outcome, a.WaitS))
		}
		return lines
	}
	first := transcript(42)
	for range 5 {
		equal(t, "transcript", transcript(42), first)
	}
	equal(t, "another seed gives the same", cmp.Equal(transcript(43), first), false)
	equal(t, "two webhooks get the same", cmp.Equal(first["0"], first["1"]), false)
}

func TestAReceiverMayCallTheEngineFromItsHandler(t *testing.T) {
	r := newRig(t, sender.Config{})
	r.add(serve(t, func(n int, _ http.ResponseWriter, _ *http.Request) {
		if n > 0 {
			return
		}
		_, published := r.Publish([]*sender.Event{event()}, nil)
		test := event()
		test.Test = true
		_, tested := r.Test(r.ctx, "wh", test)
		if err := errors.Join(published, tested, r.Rotate("wh", signature.Generate(), time.Hour), r.Pause("wh"), r.Resume("wh")); err != nil {
			t.Error(err)
		}
	}).URL, sender.Webhook{ID: "wh", NextSequence: 1})
	r.send(1, nil)
	equal(t, "story", r.story(), "test:right 1.1:succeeded 2.1:succeeded")
}

func TestAWebhookRemovedInMidAttemptLeavesNothingPending(t *testing.T) {
	r := newRig(t, sender.Config{})
	r.add(serve(t, func(int, http.ResponseWriter, *http.Request) { _ = r.Remove("wh") }).URL, sender.Webhook{ID: "wh"})
	r.send(3, nil)
	s := r.Summary()
	equal(t, "attempts, cancelled, pending", []int{s.Attempts, s.Cancelled, s.Pending}, []int{1, 3, 0})
	equal(t, "it is unknown", errors.Is(r.Resume("wh"), sender.ErrNoWebhook), true)
}

func TestAtTheRealPaceARetryGoesWhileAnotherWebhookHangs(t *testing.T) {
	r := newRig(t, sender.Config{Pace: sender.Real, Timeout: sender.None})
	hanging, _ := r.hook("hang")
	healthy, _ := r.hook("204")
	go func() { _ = r.Run(r.ctx) }()
	r.publish(1, nil, hanging)
	d := r.Prepare([]*sender.Event{event()}, nil, healthy)[0]
	d.Attempts, d.Due = 3, r.Now().Add(30*time.Millisecond)
	r.ok(r.Enqueue(d))
	await[*record.Attempt](r, 1)
	equal(t, "story", r.story(), "1.4:succeeded")
}

func TestAFailedSinkStopsTheRun(t *testing.T) {
	full, to := errors.New("the disk is full"), answering(t, "204")
	e := sender.New(t.Context(), sender.Config{Sink: func(r record.Record) error {
		if r.Kind() == "attempt" {
			return full
		}
		return nil
	}})
	defer e.Close()
	target, _ := wire.ParseTarget(to.URL)
	_, added := e.AddWebhook(sender.Webhook{Target: target, Secret: signature.Generate()})
	_, published := e.Publish([]*sender.Event{event(), event()}, nil)
	equal(t, "before", errors.Join(added, published), nil)
	equal(t, "the sink's error is returned", errors.Is(e.Drain(t.Context()), full), true)
	equal(t, "requests", len(to.arrivals()), 1)
}

func TestABacklogIsDrawnOnlyAsTheQueueDrains(t *testing.T) {
	r := newRig(t, sender.Config{})
	id, _ := r.hook("204", "410")
	drawn := 0
	r.ok(r.Stream(id, sender.Backlog{Len: 1_000_000, At: func(int) *sender.Event { drawn++; return event() }}))
	r.ok(r.Drain(r.ctx))
	s := r.Summary()
	equal(t, "succeeded, cancelled, pending", []int{s.Succeeded, s.Cancelled, s.Pending}, []int{1, 999_999, 0})
	equal(t, "few were made", drawn < 100, true)
}
