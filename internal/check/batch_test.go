package check

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// runMany runs like scenarios, and among them one that sends a duplicate.
func runMany(r *rig, count, duplicateAt int) {
	var all []*scenarios.Scenario
	for i := range count {
		source := "steps: [{ send: card.updated, as: e, expect: { handled: 1, state: e } }]"
		if i == duplicateAt {
			source = "steps: [{ send: card.updated, as: e }, { redeliver: e, expect: { handled: 1 } }]"
		}
		all = append(all, r.parse(source))
		all[i].ID = fmt.Sprint(i)
	}
	if err := r.tryRun(all...); err != nil || len(r.results) != count {
		r.tb.Fatal(err, len(r.results))
	}
}

func TestManyScenariosShareTheirReadingsAndKeepTheirVerdicts(t *testing.T) {
	t.Parallel()
	r := newRig(t, "no-dedupe")
	last, readings := "", 0
	r.Subject.State = subject.TextSource(func() string {
		if shown := r.receiver.State(); shown != last { // how often one wait polls depends on the machine
			last, readings = shown, readings+1
		}
		return last
	})
	runMany(r, 400, 390)
	if r.results["390"].Status != record.Fail || r.summary.Results.Pass != 399 || readings > 200 {
		t.Errorf("%+v after %d readings", r.summary.Results, readings)
	}
}

func TestAReceiverThatStopsInABatchFails(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var requests atomic.Int64
	r.front = func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if requests.Add(1) > 2*batchAfter+5 {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(w, req)
	}
	runMany(r, batchAfter+10, -1)
	if r.results["99"].Status != record.Pass || r.results["109"].Status != record.Fail {
		t.Errorf("%+v", r.summary.Results)
	}
}
