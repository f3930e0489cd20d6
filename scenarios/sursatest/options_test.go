package sursatest_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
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
