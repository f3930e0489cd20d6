package check

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// withBody gives choose each request's body, and passes the request on unless it returns a status.
func withBody(choose func(body string) int) func(http.ResponseWriter, *http.Request, http.Handler) {
	return refusing(func(req *http.Request) int {
		body, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
		return choose(string(body))
	})
}

func TestAnErrorIsBlamedOnAFieldOnlyIfItComesAgain(t *testing.T) {
	t.Parallel()
	const id = "body/optional-fields"
	for _, c := range []struct {
		name  string
		fails func(n int, body string) bool
		want  string
	}{
		{"once", func(n int, _ string) bool { return n == 12 }, ""},
		{"now and then", func(n int, _ string) bool { return n%17 == 0 }, "erratic"},
		{"always", func(_ int, body string) bool { return strings.Contains(body, `"status":"scheduled"`) }, "turned-away"},
	} {
		r, n := newRig(t), 0
		r.front = withBody(func(body string) int {
			if n++; c.fails(n, body) {
				return http.StatusInternalServerError
			}
			return 0
		})
		r.check(id)
		got := ""
		if findings := r.results[id].Findings; len(findings) > 0 {
			got = findings[0].Problem
		}
		if got != c.want {
			t.Errorf("%s: %s", c.name, r)
		}
	}
}

func TestEventsThatAreDroppedAtRandomAreCalledLost(t *testing.T) {
	t.Parallel()
	for _, only := range []string{"body/quotes", "order/race"} {
		for _, stateOnly := range []bool{false, only == "order/race"} {
			r, n := newRig(t), 0
			if stateOnly {
				r.Subject.Handled = nil
			}
			r.front = withBody(func(string) int {
				if n++; n > 5 && n%3 == 0 {
					return http.StatusNoContent
				}
				return 0
			})
			if r.check(only); r.results[only].Status != record.Fail || r.results[only].Findings[0].Problem != "lost-at-random" {
				t.Errorf("%s, with --state alone %v: %s", only, stateOnly, r)
			}
		}
	}
}

func TestAnEventThatIsAlwaysDroppedIsBlamedOnItsPayload(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.front = withBody(func(body string) int {
		if strings.Contains(body, "It's here") {
			return http.StatusNoContent
		}
		return 0
	})
	if r.check("body/quotes"); !strings.Contains(r.results["body/quotes"].Cause, "apostrophe") {
		t.Errorf("%s", r)
	}
}

func TestAFailureIsReportedBeforeItsStageEnds(t *testing.T) {
	t.Parallel()
	r, sentAfter := newRig(t, "no-verification"), 0
	r.sink = func(rec record.Record) error {
		if _, isAttempt := rec.(*record.Attempt); isAttempt && r.results["signature/wrong-secret"] != nil {
			sentAfter++
		}
		return nil
	}
	if r.check("signature/wrong-secret", "body/optional-fields"); sentAfter < 20 {
		t.Errorf("only %d requests came after the result", sentAfter)
	}
}

func TestAProbeIsTheSameTestThroughRun(t *testing.T) {
	t.Parallel()
	for flaw, id := range map[string]string{
		"no-dedupe": "duplicate/retry", "accept-future": "timestamp/future", "last-write-wins": "order/older-after-newer",
		"drop-non-ascii": "body/non-ascii", "refuse-with-500": "signature/missing", "": "duplicate/concurrent",
	} {
		source, err := scenarios.ProbeSource(id)
		if err != nil {
			t.Fatal(err)
		}
		r := newRig(t, strings.Fields(flaw)...)
		r.check(id)
		checked := r.results[id]
		ran := r.run(string(source))
		if ran.Status != checked.Status || ran.Cause != checked.Cause || len(ran.Findings) != len(checked.Findings) || (ran.Status == record.Pass) != (flaw == "") {
			t.Errorf("%s:\ncheck %+v\nrun %+v", id, checked, ran)
		}
	}
}
