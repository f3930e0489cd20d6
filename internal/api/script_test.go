package api

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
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

func TestAScriptFromSimIsRepeatedAndKeptAcrossARestart(t *testing.T) {
	s := setup{db: filepath.Join(t.TempDir(), "db")}
	r := start(t, s)
	r.is(r.do(200, "POST /sim/api", `{"answers":[503,"slow:1ms","429:1500ms"],"count":2}`).at("left"), 6)
	r.do(503, "GET /v1/webhooks", "")
	_ = r.stop()

	r = start(t, s)
	r.is(r.get("/sim/api").at("answers"), "[slow:1ms 429:1.5s 503]")
	r.register("http://127.0.0.1:1", "")
	r.is(r.do(429, "POST /v1/webhooks", `{"url":"http://127.0.0.1:1"}`).header.Get("Retry-After"), 2)
	r.do(503, "GET /v1/webhooks", "")
	r.is(r.get("/v1/webhooks").at("data.#"), 1)
	r.do(204, "POST /sim/reset", "")
	r.get("/v1/webhooks")
}

func TestABadScriptIsRefusedAndLeavesTheOldOne(t *testing.T) {
	r := start(t, setup{})
	r.do(200, "POST /sim/api", `{"answers":[500]}`)
	for _, body := range []string{
		``, `{"answers":500}`, `{"answers":[500,null]}`, `{"answers":[99]}`, `{"answers":["429:soon"]}`, `{"answers":["slow:"]}`,
		`{"answers":["slow:11m"]}`, `{"answers":[500],"count":0}`, `{"answers":[` + strings.Repeat("500,", maxAnswers) + `500]}`,
	} {
		r.do(422, "POST /sim/api", body)
	}
	r.is(r.get("/sim/api").at("answers"), "[500]")
}

func TestASlowCallHoldsUpNeitherOthersNorTheStop(t *testing.T) {
	r := start(t, setup{})
	r.do(200, "POST /sim/api", `{"answers":["slow:10m"]}`)
	answered := make(chan answer, 1)
	go func() { answered <- r.send("GET /v1/webhook-events", "") }()
	for r.get("/sim/api").at("left") != "0" {
		runtime.Gosched()
	}
	r.get("/v1/webhook-events")
	r.is(len(answered), 0)
	_ = r.stop()
	r.is((<-answered).status, 503)
}
