package sursatest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/receiver"
	"github.com/sursa-sim/sursa-sim/scenarios/sursatest"
)

// newHandler stands for your own receiver.
func newHandler(secret string, flaws ...string) *receiver.Receiver {
	handler, err := receiver.New(receiver.Config{Secrets: []string{secret}, Flaws: flaws})
	if err != nil {
		panic(err)
	}
	return handler
}

func TestCheck(t *testing.T) {
	secret := sursatest.Secret()
	handler := newHandler(secret)
	sursatest.Check(t, handler, secret, sursatest.Handled(handler.Handled), sursatest.State(handler.State), sursatest.Strict())
}

func TestRun(t *testing.T) {
	secret := sursatest.Secret()
	handler := newHandler(secret)
	sursatest.Run(t, handler, secret, "../../examples/scenarios/four-day-outage.yaml", sursatest.Handled(handler.Handled))
}

func TestSender(t *testing.T) {
	secret := sursatest.Secret()
	handler, down := newHandler(secret), make(chan bool, 2)
	down <- true
	down <- true
	close(down)
	sender := sursatest.NewSender(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if <-down {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		handler.ServeHTTP(w, req)
	}), secret)
	attempts := func(want int) {
		t.Helper()
		if got := len(sender.Attempts()); got != want {
			t.Fatalf("%d attempts, want %d", got, want)
		}
	}

	id := sender.Send("card.published", "data.card.title=Returns")
	sender.Advance(47 * time.Second) // the first wait is 48 to 72 s
	attempts(1)
	sender.Advance(26 * time.Second)
	attempts(2)
	sender.Drain()
	sender.Redeliver(id)
	attempts(4)
	if last := sender.Attempts()[3]; !last.Accepted() || last.EventID != id {
		t.Fatalf("the redelivery: %+v", last)
	}

	sender.Rotate(sursatest.Secret(), 0) // which the handler does not hold
	sender.Send("card.updated")
	sender.Send("card.archived")
	if sender.Drain(); sender.State() != "paused" {
		t.Fatalf("the webhook is %s", sender.State())
	}
	sender.Rotate(secret, 0)
	sender.Resume()
	if all := sender.Attempts(); !all[len(all)-1].Accepted() {
		t.Fatal("the resume did not deliver")
	}
}

func ExampleNewRequest() {
	secret := sursatest.Secret()
	handler := newHandler(secret)
	for _, signedWith := range []string{secret, sursatest.Secret()} {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, sursatest.NewRequest(signedWith, "card.verified", "data.card.title=Returns", "org_id:=7"))
		fmt.Println(answer.Code)
	}
	// Output:
	// 204
	// 400
}
