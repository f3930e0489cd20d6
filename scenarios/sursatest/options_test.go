package sursatest_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/receiver"
	"github.com/sursa-sim/sursa-sim/scenarios/sursatest"
)

func TestOptionsShapeTheRequests(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "card.pinned.json"), []byte(`{"data":{"card":{}}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	firstWait := func(seed uint64) float64 {
		sender := sursatest.NewSender(t, http.NotFoundHandler(), sursatest.Secret(),
			sursatest.Path("/hooks"), sursatest.Thin(), sursatest.Fixtures(dir), sursatest.Seed(seed))
		sender.Send("card.pinned")
		a := sender.Attempts()[0]
		if !strings.HasSuffix(a.Request.URL, "/hooks") || strings.Contains(a.Request.Body, `"data"`) {
			t.Errorf("%+v", a.Request)
		}
		return a.WaitS
	}
	if first, again, other := firstWait(1), firstWait(1), firstWait(2); first != again || first == other {
		t.Errorf("the waits of seeds 1, 1 and 2: %v, %v, %v", first, again, other)
	}
}

// Without Control, this receiver would never show the control event.
func TestAHandlerOfSomeTypes(t *testing.T) {
	secret := sursatest.Secret()
	handler, err := receiver.New(receiver.Config{Secrets: []string{secret}, Variants: []string{"some-types"}})
	if err != nil {
		t.Fatal(err)
	}
	sursatest.Check(t, handler, secret, sursatest.Handled(handler.Handled), sursatest.Control("card.updated"), sursatest.Settle(30*time.Second))
}

func TestBreakAndMendTakeTheStoreAway(t *testing.T) {
	secret := sursatest.Secret()
	store, err := receiver.New(receiver.Config{Secrets: []string{secret}})
	if err != nil {
		t.Fatal(err)
	}
	var down atomic.Bool
	var refused atomic.Int32
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			refused.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		store.ServeHTTP(w, r)
	})
	sursatest.Check(t, handler, secret, sursatest.Handled(store.Handled), sursatest.Strict(),
		sursatest.Break(func() { down.Store(true) }), sursatest.Mend(func() { down.Store(false) }))
	if refused.Load() == 0 || down.Load() {
		t.Errorf("%d requests met the outage; still down: %v", refused.Load(), down.Load())
	}
}
