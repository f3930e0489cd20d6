package check

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// breakdowns are the ways in which a receiver stops serving for good.
var breakdowns = []struct {
	name   string
	answer func(http.ResponseWriter)
}{
	{"dies", func(http.ResponseWriter) { panic(http.ErrAbortHandler) }},
	{"wedges", func(w http.ResponseWriter) { w.WriteHeader(http.StatusInternalServerError) }},
	{"throttles", func(w http.ResponseWriter) { w.WriteHeader(http.StatusTooManyRequests) }},
	{"asks for hours", func(w http.ResponseWriter) {
		w.Header().Set("Retry-After", "60000")
		w.WriteHeader(http.StatusServiceUnavailable)
	}},
	{"bans", func(w http.ResponseWriter) { w.WriteHeader(http.StatusForbidden) }},
}

func TestAReceiverThatBreaksDownAtAnyRequestNeverPasses(t *testing.T) {
	t.Parallel()
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		breakdown, at := breakdowns[seed%5], 1+random.Int32N(330)
		restartable, observed := random.IntN(2) == 0, random.IntN(2) == 0
		t.Run(fmt.Sprintf("seed %d %s at %d", seed, breakdown.name, at), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.Settle = 150 * time.Millisecond
			var requests atomic.Int32
			var brokeDown atomic.Bool
			r.front = func(w http.ResponseWriter, req *http.Request, next http.Handler) {
				if requests.Add(1) < at {
					next.ServeHTTP(w, req)
					return
				}
				brokeDown.Store(true)
				breakdown.answer(w)
			}
			if restartable {
				r.Subject.Processes = subject.InProcess(func([]string) error { requests.Store(0); return nil })
			}
			if !observed {
				r.Subject.Handled, r.Subject.State = nil, nil
			}
			var collector report.Collector
			r.sink = collector.Add
			_ = collector.Add(&record.Run{Command: "check"})
			r.check()
			_ = collector.Add(&r.summary)

			green := r.summary.Verdict == record.VerdictPassed || r.summary.Verdict == record.VerdictPartly
			if green == brokeDown.Load() || len(r.results) != len(scenarios.ProbeIDs()) {
				t.Errorf("broke down: %v; %d results; %s", brokeDown.Load(), len(r.results), r)
			}
			if failed := r.withStatus(record.Fail); len(failed) > 1 {
				t.Errorf("it is reported more than once: %s", r)
			}
			wholeReports(t, &collector)
		})
	}
}

func wholeReports(t *testing.T, collector *report.Collector) {
	var junit, page bytes.Buffer
	if err := errors.Join(collector.JUnit(&junit), collector.HTML(&page)); err != nil {
		t.Fatal(err)
	}
	if cases := strings.Count(junit.String(), "<testcase "); cases < len(scenarios.ProbeIDs()) || !strings.Contains(page.String(), "</html>") {
		t.Errorf("%d test cases, and a page of %d bytes", cases, page.Len())
	}
	for decoder := xml.NewDecoder(&junit); ; {
		if _, err := decoder.Token(); err != nil {
			if !errors.Is(err, io.EOF) {
				t.Error(err)
			}
			return
		}
	}
}
