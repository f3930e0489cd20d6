package scenarios

import (
	"bytes"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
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
