package api

import (
	"fmt"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/sender"
)

func TestAScriptAnswersSursasCallsInTurn(t *testing.T) {
	calls := make(chan string, 20)
	onCall := func(method, path string, status int) { calls <- fmt.Sprint(method, " ", path, " ", status) }
	r := start(t, setup{Config: Config{OnCall: onCall}})
	r.server.Script([]sender.Answer{{Status: 500}, {Status: 200}, {Status: 429, RetryAfter: 2 * time.Second}, {Status: 404}})
	r.get("/sim/clock")
	r.is(r.do(500, "GET /v1/webhook-events?limit=1", "").at("error.code"), "server_error")
	r.get("/v1/webhooks")
	r.is(r.do(429, "GET /v1/cards/c1", "").header.Get("Retry-After"), 2)
	r.server.Script(nil)
	r.get("/v1/webhooks")
	for _, want := range []string{"GET /v1/webhook-events 500", "GET /v1/webhooks 200", "GET /v1/cards/c1 429", "GET /v1/webhooks 200"} {
		r.is(<-calls, want)
	}
	r.is(len(calls), 0)
}

func TestADeletedObjectIsGoneUntilANewerEvent(t *testing.T) {
	r := start(t, setup{})
	note := func(id string, second int64) {
		e := &sender.Event{ID: id, CreatedAt: time.Unix(second, 0), Data: `{"card":{"id":"c1"}}`}
		e.Object.Type, e.Object.ID = "card", "c1"
		r.server.AddObjects([]*sender.Event{e})
	}
	note("latest", 10)
	r.server.DeleteObject("card", "c1")
	note("latest", 10)
	note("older", 9)
	r.do(404, "GET /v1/cards/c1", "")
	note("newer", 10)
	r.get("/v1/cards/c1")
}

func TestTheFeedsPageCanChangeWhileRunning(t *testing.T) {
	r := start(t, setup{Config: Config{FeedPage: 200}})
	r.trigger(`{"type":"card.updated","count":5}`)
	r.server.SetFeedPage(2)
	r.is(r.get("/v1/webhook-events").at("data.#"), 2)
}
