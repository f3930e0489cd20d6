package api

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender"
)

func TestTheFeedHoldsEveryEventAsItWasDelivered(t *testing.T) {
	r, in := start(t, setup{}), newInbox(t)
	r.register(in.URL, `,"events":["card.verified"]`)
	const whole = `{"id":"evt_1","type":"card.verified","created_at":"2020-10-05T10:00:00Z","org_id":1,"api_version":"1.60.0",` +
		`"sequence":7,"object":{"type":"card","id":"c1"},"payload":"full","data":{"card":{"id":"c1","t":"<я>&\u0026","n":1.50}},"test":false}`
	r.trigger(whole)
	r.is(r.trigger(`{"events":["card.verified","question.unanswered"],"feed_only":true}`).at("deliveries"), 0)
	r.advance("0")
	delivered := in.take()
	r.is(len(delivered), 1)
	r.is(delivered[0].body, strings.Replace(whole, `"sequence":7`, `"sequence":`+delivered[0].header.Get("X-KB-Sequence"), 1))
	r.is(delivered[0].at("sequence") != "7", true)
	r.is(r.get("/v1/webhook-events/evt_1").body, strings.NewReplacer(`"sequence":7,`, "", `"payload":"full",`, "", `,"test":false`, "").Replace(whole)+"\n")

	for query, want := range map[string]string{
		"":                                   "card.verified card.verified question.unanswered",
		"type=card.*":                        "card.verified card.verified",
		"type=*.unanswered":                  "question.unanswered",
		"type=a.b,question.*&type=c.d":       "question.unanswered",
		"created_since=2020-10-05T10:00:00Z": "card.verified card.verified question.unanswered",
		"created_since=2020-10-05T13:00:01+03:00&type=card.*": "card.verified",
	} {
		r.is(query+r.get("/v1/webhook-events?"+query).each("type"), query+want)
	}
}

func TestPagesCoverTheFeedOnceAndKeepToTheirCap(t *testing.T) {
	r := start(t, setup{Config: Config{FeedPage: 200}})
	want := r.trigger(`{"type":"card.updated","count":400}`).each("id")
	first := r.get("/v1/webhook-events?limit=1000")
	second := r.get("/v1/webhook-events?limit=1000&cursor=" + first.at("next_cursor"))
	r.is(first.each("id")+" "+second.each("id"), want)
	r.is(second.at("next_cursor"), "<nil>")
}

func TestTheIndexFindsWhatAPlainScanFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	f, types := newFeed(), []string{"card.a", "card.b", "rare.a", "rare.b"}
	var all []*event
	for i := range int64(5 * blockSize) {
		name := types[random.IntN(2)]
		if random.IntN(700) == 0 {
			name = types[2+random.IntN(2)]
		}
		e := &event{Event: &sender.Event{Type: name, CreatedAt: time.Unix(i-random.Int64N(2000), 0)}, position: i + 1, arrived: simtime.Time(i)}
		f.add(e)
		all = append(all, e)
	}
	for round := range int64(300) {
		f.dropWhile(func(e *event) bool { return e.position < round*5 }, func(*event) {})
		f.shown = int64(len(all)) - random.Int64N(100)
		pattern := []string{"*", "rare.*", "rare.b", "*.a", "no.ne"}[random.IntN(5)]
		q, after, n := filter{[]string{pattern}, random.Int64N(7000) - 2000}, random.Int64N(5000), 1+random.IntN(1500)
		now := simtime.Time(retention) + simtime.Time(random.Int64N(3000))
		want := slices.DeleteFunc(slices.Clone(all), func(e *event) bool {
			return e.position < round*5 || e.position <= after || e.position > f.shown || expired(e.arrived, now) || !sender.Match(pattern, e.Type) || e.CreatedAt.Unix() < q.since
		})
		if got := f.find(q, after, n, now); !slices.Equal(got, want[:min(n, len(want))]) {
			t.Fatalf("round %d: %d events, want %d", round, len(got), min(n, len(want)))
		}
	}
}

func TestAStoryIsNotOlderThanWhatCameBeforeIt(t *testing.T) {
	r := start(t, setup{})
	since := r.trigger(`{"type":"card.published"}`).at("data.0.created_at")
	story := r.trigger(`{"events":["card.updated","card.verified","card.archived"]}`)
	r.is(r.get("/v1/webhook-events?created_since="+since).at("data.1.id"), story.at("data.0.id"))
}

func TestAnObjectIsItsLatestStateByCreationThenArrival(t *testing.T) {
	r := start(t, setup{})
	for _, e := range [][2]string{{"10:00:05", "first"}, {"10:00:05", "tie"}, {"10:00:01", "late"}} {
		r.trigger(`{"type":"card.updated","created_at":"2026-10-05T` + e[0] + `Z","set":{"object.id":"c/1","data.card.title":"` + e[1] + `"}}`)
	}
	card := r.get("/v1/cards/c%2F1")
	r.is(card.at("id")+card.at("title"), "c/1tie")
	question := r.trigger(`{"type":"question.unanswered"}`).at("data.0.object.id")
	r.is(r.get("/v1/questions/"+question).at("id"), question)
	r.do(404, "GET /v1/cards/"+question, "")
}

func TestInjectionsReachTheReceiverButNotTheDeliveryList(t *testing.T) {
	r, in := start(t, setup{}), newInbox(t)
	path, _ := r.register(in.URL, "")
	r.trigger(`{"events":["card.published","card.updated"],"inject":["duplicate","reorder"]}`)
	r.advance("0")
	r.is(each(in.take(), "type"), "card.updated card.updated card.published card.published")
	r.is(r.get(path+"/deliveries").each("attempts.#"), "1 1")
}

func TestThirtyDaysEndAllButWhatStillWaits(t *testing.T) {
	r, in := start(t, setup{}), newInbox(t)
	path, _ := r.register(in.URL, `,"events":["card.*"]`)
	in.answers(500)
	old := r.trigger(`{"events":["card.published","card.updated","question.unanswered"]}`)
	r.advance("29d23h59m")
	recent := r.trigger(`{"type":"question.unanswered"}`).each("id")
	r.is(r.get("/v1/webhook-events").at("data.#"), 4)
	r.advance("1m")
	r.is(r.get("/v1/webhook-events").each("id"), recent)
	r.do(404, "GET /v1/webhook-events/"+old.at("data.1.id"), "")
	r.do(404, "GET /v1/questions/"+old.at("data.2.object.id"), "")

	r.advance("10d")
	r.is(r.get(path+"/deliveries").each("state"), "pending")
	r.get("/v1/cards/" + old.at("data.1.object.id"))
	in.take()
	in.answers(204)
	r.do(200, "POST "+path+"/resume", "")
	r.advance("29d")
	r.is(each(in.take(), "id")+r.get(path+"/deliveries").each("state"), old.at("data.1.id")+"succeeded")
	r.advance("1d")
	r.is(r.get(path+"/deliveries").at("data.#"), 0)
	r.do(404, "GET /v1/cards/"+old.at("data.1.object.id"), "")
}

func heap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemoryIsGivenBackWhenTheFeedExpires(t *testing.T) {
	r, in := start(t, setup{}), newInbox(t)
	in.answers(410)
	r.register(in.URL, "")
	r.advance("0")
	before := heap()
	r.is(r.send("POST /sim/events", `{"type":"card.updated","count":20000}`).status, 200)
	r.advance("0")
	full := heap()
	r.advance("30d")
	if left := heap() - before; left > (full-before)/20 {
		t.Errorf("%d of %d bytes are still held", left, full-before)
	}
}

func TestTheClockRefusesToRunOut(t *testing.T) {
	r := start(t, setup{})
	for range 20 {
		r.advance("3650d")
	}
	r.is(r.do(422, "POST /sim/clock", `{"advance":"1s"}`).at("error.code"), "limit_exceeded")
}

func TestTheFeedsPageCanChangeWhileRunning(t *testing.T) {
	r := start(t, setup{Config: Config{FeedPage: 200}})
	r.trigger(`{"type":"card.updated","count":5}`)
	r.server.SetFeedPage(2)
	r.is(r.get("/v1/webhook-events").at("data.#"), 2)
}
