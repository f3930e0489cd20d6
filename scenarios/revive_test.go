package scenarios

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

func TestARunWithoutExecGoesOnAfterADeath(t *testing.T) {
	r := newRig(t)
	r.front = func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }
	sc, err := r.Parse("a.yaml", []byte("steps: [{request: card.published, body: half, expect: {serving: true}}]"))
	if err == nil {
		err = r.play((*Runner).Run, sc, sc)
	}
	if err != nil || r.summary.Results.Fail != 2 {
		t.Errorf("%v %+v", err, r.summary)
	}
}

func TestACheckThatIsCutShortHasNotPassed(t *testing.T) {
	r := newRig(t)
	r.State = func(context.Context) (string, error) { return "", errors.New("locked") }
	probes, _ := r.Probes()
	if err := r.play((*Runner).Check, probes...); err == nil || r.summary.Results.Pass == 0 || r.summary.Verdict != record.VerdictUnverified {
		t.Errorf("%v %+v", err, r.summary)
	}
}
