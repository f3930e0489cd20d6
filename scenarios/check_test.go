package scenarios

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode"

	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/signature"
)

func (r *rig) withStatus(status string) []string {
	var ids []string
	for _, id := range ProbeIDs() {
		if result := r.results[id]; result != nil && result.Status == status {
			ids = append(ids, id)
		}
	}
	return ids
}

func TestEveryProbeIsListedAndExplained(t *testing.T) {
	files, _ := fs.Glob(builtin, "builtin/probes/*/*.yaml")
	probes, err := Library{}.Probes()
	if err != nil || len(files) != len(probes) {
		t.Fatalf("%d files, %d probes, %v", len(files), len(probes), err)
	}
	for _, sc := range probes {
		explained := sc.advice.fix != "" || slices.ContainsFunc(sc.steps, func(s *step) bool { return s.advice.fix != "" })
		if sc.Name == "" || sc.Rule == "" || sc.Cost == "" || !explained {
			t.Errorf("%s lacks a name, a rule, a cost or a fix", sc.ID)
		}
	}
}

func TestOrdinaryProbesAreCompactASCII(t *testing.T) {
	r := newRig(t)
	r.check()
	for _, a := range r.attempts {
		odd := strings.ContainsFunc(a.Request.Body, func(c rune) bool { return c > unicode.MaxASCII }) || strings.Contains(a.Request.Body, `\u`)
		if odd && !strings.HasPrefix(a.Scenario, "body/") {
			t.Errorf("%s sent %s", a.Scenario, a.Request.Body)
		}
	}
	if failed := r.withStatus(record.Fail); len(failed) > 0 || len(r.attempts) < 60 {
		t.Errorf("%d requests; failed: %v", len(r.attempts), failed)
	}
}

func TestAHangOnEverythingCostsOneRequest(t *testing.T) {
	r := newRig(t, "hang")
	r.config.Timeout = 50 * time.Millisecond
	r.check()
	if len(r.attempts) != 1 || r.results[Control].Status != record.Fail || r.summary.Results.Skip != len(ProbeIDs())-1 {
		t.Errorf("%d requests, %+v", len(r.attempts), r.summary.Results)
	}
}

func askingForTime(when func(n int32) bool, seconds string) func(http.ResponseWriter, *http.Request, http.Handler) {
	var n atomic.Int32
	return func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if !when(n.Add(1)) {
			next.ServeHTTP(w, req)
			return
		}
		w.Header().Set("Retry-After", seconds)
		w.WriteHeader(http.StatusTooManyRequests)
	}
}

func TestRetryAfterIsNoAnswer(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.front = askingForTime(func(n int32) bool { return n%2 == 1 }, "0")
	r.check(Control, "duplicate/concurrent", "signature/wrong-secret")
	if r.summary.Verdict != record.VerdictPassed || r.summary.Verifies != "either" {
		t.Errorf("waited out: %+v", r.summary)
	}
	r.front = askingForTime(func(n int32) bool { return n == 2 }, "3600")
	r.check(Control, "signature/wrong-secret")
	if r.results["signature/wrong-secret"].Status != record.Unverified || r.summary.Verdict != record.VerdictPartly {
		t.Errorf("too long: %+v", r.summary)
	}
	r.front = askingForTime(func(int32) bool { return true }, "3600")
	if r.check(); r.summary.Verdict != record.VerdictUnverified || r.summary.Results.Pass > 0 {
		t.Errorf("always: %+v", r.summary)
	}
}

func TestAFlakyControlIsNotTakenForASigningMistake(t *testing.T) {
	r := newRig(t)
	var n atomic.Int32
	r.front = func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if n.Add(1) == 1 {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(w, req)
	}
	if r.check(); !strings.Contains(r.results[Control].Cause, "accepted a later one") {
		t.Errorf("%+v", r.results[Control])
	}
}

func TestWithoutExecADeadReceiverSkipsTheRest(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var dead atomic.Bool
	r.front = func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		body, _ := io.ReadAll(req.Body)
		if dead.Load() || bytes.Contains(body, []byte("card.pinned")) {
			dead.Store(true)
			panic(http.ErrAbortHandler)
		}
		req.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, req)
	}
	r.check()
	if failed := r.withStatus(record.Fail); !slices.Equal(failed, []string{"body/unknown-type"}) || r.results["timestamp/stale"].Status != record.Skip {
		t.Errorf("failed: %v; %+v", failed, r.results["timestamp/stale"])
	}
}

func TestKnownFailures(t *testing.T) {
	r := newRig(t, "accept-future")
	future, _ := r.Probe("timestamp/future")
	stale, _ := r.Probe("timestamp/stale")
	r.Known, r.Strict = map[*Scenario]bool{future: true, stale: true}, true
	if err := r.play((*Runner).Check, stale, future); err != nil || r.results[future.ID].Status != record.Warn || r.results[stale.ID].Status != record.Fail {
		t.Errorf("%v %+v %+v", err, r.results[future.ID], r.results[stale.ID])
	}
}

func TestASecretWithoutDashesIsNoted(t *testing.T) {
	r := newRig(t)
	r.Secret, _ = signature.Parse("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
	r.Process = r
	if r.check(Control); r.summary.Verdict != record.VerdictPassed || len(r.summary.Notes) != 1 || !strings.Contains(r.summary.Notes[0], "no - or _") {
		t.Errorf("%+v", r.summary)
	}
}

// refusing answers with the status that choose gives, unless that is zero.
func refusing(choose func(*http.Request) int) func(http.ResponseWriter, *http.Request, http.Handler) {
	var mu sync.Mutex
	return func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		mu.Lock()
		status := choose(req)
		mu.Unlock()
		if status == 0 {
			next.ServeHTTP(w, req)
			return
		}
		w.WriteHeader(status)
	}
}

func TestALimiterWithoutRetryAfterWarnsOnce(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		r, n := newRig(t, "accept-future"), 0
		r.front = refusing(func(*http.Request) int {
			if n++; n%15 >= 12 {
				return status
			}
			return 0
		})
		r.check()
		warned := slices.DeleteFunc(r.withStatus(record.Warn), func(id string) bool { return id == "timestamp/not-a-number" })
		if failed := r.withStatus(record.Fail); !slices.Equal(failed, []string{"timestamp/future"}) || len(warned) != 1 || !strings.Contains(r.results[warned[0]].Cause, "rate limiter") {
			t.Errorf("%d: failed %v, warned %v", status, failed, warned)
		}
	}
}

func TestALimiterThatStaysShutFailsNothing(t *testing.T) {
	t.Parallel()
	r, n := newRig(t), 0
	r.front = refusing(func(*http.Request) int {
		if n++; n > 1 {
			return http.StatusTooManyRequests
		}
		return 0
	})
	r.check(Control, "signature/wrong-secret", "timestamp/stale")
	if got := r.summary.Results; got != (record.Results{Pass: 1, Warn: 1, Skip: 1}) || r.summary.Verdict != record.VerdictPartly {
		t.Errorf("%+v", r.summary)
	}
}

func TestA429ForOneRequestIsNoLimiter(t *testing.T) {
	r := newRig(t)
	r.front = refusing(func(req *http.Request) int {
		if req.Header.Get("X-KB-Event") == "card.pinned" {
			return http.StatusTooManyRequests
		}
		return 0
	})
	if r.check("body/unknown-type"); r.results["body/unknown-type"].Status != record.Fail {
		t.Errorf("%+v", r.results["body/unknown-type"])
	}
}

func TestAReceiverThatWantsEverySequenceFailsOnlyTheGap(t *testing.T) {
	t.Parallel()
	r, last := newRig(t), 0
	var mu sync.Mutex
	r.front = func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		mu.Lock()
		defer mu.Unlock()
		sequence, _ := strconv.Atoi(req.Header.Get("X-KB-Sequence"))
		if last > 0 && sequence > last+1 {
			w.WriteHeader(http.StatusConflict)
			return
		}
		answer := httptest.NewRecorder()
		if next.ServeHTTP(answer, req); answer.Code < http.StatusMultipleChoices {
			last = max(last, sequence)
		}
		w.WriteHeader(answer.Code)
	}
	r.check()
	if failed := r.withStatus(record.Fail); !slices.Equal(failed, []string{"order/gap"}) || r.summary.Results.Warn > 0 ||
		r.results["signature/malformed"].Status != record.Pass || r.results["order/other-object"].Status != record.Skip {
		t.Errorf("failed: %v; %+v", failed, r.summary)
	}
}

func TestAForgeryThatWedgesTheReceiverFails(t *testing.T) {
	t.Parallel()
	r, wedged := newRig(t), false
	r.front = refusing(func(req *http.Request) int {
		if wedged = wedged || req.Header.Get(signature.StandardHeader) == "v1,"; wedged {
			return http.StatusInternalServerError
		}
		return 0
	})
	r.check()
	if failed := r.withStatus(record.Fail); !slices.Equal(failed, []string{"signature/malformed"}) || r.summary.Results.Warn > 0 {
		t.Errorf("failed: %v; %+v", failed, r.summary)
	}
}

func TestAHangOnForgeriesIsNotWaitedOutForEach(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.config.Timeout = time.Second
	r.front = func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		answer := httptest.NewRecorder()
		if next.ServeHTTP(answer, req); answer.Code >= http.StatusBadRequest {
			<-req.Context().Done()
		}
		w.WriteHeader(answer.Code)
	}
	r.check("signature/wrong-secret", "signature/missing", "timestamp/stale", "timestamp/drift")
	if got := r.summary.Results; got != (record.Results{Fail: 1, Skip: 2, Pass: 1}) {
		t.Errorf("%+v", got)
	}
}

func TestABlindStateIsWaitedForOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.State = func(context.Context) (string, error) { return "", nil }
	r.check("order/older-after-newer", "order/same-second")
	sent := slices.DeleteFunc(r.attempts, func(a *record.Attempt) bool { return a.Injected != controlName })
	// One sentinel, and one to see that the receiver lives.
	if r.summary.Results.Unverified != 2 || len(sent) != 2 {
		t.Errorf("%+v, with %d control events", r.summary.Results, len(sent))
	}
}

func TestACommandThatCannotRunIsReadOnce(t *testing.T) {
	r, reads := newRig(t), 0
	r.Handled = func(context.Context) (string, error) { reads++; return "", fmt.Errorf("%w: nope", ErrCannotRun) }
	if err := r.play((*Runner).Check); err == nil || reads != 1 {
		t.Errorf("%d readings, %v", reads, err)
	}
}
