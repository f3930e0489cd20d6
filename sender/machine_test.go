package sender

import (
	"flag"
	"math"
	"os"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// TestMain fixes the seed of the property tests; -rapid.seed chooses another.
func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// model follows one webhook by its records alone, and holds them to the rules.
type model struct {
	t        *rapid.T
	queue    []int64
	attempts map[int64]int
	state    string
	failures int
	due      float64
	counts   *record.Summary
	reorder  bool
	swapped  map[int64]bool
}

func (o *model) require(ok bool, rule string, r any) {
	if !ok {
		o.t.Fatalf("broken: %s, by %+v with the queue %v", rule, r, o.queue)
	}
}

func (o *model) attempt(a *record.Attempt) {
	at := slices.Index(o.queue, a.DeliveryID)
	if at == 1 && o.reorder && !o.swapped[o.queue[0]] && o.attempts[o.queue[0]] == 0 {
		o.swapped[o.queue[0]], o.queue[0], o.queue[1], at = true, o.queue[1], o.queue[0], 0
	}
	o.require(at == 0, "deliveries go in order", a)
	o.require(o.state == record.Active, "only an active webhook sends", a)
	o.require(o.failures < 10, "ten failures pause", a)
	o.require(a.ElapsedS >= o.due-0.002, "no attempt comes early", a)
	o.attempts[a.DeliveryID]++
	o.require(a.Attempt == o.attempts[a.DeliveryID] && a.Attempt <= 9, "attempts count from one to nine", a)
	o.failures, o.due = o.failures+1, 0
	want := record.Retry
	switch {
	case a.Status/100 == 2:
		want, o.failures, o.queue = record.Succeeded, 0, o.queue[1:]
		o.counts.Succeeded++
	case a.Status == 410:
		want = record.Disabled
	case a.Attempt == 9:
		want, o.queue = record.Exhausted, o.queue[1:]
		o.counts.Exhausted++
	default:
		nominal, asked := []float64{60, 300, 1800, 7200, 18000, 36000, 86400, 86400}[a.Attempt-1], 0.0
		if a.Status == 429 || a.Status == 503 {
			asked, _ = strconv.ParseFloat(a.Response.Headers.Get("Retry-After"), 64)
			asked = math.Min(asked, 86400)
		}
		o.require(a.WaitS >= max(0.8*nominal, asked) && a.WaitS <= max(1.2*nominal, asked), "a wait is within bounds", a)
		o.due = a.ElapsedS + a.WaitS
	}
	o.require(a.Outcome == want && a.Failures == o.failures, "the answer decides the outcome", a)
}

func (o *model) see(r record.Record) {
	switch r := r.(type) {
	case *record.Attempt:
		o.attempt(r)
	case *record.Delivery:
		if r.State == record.Pending {
			o.queue = append(o.queue, r.DeliveryID)
			return
		}
		at := slices.Index(o.queue, r.DeliveryID)
		o.require(at >= 0 && o.state == record.Disabled, "only a 410 cancels, and once", r)
		o.queue = slices.Delete(o.queue, at, at+1)
		o.counts.Cancelled++
	case *record.Webhook:
		o.require(r.Reason != record.ReasonFailures || o.failures == 10, "only ten failures pause", r)
		if o.state = r.State; r.Reason == record.ReasonResumed {
			o.failures, o.due = 0, 0
		}
	}
}

// world is a machine with two webhooks, and a model of each.
type world struct {
	machine
	hooks    []*hook
	models   map[string]*model
	modelled record.Summary
	made     []Delivery
	wall     time.Time
}

func newWorld(t *rapid.T, reorder bool) *world {
	w := &world{models: map[string]*model{}, wall: time.Unix(1_800_000_000, 0)}
	w.machine = machine{seed: rapid.Uint64().Draw(t, "seed"), maxAttempts: MaxAttempts, realWait: defaultRealWait, emit: func(r record.Record) {
		switch r := r.(type) {
		case *record.Attempt:
			w.models[r.WebhookID].see(r)
		case *record.Delivery:
			w.models[r.WebhookID].see(r)
		case *record.Webhook:
			w.models[r.WebhookID].see(r)
		}
	}}
	for _, id := range []string{"a", "b"} {
		w.hooks = append(w.hooks, &hook{Webhook: Webhook{ID: id, Name: id, State: record.Active, NextSequence: 1}})
		w.models[id] = &model{t: t, state: record.Active, attempts: map[int64]int{}, swapped: map[int64]bool{}, counts: &w.modelled, reorder: reorder}
	}
	return w
}

func (w *world) add(h *hook, d *Delivery) {
	w.made = append(w.made, d.clone())
	w.enqueue(h, d)
}

// step does one job, moving the clock if none is due, and reports whether there was any.
func (w *world) step(answer Answer) bool {
	for _, h := range w.hooks {
		switch j, ok := w.next(h, w.wall); {
		case !ok:
			continue
		case !j.until.IsZero():
			w.wall = j.until
		case j.answer != nil:
			w.finish(h, j, &record.Attempt{WebhookID: h.ID, DeliveryID: j.delivery.ID, Attempt: j.delivery.Attempts + 1, ElapsedS: w.now.Seconds(), Error: j.answer.Error}, w.wall)
		case j.injection == "":
			w.finish(h, j, &record.Attempt{WebhookID: h.ID, DeliveryID: j.delivery.ID, Attempt: j.delivery.Attempts + 1, ElapsedS: w.now.Seconds(), Status: answer.Status, Response: answer.wire().Response}, w.wall)
		}
		return true
	}
	next, ok := w.nextDeadline()
	if ok {
		w.now = next.at
	}
	return ok
}

func TestPropertyOrderHoldsNoEventIsLostAndWaitsAreInBounds(t *testing.T) {
	answers := rapid.Custom(func(t *rapid.T) Answer {
		return Answer{
			rapid.SampledFrom([]int{500, 500, 503, 429, 204, 200, 302, 400, 410}).Draw(t, "status"),
			rapid.SampledFrom([]time.Duration{0, time.Second, time.Minute, time.Hour, 30 * time.Hour}).Draw(t, "Retry-After"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		inject := Injections{}
		for _, name := range InjectionNames() {
			inject[name] = rapid.SampledFrom([]float64{0, 0.5, 1}).Draw(t, name)
		}
		w := newWorld(t, inject[Reorder] > 0)
		on := func(f func(*rapid.T, *hook)) func(*rapid.T) {
			return func(t *rapid.T) { f(t, w.hooks[rapid.IntRange(0, 1).Draw(t, "webhook")]) }
		}
		t.Repeat(map[string]func(*rapid.T){
			"publish": on(func(t *rapid.T, h *hook) {
				for range rapid.IntRange(1, 4).Draw(t, "events") {
					w.add(h, w.prepare(h, &Event{ID: "e" + strconv.Itoa(len(w.made))}, inject))
				}
			}),
			"redeliver": on(func(t *rapid.T, h *hook) {
				if len(w.made) > 0 {
					w.add(h, w.redeliver(h, w.made[rapid.IntRange(0, len(w.made)-1).Draw(t, "delivery")]))
				}
			}),
			"answer": func(t *rapid.T) {
				answer := answers.Draw(t, "answer")
				for range rapid.SampledFrom([]int{1, 3, 40}).Draw(t, "steps") {
					w.step(answer)
				}
			},
			"pause": on(func(_ *rapid.T, h *hook) {
				if h.State == record.Active {
					w.setState(h, record.Paused, record.ReasonByHand)
				}
			}),
			"resume": on(func(_ *rapid.T, h *hook) { w.resume(h) }),
			"outage": on(func(t *rapid.T, h *hook) {
				h.downUntil = w.now.Add(rapid.SampledFrom([]time.Duration{time.Minute, 4 * simtime.Day}).Draw(t, "length"))
			}),
		})
		for _, h := range w.hooks {
			h.downUntil = 0
			w.resume(h)
		}
		for steps := 0; w.step(Answer{Status: 204}); steps++ {
			if steps > 20*len(w.made) {
				t.Fatal("the machine does not come to rest")
			}
		}
		got, want := w.counts, w.modelled
		if want.Attempts = got.Attempts; !reflect.DeepEqual(got, want) || got.Succeeded+got.Exhausted+got.Cancelled != len(w.made) {
			t.Fatalf("of %d deliveries the machine counts %+v, and its records show %+v", len(w.made), got, want)
		}
	})
}

func TestS4ADeliverySpendsNinetySecondsOnRealWaitsAtMost(t *testing.T) {
	var p patience
	var got []time.Duration
	for _, asked := range []time.Duration{61, 60, 20, 20, 1} {
		got = append(got, p.grant(asked*time.Second, defaultRealWait)/time.Second)
	}
	if want := []time.Duration{0, 60, 20, 10, 0}; !slices.Equal(got, want) {
		t.Errorf("granted %d s, want %d s", got, want)
	}
}

func TestAShareOfDeliveriesGetsAnInjection(t *testing.T) {
	counts := map[string]int{}
	for position := range int64(10_000) {
		for _, name := range (Injections{Duplicate: 0.25, Stale: 1, Forged: 0}).draw(1, "/1", position) {
			counts[name]++
		}
	}
	if n := counts[Duplicate]; n < 2350 || n > 2650 || counts[Stale] != 10_000 || len(counts) != 2 {
		t.Errorf("of 10000 deliveries: %v", counts)
	}
}
