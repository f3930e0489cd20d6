package check

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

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
	if len(r.attempts) != 1 || r.results[controlID].Status != record.Fail || r.summary.Results.Skip != len(scenarios.ProbeIDs())-1 {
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
	r.check(controlID, "duplicate/concurrent", "signature/wrong-secret")
	if r.summary.Verdict != record.VerdictPassed || r.summary.Verifies != "either" {
		t.Errorf("waited out: %+v", r.summary)
	}
	r.front = askingForTime(func(n int32) bool { return n == 2 }, "3600")
	r.check(controlID, "signature/wrong-secret")
	if r.results["signature/wrong-secret"].Status != record.Unverified || r.summary.Verdict != record.VerdictUnverified {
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
	if r.check(); !strings.Contains(r.results[controlID].Cause, "accepted a later one") {
		t.Errorf("%+v", r.results[controlID])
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

func TestASecretWithoutDashesNeedsAStartWithAnother(t *testing.T) {
	r := newRig(t)
	r.Secret, _ = signature.Parse("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
	if err := r.receiver.SetSecrets([]string{r.Secret.Reveal()}); err != nil {
		t.Fatal(err)
	}
	if r.check(controlID, "secret/base64url"); r.summary.Verdict != record.VerdictPartly || !slices.Equal(r.summary.Needs, []string{"--exec"}) {
		t.Errorf("%+v", r.summary)
	}
	r.Subject.Processes = subject.InProcess(r.receiver.SetSecrets)
	if r.check(controlID, "secret/base64url"); r.summary.Verdict != record.VerdictPassed {
		t.Errorf("%s", r)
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
		r.Settle = 3 * time.Second // the limiter opens after three requests, however long those take
		r.front = refusing(func(*http.Request) int {
			if n++; n%150 >= 147 {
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
	r.check(controlID, "signature/wrong-secret", "timestamp/stale")
	if got := r.summary.Results; got.Fail > 0 || got.Unverified != 1 || r.summary.Verdict != record.VerdictUnverified {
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

func TestEveryProbeIsExplainedAndPlaced(t *testing.T) {
	probes, err := scenarios.Library{}.Probes()
	if err != nil {
		t.Fatal(err)
	}
	ids, places := scenarios.ProbeIDs(), map[[2]int]bool{}
	for i, sc := range probes {
		explained := sc.Fix != "" || slices.ContainsFunc(sc.Steps, func(s *scenarios.Step) bool { return s.Fix != "" })
		place := [2]int{sc.Stage, sc.Order}
		if sc.Name == "" || sc.Rule == "" || sc.Cost == "" || !explained || places[place] || sc.Control != (i == 0) {
			t.Errorf("%s lacks a name, a rule, a cost, a fix or a place of its own", sc.ID)
		}
		places[place] = true
		for _, id := range slices.Concat(sc.Follows, sc.Requires) {
			if !slices.Contains(ids, id) || slices.Contains(sc.Requires, id) && slices.Index(ids, id) > i {
				t.Errorf("%s names %s, which is no probe or comes too late", sc.ID, id)
			}
		}
	}
}

func TestABlindStateLeavesNoVerdict(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Subject.State = subject.TextSource(func() string { return "" })
	r.check("order/older-after-newer", "order/same-second")
	if r.summary.Results.Unverified != 2 || r.summary.Verdict != record.VerdictUnverified {
		t.Errorf("%+v", r.summary)
	}
}

func TestASourceThatCannotBeMendedIsReadOnce(t *testing.T) {
	r, reads := newRig(t), 0
	r.Subject.Handled = failingSource(func() error { reads++; return fmt.Errorf("%w: nope", subject.ErrHopeless) })
	if err := r.tryCheck(); err == nil || reads != 1 {
		t.Errorf("%d readings, %v", reads, err)
	}
}

func TestACheckThatIsCutShortHasNotPassed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Subject.State = failingSource(func() error { return errors.New("locked") })
	if err := r.tryCheck(); err == nil || r.summary.Results.Pass == 0 || r.summary.Verdict != record.VerdictUnverified {
		t.Errorf("%v %+v", err, r.summary)
	}
}

func TestAProxyIsWaitedOutWhileTheReceiverStarts(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusBadGateway, http.StatusServiceUnavailable} {
		r, n := newRig(t), 0
		r.Wait = time.Minute
		r.front = refusing(func(*http.Request) int {
			if n++; n < 5 {
				return status
			}
			return 0
		})
		if r.check(controlID, "delivery/endurance"); r.summary.Results != (record.Results{Pass: 2}) {
			t.Errorf("%d: %s", status, r)
		}
	}
}

// The sources show titles alone, as those of a receiver that records no ids do.
func TestMarksAreEnough(t *testing.T) {
	t.Parallel()
	titles := regexp.MustCompile(`mk[0-9a-f]{12}`)
	for flaws, want := range map[string][]string{"": nil, "dedupe-by-delivery": {"duplicate/redelivery"}} {
		r := newRig(t, strings.Fields(flaws)...)
		var marks sync.Map
		r.front = func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			body, _ := io.ReadAll(req.Body)
			marks.Store(req.Header.Get("X-KB-Event-Id"), strings.ToUpper(string(titles.Find(body))))
			req.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, req)
		}
		byMark := func(read func() string) subject.Source {
			return subject.TextSource(func() string {
				return regexp.MustCompile(`evt_\w+`).ReplaceAllStringFunc(read(), func(id string) string {
					mark, _ := marks.Load(id)
					return fmt.Sprint(mark)
				})
			})
		}
		r.Subject.Handled, r.Subject.State = byMark(r.receiver.Handled), byMark(r.receiver.State)
		r.Settle = 5 * time.Second
		r.check()
		if !slices.Equal(r.withStatus(record.Fail), want) && len(want)+r.summary.Results.Fail > 0 || r.summary.Results.Warn > 0 || r.summary.Verdict == record.VerdictUnverified {
			t.Errorf("%q: %s", flaws, r)
		}
	}
}
