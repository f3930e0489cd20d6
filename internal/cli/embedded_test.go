package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/testserver"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
)

func TestTheEmbeddedAPIShowsWhatIsDoneStraightOnTheEngine(t *testing.T) {
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	embedded, err := new(app).listenAPI("", "", fixtures.Builtin())
	ok(err)
	defer embedded.Close()
	engine := sender.New(t.Context(), sender.Config{Sink: embedded.Record})
	defer engine.Close()
	embedded.serve(engine)
	call := func(method, path, want string, times int) {
		t.Helper()
		req, err := http.NewRequest(method, embedded.URL+path, nil)
		ok(err)
		req.Header.Set("Authorization", "Bearer "+embedded.Key)
		resp, err := testserver.Client.Do(req)
		ok(err)
		defer resp.Body.Close()
		if body, _ := io.ReadAll(resp.Body); strings.Count(string(body), want) != times {
			t.Fatalf("%s: want %s %d times in %.300s", path, want, times, body)
		}
	}
	bodies := make(chan string, 2)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		bodies <- string(body)
	}))
	defer receiver.Close()
	target, err := wire.ParseTarget(receiver.URL)
	ok(err)
	template, err := fixtures.Builtin().Get("card.updated")
	ok(err)

	hook, err := engine.AddWebhook(sender.Webhook{Target: target, Secret: signature.Generate(), Thin: true})
	ok(err)
	events := []*sender.Event{template.New()}
	embedded.AddObjects(events)
	deliveries, err := engine.Publish(events, nil)
	ok(err)
	ok(engine.Drain(t.Context()))
	path := "/v1/webhooks/" + hook.ID + "/deliveries"
	call("GET", "/v1/webhooks", hook.ID, 1)
	call("GET", path, `"state":"succeeded"`, 1)
	call("GET", "/v1/cards/"+events[0].Object.ID, `"title"`, 1)
	call("GET", "/v1/webhook-events", "evt_", 0)
	call("POST", fmt.Sprintf("%s/%d/redeliver", path, deliveries[0].ID), "redelivery_of", 1)
	if first, again := <-bodies, <-bodies; first != again {
		t.Errorf("%s\nwas redelivered as\n%s", first, again)
	}

	story, err := fixtures.NewStory([]*fixtures.Template{template}, nil, 250, time.Now())
	ok(err)
	ok(embedded.AddToFeed(story.All()))
	ok(embedded.AddToFeed(story.All()[:1]))
	call("GET", "/v1/webhook-events?limit=1000", `"id":"evt_`, embeddedFeedPage)
	call("GET", "/v1/webhook-events?limit=1000", story.At(0).ID, 1)
	call("GET", "/v1/webhook-events/"+story.At(249).ID, story.At(249).ID, 1)
	ok(engine.Advance(t.Context(), 31*24*time.Hour))
	call("GET", "/v1/webhook-events", "evt_", 0)

	// An object outlasts one Forget, for a worker that is still on its event.
	ok(engine.Retire(hook.ID))
	embedded.Forget()
	call("GET", "/v1/webhook-events", "evt_", 0)
	call("GET", "/v1/cards/"+events[0].Object.ID, `"title"`, 1)
	embedded.Forget()
	call("GET", "/v1/cards/"+events[0].Object.ID, `"title"`, 0)
}
