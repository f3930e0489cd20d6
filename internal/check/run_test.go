package check

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Each expectation must be able to fail, at its own line, as well as to pass.
func TestExpectations(t *testing.T) {
	const retried = "steps:\n- answers: [500, 429:2h]\n- send: card.published\n  as: old\n- send: card.updated\n  as: new\n- expect: {event: old, %s}"
	for _, c := range []struct{ right, wrong, actual string }{
		{"status: 2xx", "status: [200, 4xx]", "204"},
		{"statuses: [500, 4xx, 204]", "statuses: [500, 429]", "429 Too Many Requests, 204"},
		{"attempts: 3", "attempts: 2", "attempt 3"},
		{"waits: [1m, 2h..]", "waits: [1m, ..119m]", "2h"},
		{"waits: [48s..72s, 2h]", "waits: [1m]", "2h"},
		{"delivery: succeeded", "delivery: exhausted", "succeeded"},
		{"delivery: succeeded", "delivery: none", "succeeded"},
		{"webhook: active", "webhook: paused", "active"},
		{"signatures: 1", "signatures: 2", "1"},
		{"handled: 1", "handled: 0", "handled once"},
		{"handled: true", "handled: 2", "handled once"},
		{"state: new", "state: old", "shows new"},
	} {
		t.Run(c.wrong, func(t *testing.T) {
			t.Parallel()
			if got := newRig(t).run(fmt.Sprintf(retried, c.right)); got.Status != record.Pass {
				t.Errorf("%s: %+v", c.right, got)
			}
			got := newRig(t).run(fmt.Sprintf(retried, c.wrong))
			if got.Status != record.Fail || got.Findings[0].Line != 7 || !strings.Contains(got.Findings[0].Actual, c.actual) {
				t.Errorf("%s: %+v", c.wrong, got)
			}
		})
	}
}

func TestFlawsFailAScenario(t *testing.T) {
	for _, c := range []struct{ flaw, steps, status, cause string }{
		{"other-secret", "- send: card.published", record.Fail, "refused a correctly signed"},
		{"other-secret", "- {send: card.published, wait: false}", record.Fail, "refused a correctly signed"},
		{"other-secret", "- {send: card.published, expect: {latency: 5s}}", record.Fail, "refused a correctly signed"},
		{"no-timestamp-check", "- {send: card.published, inject: stale}", record.Fail, "10 minutes ago"},
		{"no-dedupe", "- {send: card.published, inject: duplicate, expect: {handled: 1}}", record.Fail, "handled an event again"},
		{"no-verification", "- {request: card.published, signature: forged}", record.Fail, "204"},
		{"store-before-verify", "- {request: card.published, body: changed}", record.Fail, "all the same"},
		{"refuse-with-500", "- {request: card.published, signature: forged}", record.Warn, "exception"},
		{"last-write-wins", "- {send: [card.published, card.updated], as: s, inject: reorder, expect: {state: s}}", record.Fail, "the state shows"},
		{"drop-events", "- {send: card.published, expect: {handled: 1}}", record.Fail, "never handles"},
		{"drop-events", "- {request: card.published, signature: forged, expect: {handled: 0}}", record.Unverified, "control event"},
		{"first-signature-only", "- rotate: true\n- send: card.published", record.Fail, "refused"},
	} {
		t.Run(c.flaw, func(t *testing.T) {
			t.Parallel()
			if got := newRig(t, c.flaw).run("steps:\n" + c.steps); got.Status != c.status || !strings.Contains(got.Cause, c.cause) {
				t.Errorf("%s: %+v", c.steps, got)
			}
			if got := newRig(t).run("steps:\n" + c.steps); got.Status != record.Pass {
				t.Errorf("without the flaw, %s: %+v", c.steps, got)
			}
		})
	}
}

func TestLatencyAndAdvise(t *testing.T) {
	r := newRig(t)
	r.front = func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		time.Sleep(20 * time.Millisecond)
		next.ServeHTTP(w, req)
	}
	for key, want := range map[string]string{"expect": record.Fail, "advise": record.Warn} {
		if got := r.run("steps: [{send: card.published, " + key + ": {latency: 5ms}}]"); got.Status != want {
			t.Errorf("%s: %+v", key, got)
		}
	}
	if r.Strict = true; r.run("steps: [{send: card.published, advise: {latency: 5ms}}]").Status != record.Fail {
		t.Error("a warning does not fail a strict run")
	}
}

func TestWhatCannotBeObservedIsUnverified(t *testing.T) {
	r := newRig(t)
	r.Subject.Handled, r.Subject.State = nil, nil
	got := r.run("steps:\n- {send: card.published, as: a, expect: {handled: 1, state: a}}\n- restart: true\n- reconcile: true")
	if want := []string{"--handled", "--state", "--exec", "--reconcile"}; got.Status != record.Unverified || !slices.Equal(got.Needs, want) {
		t.Errorf("%+v", got)
	}
	if r.summary.Verdict != record.VerdictUnverified {
		t.Errorf("verdict %q", r.summary.Verdict)
	}
}

func TestOnceIsLearntFromAControlEvent(t *testing.T) {
	for flaws, want := range map[string]string{"": record.Pass, "no-dedupe": record.Fail} {
		r := newRig(t, strings.Fields(flaws)...)
		r.Subject.Handled = subject.TextSource(func() string { h := r.receiver.Handled(); return h + strings.ToUpper(h) })
		if got := r.run("steps: [{send: card.published, inject: duplicate, expect: {handled: 1}}]"); got.Status != want {
			t.Errorf("%q: %+v", flaws, got)
		}
	}
}

// A source that shows only titles, escaped, with those of earlier runs still in it.
func TestStateByTitle(t *testing.T) {
	const steps = "steps:\n- {create: card.updated, as: old, set: {title: Возврат}}\n- {request: card.updated, as: new, set: {title: Возврат товара}}\n- {request: old, expect: {state: new}}"
	for keepsLast, want := range map[bool]string{false: record.Pass, true: record.Fail} {
		type card struct {
			Title    string
			Sequence int
		}
		r, cards := newRig(t), map[string]card{"earlier": {Title: "Возврат"}, "other": {Title: "Возврат товара"}}
		shown := make(chan string, 1)
		show := func() {
			var titles []string
			for _, c := range cards {
				titles = append(titles, strconv.QuoteToASCII(c.Title))
			}
			shown <- strings.Join(titles, ",")
		}
		show()
		r.Subject.State = subject.TextSource(func() string { s := <-shown; shown <- s; return s })
		r.front = func(_ http.ResponseWriter, req *http.Request, _ http.Handler) {
			var e struct {
				Sequence int
				Data     struct{ Card struct{ ID, Title string } }
			}
			_ = json.NewDecoder(req.Body).Decode(&e)
			<-shown
			if c := e.Data.Card; keepsLast || e.Sequence > cards[c.ID].Sequence {
				cards[c.ID] = card{c.Title, e.Sequence}
			}
			show()
		}
		if got := r.run(steps); got.Status != want {
			t.Errorf("keeps the last: %v: %+v", keepsLast, got)
		}
	}
}

func TestCreatedAtRisesAndIsNeverAhead(t *testing.T) {
	r := newRig(t)
	r.run("steps:\n" + strings.Repeat("- send: [card.published, card.updated]\n", 5))
	var last time.Time
	for _, a := range r.attempts {
		var e struct {
			CreatedAt time.Time `json:"created_at"`
		}
		if err := json.Unmarshal([]byte(a.Request.Body), &e); err != nil || !e.CreatedAt.After(last) || e.CreatedAt.After(time.Now()) {
			t.Fatalf("%v after %v (%v)", e.CreatedAt, last, err)
		}
		last = e.CreatedAt
	}
	if len(r.attempts) != 10 {
		t.Errorf("%d attempts", len(r.attempts))
	}
}

func BenchmarkRun(b *testing.B) {
	const step = "- send: card.updated\n  set: { data.card.title: A title }\n  expect: { status: 2xx, attempts: 1 }\n"
	for _, c := range []struct{ files, steps int }{{100, 3}, {1, 1000}, {1, 10_000}} {
		b.Run(fmt.Sprintf("%d files of %d steps", c.files, c.steps), func(b *testing.B) {
			r, source := newRig(b), []byte("steps:\n"+strings.Repeat(step, c.steps))
			for b.Loop() {
				all := make([]*scenarios.Scenario, c.files)
				for i := range all {
					all[i], _ = r.Parse("bench.yaml", source)
					all[i].ID = fmt.Sprint(i)
				}
				if err := r.tryRun(all...); err != nil || r.summary.Results.Pass != c.files {
					b.Fatal(err, r.summary.Results)
				}
			}
		})
	}
}

func TestAnUnreadableSourceIsAnError(t *testing.T) {
	r := newRig(t)
	r.Subject.Handled = failingSource(func() error { return errors.New("no table") })
	err := r.tryRun(r.parse("steps: [{request: card.published, signature: forged, expect: {handled: 0}}]"))
	if err == nil || !strings.Contains(err.Error(), "--handled: no table") {
		t.Errorf("got %v", err)
	}
}

func TestARunWithoutExecGoesOnAfterADeath(t *testing.T) {
	r := newRig(t)
	r.front = func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }
	const steps = "\nsteps: [{request: card.published, body: half, expect: {serving: true}}]"
	if err := r.tryRun(r.parse("id: a"+steps), r.parse("id: b"+steps)); err != nil || r.summary.Results.Fail != 2 {
		t.Errorf("%v %+v", err, r.summary)
	}
}

func TestANamedCardIsNeverOlderThanInTheRunBefore(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for range 2 {
		if got := r.run("steps: [{send: [card.published, card.updated], as: s, set: {object.id: c1}, expect: {state: s}}]"); got.Status != record.Pass {
			t.Errorf("%+v", got)
		}
	}
}

func TestWhatAScenarioBreaksIsMendedWhateverBecomesOfIt(t *testing.T) {
	r, broken := newRig(t), false
	hook := func(to bool) subject.Command {
		return func(context.Context) (*record.Process, error) {
			broken = to
			return &record.Process{Change: record.Finished}, nil
		}
	}
	r.Subject.Hooks = map[string]subject.Command{"break": hook(true), "mend": hook(false)}
	got := r.run("steps: [{hook: break}, {request: default, expect: {status: 5xx}}, {hook: mend}]")
	if got.Status != record.Fail || broken {
		t.Errorf("still broken: %v; %+v", broken, got)
	}
	err := r.tryRun(r.parse("steps: [{hook: break}, {request: default}, {hook: other}]"))
	if err == nil || !strings.Contains(err.Error(), "test.yaml:1: there is no hook") || broken {
		t.Errorf("still broken: %v; %v", broken, err)
	}
}

func TestAttemptsSpentOnAProxyAtTheStartAreNotHeldAgainstTheReceiver(t *testing.T) {
	for scenario, want := range map[string]string{
		"steps: [{send: default, expect: {attempts: 1, handled: 1}}]": record.Pass,
		"steps: [{send: default, expect: {attempts: 3}}]":             record.Pass,
		"steps: [{send: default, expect: {attempts: 2}}]":             record.Fail,
	} {
		r := newRig(t)
		r.Wait = time.Second
		var requests atomic.Int32
		r.front = func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			if requests.Add(1) <= 2 {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			next.ServeHTTP(w, req)
		}
		if got := r.run(scenario); got.Status != want {
			t.Errorf("%s: %+v", scenario, got)
		}
	}
}

// talker is a receiver whose output is kept by time.
type talker struct {
	subject.InProcess
	mu   sync.Mutex
	said map[time.Time]string
}

func (t *talker) say(line string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.said[time.Now()] = line + "\n"
}

func (t *talker) Output(from, to time.Time) (text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, at := range slices.SortedFunc(maps.Keys(t.said), time.Time.Compare) {
		if !at.Before(from) && (to.IsZero() || !at.After(to)) {
			text += t.said[at]
		}
	}
	return text
}

func TestAFindingQuotesTheHandlingOfItsOwnEvent(t *testing.T) {
	r, output := newRig(t), &talker{said: map[time.Time]string{}}
	output.InProcess = func([]string) error { output.say("started"); return nil }
	r.Subject.Processes = output
	r.front = func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if req.Header.Get("X-KB-Event") != "card.updated" {
			output.say("another job")
			next.ServeHTTP(w, req)
			return
		}
		output.say("cannot store " + req.Header.Get("X-KB-Event-Id"))
	}
	got := r.run("steps: [{restart: {secret: unset}}, {restart: true}, {request: default}, {request: card.updated, expect: {handled: 1}}]")
	if got.Status != record.Fail || !strings.HasPrefix(got.Output, "cannot store evt_") || strings.Contains(got.Output, "started") {
		t.Errorf("%+v", got)
	}
}
