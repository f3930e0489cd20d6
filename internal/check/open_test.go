package check

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// killable records its kills, as a real supervisor does.
type killable struct {
	subject.InProcess
	watch func(*record.Process)
}

func (k *killable) Watch(watch func(*record.Process)) { k.watch = watch }

func (k *killable) Stop(string, bool) bool {
	k.watch(&record.Process{Name: "receiver", Change: record.Killed})
	return true
}

// checkWithStrandedEvent keeps one event of crash/deploy from the receiver. If comesBack
// is set, it hands that over once the probe of the next stage has begun.
func checkWithStrandedEvent(t *testing.T, comesBack bool) *rig {
	r, requests := newRig(t), 0
	r.Subject.Processes = &killable{InProcess: func([]string) error { return nil }}
	var stranded *http.Request
	r.front = func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		body, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
		if requests++; requests == 20 {
			stranded = req.Clone(t.Context())
			return
		}
		if comesBack && stranded != nil && bytes.Contains(body, []byte("A title that goes on")) {
			next.ServeHTTP(httptest.NewRecorder(), stranded)
		}
		next.ServeHTTP(w, req)
	}
	r.check("crash/deploy", "body/long-values")
	return r
}

func TestTheNextStageGoesOnWhileAKillsEventIsAwaited(t *testing.T) {
	t.Parallel()
	if r := checkWithStrandedEvent(t, true); r.results["crash/deploy"].Status != record.Pass {
		t.Error(r)
	}
}

func TestAWaitThatWasLeftOpenStillEndsInAVerdict(t *testing.T) {
	t.Parallel()
	r := checkWithStrandedEvent(t, false)
	if got := outcomeOf(r.results["crash/deploy"]); got != "fail lost-in-crash" || r.results["body/long-values"].Status != record.Pass {
		t.Error(got, r)
	}
}

func outcomeOf(result *record.Result) string {
	words := result.Status
	for _, f := range result.Findings {
		words += " " + f.Problem
	}
	return words
}
