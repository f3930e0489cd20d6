package api

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/testserver"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
)

func TestEveryRouteNeedsItsKey(t *testing.T) {
	r := start(t, setup{})
	for _, route := range routes() {
		call := route.method + " " + regexp.MustCompile(`\{.*?\}`).ReplaceAllString(route.path, "1")
		for _, header := range []string{"", "Bearer", "Bearer wrong", "Bearer " + adminKey + "x", "Basic " + adminKey, adminKey} {
			if route.needs == anyone {
				r.do(200, call, "", "Authorization", header)
			} else {
				r.is(r.do(401, call, "", "Authorization", header).header.Get("WWW-Authenticate"), "Bearer")
			}
		}
		a := r.send(call, "", "Authorization", "bearer "+readKey)
		if a.status == 401 || (a.status == 403) != (route.needs == admin) {
			t.Errorf("%s with the read-only key: %d", call, a.status)
		}
	}
	r.do(401, "GET /nowhere", "", "Authorization", "")
	r.do(404, "GET /nowhere", "")
	r.is(r.do(405, "PUT /v1/webhooks", "").header.Get("Allow"), "GET, POST")
}

func TestAWebhookIsRegisteredReadChangedAndDeleted(t *testing.T) {
	r, first, second := start(t, setup{}), newInbox(t), newInbox(t)
	path, secret := r.register(first.URL+"/a", `,"description":"Синхронизация","events":["card.verified","question.*"]`)
	r.trigger(`{"events":["card.published","card.verified","question.unanswered"]}`)
	r.advance("0")
	got := first.take()
	r.is(each(got, "type"), "card.verified question.unanswered")
	r.is(got[0].signedBy(secret), true)

	changed := r.do(200, "PATCH "+path, `{"url":"`+second.URL+`/b","payload":"thin"}`)
	r.is(changed.body, r.get(path).body)
	r.is(changed.at("description")+changed.at("events"), "Синхронизация[card.verified question.*]")
	r.trigger(`{"type":"card.verified"}`)
	r.advance("0")
	thin := second.take()[0]
	r.is(thin.at("payload")+thin.at("data"), "thin<nil>")
	r.is(thin.signedBy(secret), true)

	r.do(204, "DELETE "+path, "")
	for _, call := range []string{"GET ", "DELETE ", "PATCH "} {
		r.do(404, call+path, "")
	}
	for _, action := range []string{"test", "resume", "rotate-secret", "revoke-previous-secret", "deliveries/1/redeliver"} {
		r.do(404, "POST "+path+"/"+action, "")
	}
	r.is(r.trigger(`{"type":"card.verified"}`).at("deliveries"), 0)
}

func TestListsContinueFromADeletedItem(t *testing.T) {
	r, in := start(t, setup{}), newInbox(t)
	var paths []string
	for i := range 5 {
		path, _ := r.register(in.URL, fmt.Sprintf(`,"description":"%d"`, i))
		paths = append(paths, path)
	}
	page := r.get("/v1/webhooks?limit=2")
	r.is(page.each("description"), "0 1")
	r.do(204, "DELETE "+paths[1], "")
	page = r.get("/v1/webhooks?limit=3&cursor=" + page.at("next_cursor"))
	r.is(page.each("description")+page.at("next_cursor"), "2 3 4<nil>")

	ids := strings.Fields(r.trigger(`{"type":"card.updated","count":3}`).each("id"))
	page = r.get(paths[0] + "/deliveries?limit=2")
	r.is(page.each("event_id"), ids[0]+" "+ids[1])
	r.is(r.get(paths[0]+"/deliveries?cursor="+page.at("next_cursor")).each("event_id"), ids[2])
	r.is(r.get(paths[0]+"/deliveries?event_id="+ids[1]).each("event_id"), ids[1])
}

func TestAnIdempotencyKeyGetsItsFirstAnswer(t *testing.T) {
	r, url := start(t, setup{}), newInbox(t).URL
	body := `{"url":"` + url + `","events":["card.*"]}`
	r.do(422, "POST /v1/webhooks", `{"url":"x"}`, "Idempotency-Key", "k") // a refusal does not use the key up
	answers := make([]answer, 8)
	var wg sync.WaitGroup
	for i := range answers {
		wg.Go(func() { answers[i] = r.send("POST /v1/webhooks", body, "Idempotency-Key", "k") })
	}
	wg.Wait()
	again := r.do(201, "POST /v1/webhooks", `{ "events": ["card.*"], "url": "`+url+`" }`, "Idempotency-Key", "k")
	r.is(again.header.Get("Idempotent-Replayed"), "true")
	for _, a := range answers {
		r.is(a.body, again.body)
	}
	r.is(r.do(409, "POST /v1/webhooks", `{"url":"`+url+`"}`, "Idempotency-Key", "k").at("error.code"), "idempotency_conflict")
	r.is(r.get("/v1/webhooks").at("data.#"), 1)

	rotate := "POST /v1/webhooks/" + again.at("id") + "/rotate-secret"
	r.do(409, rotate, "", "Idempotency-Key", "k")
	r.is(r.do(200, rotate, "", "Idempotency-Key", "r").at("secret"), r.do(200, rotate, "", "Idempotency-Key", "r").at("secret"))
	r.advance("30d")
	r.do(201, "POST /v1/webhooks", `{"url":"`+url+`"}`, "Idempotency-Key", "k")
}

func TestBadInputIsRefusedWithItsCauseAndChangesNothing(t *testing.T) {
	r, in := start(t, setup{}), newInbox(t)
	path, secret := r.register(in.URL, "")
	r.trigger(`{"type":"card.updated","id":"evt_taken"}`)
	r.advance("0")
	state := func() string {
		return r.get("/v1/webhooks").body + r.get("/v1/webhook-events").body + r.get(path+"/deliveries").body + r.get("/sim/clock").body
	}
	before, url := state(), `"url":"`+in.URL+`"`
	const create, events, feed = "POST /v1/webhooks", "POST /sim/events", "GET /v1/webhook-events?"
	for _, c := range []struct {
		status            int
		call, body, cause string
	}{
		{400, create, `{"url":`, "not JSON"},
		{400, create, `{} {}`, "not JSON"},
		{400, create, `[]`, "JSON object"},
		{400, create, `null`, "JSON object"},
		{400, create, "{\"description\":\"\xff\"}", "not UTF-8"},
		{400, create, strings.Repeat("[", 20_000), "depth"},
		{413, create, `{"description":"` + strings.Repeat("x", maxBody) + `"}`, "1 MiB"},
		{422, create, ``, "url is missing"},
		{422, create, `{"url":7}`, "url must be a string"},
		{422, create, `{"url":"localhost:3000"}`, "http://"},
		{422, create, `{"url":"http://"}`, "no host"},
		{422, create, `{"url":"http://u:p@localhost/"}`, "password"},
		{422, create, `{"url":"http://localhost/` + strings.Repeat("x", maxURL) + `"}`, "2048"},
		{422, create, `{` + url + `,"event":["card.updated"]}`, `did you mean "events"`},
		{422, create, `{` + url + `,"events":"card.updated"}`, "a list"},
		{422, create, `{` + url + `,"events":[]}`, "empty"},
		{422, create, `{` + url + `,"events":[null]}`, "not an event type"},
		{422, create, `{` + url + `,"events":["Card Updated"]}`, "not an event type"},
		{422, create, `{` + url + `,"events":[` + strings.Repeat(`"a.b",`, maxPatterns) + `"a.b"]}`, "100 types"},
		{422, create, `{` + url + `,"payload":"fat"}`, `"thin"`},
		{422, "PATCH " + path, `{"events":["a.b"],"description":"` + strings.Repeat("я", maxDescription+1) + `"}`, "1000"},
		{422, "PATCH " + path, `{"description":"new","url":"ftp://localhost"}`, "http://"},
		{422, "POST " + path + "/rotate-secret", `{"overlap_hours":169}`, "0 to 168"},
		{422, "POST " + path + "/rotate-secret", `{"overlap_hours":-1}`, "0 to 168"},
		{422, "POST " + path + "/rotate-secret", `{"overlap_hours":"24"}`, "a number"},
		{400, "POST " + path + "/rotate-secret?overlap_hours=0", ``, "query parameter"},
		{400, "POST " + path + "/resume", `{`, "not JSON"},
		{404, "POST " + path + "/deliveries/x/redeliver", ``, "no delivery"},
		{422, "GET " + path + "/deliveries?state=exausted", ``, `"exhausted"`},
		{422, feed + "limit=0", ``, "1 to 1000"},
		{422, feed + "limit=1001", ``, "1 to 1000"},
		{422, feed + "cursor=null", ``, "next_cursor"},
		{422, feed + "cursor=cur_zzz", ``, "another run"},
		{422, feed + "created_since=yesterday", ``, "a time"},
		{422, feed + "type=Card", ``, "not an event type"},
		{400, feed + "since=2026-10-20T00:00:00Z", ``, `"created_since"`},
		{400, feed + "type=%zz", ``, "query"},
		{422, events, `{}`, "no event"},
		{422, events, `{"type":"card.publishd"}`, `"card.published"`},
		{422, events, `{"type":"card.published","data":5}`, "an object"},
		{422, events, `{"type":7}`, `"type"`},
		{422, events, `{"type":"Not A Type","data":{}}`, "not an event type"},
		{422, events, `{"type":"card.updated","count":0}`, "1 or more"},
		{422, events, `{"type":"card.updated","count":1.5}`, "whole number"},
		{422, events, `{"events":["card.updated","card.archived"],"count":50001}`, "100000"},
		{422, events, `{"type":"card.updated","count":100000,"set":{"data.x":"` + strings.Repeat("x", 1<<19) + `"}}`, "256 MiB"},
		{422, events, `{"type":"card.updated","events":["card.updated"]}`, "either"},
		{422, events, `{"events":["card.updated",7]}`, "event 2"},
		{422, events, `{"events":[[{"type":"card.updated"},{"type":"card.updated"}]]}`, "one event"},
		{422, events, `{"type":"card.updated","set":{"orgid":1}}`, `"org_id"`},
		{422, events, `{"type":"card.updated","set":{"sequence":1}}`, "numbers its own"},
		{422, events, `{"type":"card.updated","set":["a=b"]}`, "an object"},
		{422, events, `{"type":"card.updated","inject":["dupe"]}`, "injection"},
		{422, events, `{"type":"card.updated","inject":["stale"],"feed_only":true}`, "nothing to inject"},
		{422, events, `{"type":"webhook.test","feed_only":true}`, "never goes into the feed"},
		{409, events, `{"events":["card.published",{"type":"card.updated","id":"evt_taken"}]}`, "evt_taken"},
		{409, events, `{"type":"card.updated","count":2,"set":{"id":"evt_twice"}}`, "evt_twice"},
		{422, "POST /sim/clock", ``, "advance is missing"},
		{422, "POST /sim/clock", `{"advance":25}`, "a duration"},
		{422, "POST /sim/clock", `{"advance":"-1h"}`, "negative"},
		{400, "POST /sim/reset", `x`, "not JSON"},
		{400, "GET /sim/stream", ``, "websocket"},
	} {
		if message := r.do(c.status, c.call, c.body).at("error.message"); !strings.Contains(message, c.cause) {
			t.Errorf("%s %.60s: %q does not name %q", c.call, c.body, message, c.cause)
		}
	}
	r.do(422, create, `{`+url+`}`, "Idempotency-Key", strings.Repeat("k", maxIdempotencyKey+1))
	r.is(state(), before)
	r.do(200, "POST "+path+"/test", "")
	r.is(in.take()[1].signedBy(secret), true)
}

func TestABodyMayBeSavedWithAByteOrderMark(t *testing.T) {
	r := start(t, setup{})
	utf16 := "\xff\xfe"
	for _, c := range []byte("{\"type\":\r\n\"card.updated\"}\r\n") {
		utf16 += string([]byte{c, 0})
	}
	r.is(r.trigger(utf16).each("type"), "card.updated")
	r.is(r.trigger("\ufeff"+`{"type":"card.updated"}`).each("type"), "card.updated")
}

func TestStrictURLRefusesWhatSursaWould(t *testing.T) {
	r := start(t, setup{Config: Config{StrictURL: true}})
	for _, url := range []string{"http://localhost/", "https://localhost/", "https://127.0.0.1/", "https://[::1]/"} {
		r.do(422, "POST /v1/webhooks", `{"url":"`+url+`"}`)
	}
	// No event happens here, so the name is never looked up.
	path, _ := r.register("https://hooks.example.com/sursa", "")
	r.do(422, "PATCH "+path, `{"url":"https://127.0.0.1/"}`)
}

func TestRetriesPauseResumeAndRedelivery(t *testing.T) {
	r, in := start(t, setup{}), newInbox(t)
	path, _ := r.register(in.URL, "")
	in.answers(500)
	ids := strings.Fields(r.trigger(`{"events":["card.published","card.updated","card.archived"]}`).each("id"))
	r.advance("0")
	head := r.get(path + "/deliveries")
	r.is(head.at("data.0.next_attempt_in_s"), head.at("data.0.attempts.0.wait_s"))
	r.is(head.at("data.0.attempts.0.response_body"), "the answer")

	r.is(r.advance("4d").at("pending"), 2)
	list, hook := r.get(path+"/deliveries"), r.get(path)
	r.is(list.each("state")+" "+list.each("attempts.#"), "exhausted pending pending 9 1 0")
	r.is(hook.at("state")+hook.at("failures")+hook.at("pending"), "paused102")
	r.is(strings.Contains(hook.at("notice"), "paused"), true)
	first := in.take()[0]

	in.answers(204)
	exhausted := r.get(path + "/deliveries?state=exhausted").each("id")
	again := r.do(202, "POST "+path+"/deliveries/"+exhausted+"/redeliver", "")
	r.is(again.at("redelivery_of"), exhausted)
	r.is(r.do(200, "POST "+path+"/resume", "").at("state"), "active")
	r.advance("0")
	got := in.take()
	r.is(each(got, "id"), ids[1]+" "+ids[2]+" "+ids[0])
	r.is(got[2].body+got[2].header.Get("X-KB-Delivery"), first.body+again.at("id"))
	r.is(r.get(path+"/deliveries/"+again.at("id")).at("attempts.0.status"), 204)
}

func TestGoneDisablesAndCancels(t *testing.T) {
	r, in := start(t, setup{}), newInbox(t)
	path, _ := r.register(in.URL, "")
	in.answers(410)
	r.trigger(`{"type":"card.updated","count":2}`)
	r.advance("0")
	list := r.get(path + "/deliveries")
	r.is(list.each("state")+r.get(path).at("state")+r.get(path).at("pending"), "cancelled cancelleddisabled0")
	r.do(409, "POST "+path+"/deliveries/"+list.at("data.0.id")+"/redeliver", "")
	r.is(r.trigger(`{"type":"card.updated"}`).at("deliveries"), 0)
	r.is(r.get("/v1/webhook-events").at("data.#"), 3)
}

func TestTheTestEventShowsTheAnswerAndCountsForNothing(t *testing.T) {
	r, in := start(t, setup{}), newInbox(t)
	path, _ := r.register(in.URL, `,"events":["card.verified"]`)
	in.answers(410)
	a := r.do(200, "POST "+path+"/test", "")
	r.is(a.at("status")+a.at("succeeded")+a.at("response_body"), "410falsethe answer")
	r.is(each(in.take(), "test"), "true")
	r.do(200, "PATCH "+path, `{"url":"http://`+testserver.Address(t)+`"}`)
	a = r.do(200, "POST "+path+"/test", "")
	r.is(a.at("status")+a.at("error"), "<nil>refused")
	r.is(r.get(path).at("state")+r.get(path).at("failures")+r.get(path+"/deliveries").each("id")+r.get("/v1/webhook-events").each("id"), "active0")
}

func TestRotationSignsWithBothUntilTheOverlapEnds(t *testing.T) {
	r, in := start(t, setup{}), newInbox(t)
	path, first := r.register(in.URL, "")
	signedBy := func(secrets ...string) {
		t.Helper()
		r.do(200, "POST "+path+"/test", "")
		r.is(in.take()[0].signedBy(secrets...), true)
	}
	rotate := func(body string) string { return r.do(200, "POST "+path+"/rotate-secret", body).at("secret") }
	second := rotate("")
	r.advance("23h")
	r.is(r.get(path).at("overlap_remaining_s"), 3600)
	signedBy(second, first)
	r.advance("1h")
	signedBy(second)
	third, fourth := rotate(`{"overlap_hours":168}`), rotate(`{"overlap_hours":0.5}`)
	signedBy(fourth, third)
	r.do(200, "POST "+path+"/revoke-previous-secret", "")
	signedBy(fourth)
	signedBy(rotate(`{"overlap_hours":0}`))
}

func TestAReceiverMayCallTheAPIFromItsHandler(t *testing.T) {
	for name, db := range map[string]string{"in memory": "", "stored": t.TempDir() + "/db"} {
		t.Run(name, func(t *testing.T) {
			r := start(t, setup{db: db})
			var path string
			var registered sync.WaitGroup
			registered.Add(1)
			receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
				registered.Wait()
				body, _ := io.ReadAll(req.Body)
				event := answer{body: string(body)}
				if event.at("type") != "card.published" {
					return
				}
				for _, a := range []answer{
					r.send("GET /v1/cards/"+event.at("object.id"), "", "Authorization", "Bearer "+readKey),
					r.send("GET /v1/webhook-events/"+event.at("id"), ""),
					r.send("GET "+path+"/deliveries", ""),
					r.send("POST "+path+"/test", ""),
					r.send("POST "+path+"/rotate-secret", ""),
					r.send("POST /sim/events", `{"type":"card.updated"}`),
				} {
					if a.status != http.StatusOK {
						http.Error(w, a.body, http.StatusInternalServerError)
					}
				}
			}))
			defer receiver.Close()
			path, _ = r.register(receiver.URL, `,"payload":"thin"`)
			registered.Done()
			r.trigger(`{"type":"card.published","count":2}`)
			r.advance("0")
			r.is(r.get(path+"/deliveries").each("attempts.0.status"), "200 200 200 200")
		})
	}
}

func TestOneWebhookThatHangsHoldsUpNoOther(t *testing.T) {
	r, release, arrived := start(t, setup{db: t.TempDir() + "/db"}), make(chan struct{}), make(chan struct{}, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/hang" {
			<-release
			return
		}
		arrived <- struct{}{}
	}))
	defer receiver.Close()
	defer close(release)
	hanging, _ := r.register(receiver.URL+"/hang", "")
	r.register(receiver.URL, "")
	r.trigger(`{"type":"card.updated","count":20}`)
	for range 20 {
		<-arrived
	}
	r.is(r.get(hanging).at("pending"), 20)
	r.do(204, "DELETE "+hanging, "")
}

func TestResetGoesBackToTheStart(t *testing.T) {
	in, secret := newInbox(t), signature.Generate()
	r := start(t, setup{Config: Config{Initial: &sender.Webhook{Target: must(wire.ParseTarget(in.URL)), Secret: secret}}})
	r.do(201, "POST /v1/webhooks", `{"url":"`+in.URL+`","events":["a.b"]}`, "Idempotency-Key", "k")
	card := r.trigger(`{"type":"card.updated","count":300}`).at("data.0.object.id")
	r.advance("0")
	last := in.take()[299]

	r.do(204, "POST /sim/reset", "")
	r.is(r.get("/v1/webhooks").at("data.#")+r.get("/v1/webhook-events").at("data.#"), "10")
	r.do(404, "GET /v1/cards/"+card, "")
	r.do(201, "POST /v1/webhooks", `{"url":"`+in.URL+`","events":["c.d"]}`, "Idempotency-Key", "k")
	r.trigger(`{"type":"card.updated"}`)
	r.advance("0")
	next := in.take()[0]
	r.is(next.signedBy(secret.Reveal()), true)
	r.is(next.at("sequence") > last.at("sequence"), true)
}
