package api

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// bothWays runs a benchmark in memory and on a database.
func bothWays(b *testing.B, run func(*testing.B, setup)) {
	b.Run("memory", func(b *testing.B) { run(b, setup{}) })
	b.Run("db", func(b *testing.B) { run(b, setup{db: filepath.Join(b.TempDir(), "db")}) })
}

// timed is a call whose answer is not checked against the OpenAPI file.
func (r *rig) timed(call, body string) answer {
	a := r.send(call, body)
	if a.status/100 != 2 {
		r.Fatalf("%s: %d %s", call, a.status, a.body)
	}
	return a
}

// newSink returns a receiver that calls arrived for each request, except that
// it never answers on /hang.
func newSink(b *testing.B, arrived func()) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body)
		if req.URL.Path == "/hang" {
			<-req.Context().Done()
			return
		}
		w.WriteHeader(http.StatusNoContent)
		arrived()
	}))
	b.Cleanup(server.Close)
	return server.URL
}

// BenchmarkFeedPage reads pages over HTTP from a feed of a million events. One
// in a thousand is of a rare type, and as many are dated ahead of the rest.
func BenchmarkFeedPage(b *testing.B) {
	const size, batch = 1_000_000, 10_000
	r, day := start(b, setup{}), time.Date(2026, 10, 5, 0, 0, 0, 0, time.UTC)
	before := heap()
	for range size / batch {
		events := must(fixtures.NewStory([]*fixtures.Template{must(fixtures.Builtin().Get("card.updated"))}, nil, batch, day)).All()
		for i := 0; i < batch; i += 1000 {
			events[i].Type, events[i+500].CreatedAt = "card.rare", day.AddDate(0, 0, 1)
		}
		must(0, r.server.AddToFeed(events))
	}
	held := float64(heap()-before) / size
	for _, page := range [][2]string{
		{"first", "limit=200"},
		{"last", "limit=200&cursor=" + cursorPrefix + strconv.FormatInt(size-200, 36)},
		{"largest", "limit=1000&type=card.*"},
		{"rare-type", "limit=1000&type=*.rare"},
		{"late-since", "limit=1000&created_since=2026-10-06T00:00:00Z"},
		{"no-match", "type=*.rare&created_since=2026-10-06T00:00:00Z"},
	} {
		b.Run(page[0], func(b *testing.B) {
			for b.Loop() {
				r.is(r.sendTo(io.Discard, "GET /v1/webhook-events?"+page[1], "").status, http.StatusOK)
			}
			b.ReportMetric(held, "B/event")
		})
	}
}

// BenchmarkThousandWebhooks delivers batches of ten events to 1,000 webhooks,
// with and without one more that hangs.
func BenchmarkThousandWebhooks(b *testing.B) {
	const webhooks, events = 1000, 10
	for _, other := range []string{"/none", "/hang"} {
		b.Run(other[1:], func(b *testing.B) {
			bothWays(b, func(b *testing.B, s setup) {
				var arrived atomic.Int64
				done := make(chan struct{}, 1)
				url := newSink(b, func() {
					if arrived.Add(1)%(webhooks*events) == 0 {
						done <- struct{}{}
					}
				})
				r := start(b, s)
				if other == "/hang" {
					r.register(url+other, "")
				}
				for range webhooks {
					r.timed("POST /v1/webhooks", `{"url":"`+url+`"}`)
				}
				for b.Loop() {
					r.timed("POST /sim/events", fmt.Sprintf(`{"type":"card.updated","count":%d}`, events))
					<-done
				}
				b.ReportMetric(float64(arrived.Load())/b.Elapsed().Seconds(), "deliveries/s")
			})
		})
	}
}

// BenchmarkBacklog drains 1,000 events through one webhook.
func BenchmarkBacklog(b *testing.B) {
	bothWays(b, func(b *testing.B, s setup) {
		url := newSink(b, func() {})
		r := start(b, s)
		r.register(url, "")
		for b.Loop() {
			r.timed("POST /sim/events", `{"type":"card.updated","count":1000}`)
			r.timed("POST /sim/clock", `{"advance":"0"}`)
		}
		b.ReportMetric(float64(1000*b.N)/b.Elapsed().Seconds(), "deliveries/s")
	})
}

// BenchmarkCalls times each call on a small server and on a large one, where
// one paused webhook holds a delivery of every event.
func BenchmarkCalls(b *testing.B) {
	for _, size := range []struct{ webhooks, events int }{{1, 100}, {1000, 100_000}} {
		b.Run(fmt.Sprint(size.events, "-events"), func(b *testing.B) {
			bothWays(b, func(b *testing.B, s setup) {
				url := newSink(b, func() {})
				r := start(b, s)
				idle := `{"url":"` + url + `","events":["no.such"]}`
				var other string
				for range size.webhooks {
					other = "/v1/webhooks/" + r.timed("POST /v1/webhooks", idle).at("id")
				}
				hook, _ := r.register(url, "")
				must(0, r.engine.Pause(strings.TrimPrefix(hook, "/v1/webhooks/")))
				r.timed("POST /sim/events", fmt.Sprintf(`{"type":"card.updated","count":%d}`, size.events))
				last := r.trigger(`{"type":"card.updated"}`)
				delivery := hook + "/deliveries/" + r.get(hook+"/deliveries").at("data.0.id")
				for _, c := range [][3]string{
					{"list-webhooks", "GET /v1/webhooks"},
					{"webhook", "GET " + hook},
					{"deliveries", "GET " + hook + "/deliveries"},
					{"deliveries-of-event", "GET " + hook + "/deliveries?event_id=" + last.each("id")},
					{"feed", "GET /v1/webhook-events"},
					{"event", "GET /v1/webhook-events/" + last.each("id")},
					{"card", "GET /v1/cards/" + last.each("object.id")},
					{"test", "POST " + hook + "/test"},
					{"change", "PATCH " + hook, `{"description":"d"}`},
					{"resume", "POST " + other + "/resume"},
					{"rotate", "POST " + hook + "/rotate-secret"},
					{"revoke", "POST " + hook + "/revoke-previous-secret"},
					{"redeliver", "POST " + delivery + "/redeliver"},
					{"advance", "POST /sim/clock", `{"advance":"1s"}`},
					{"trigger", "POST /sim/events", `{"type":"card.updated"}`},
					{"trigger-whole", "POST /sim/events", `{"type":"card.updated","data":{"card":{"id":"c1"}},"set":{"org_id":7}}`},
					{"trigger-1000", "POST /sim/events", `{"type":"card.updated","count":1000}`},
				} {
					b.Run(c[0], func(b *testing.B) {
						for b.Loop() {
							r.timed(c[1], c[2])
						}
					})
				}
				b.Run("register-and-delete", func(b *testing.B) {
					for b.Loop() {
						r.timed("DELETE /v1/webhooks/"+r.timed("POST /v1/webhooks", idle).at("id"), "")
					}
				})
				b.Run("snapshot", func(b *testing.B) {
					for b.Loop() {
						c, _ := r.snapshot()
						must(0, c.Close())
					}
				})
			})
		})
	}
}

// BenchmarkStream sends attempt records to one client, with small and large bodies.
func BenchmarkStream(b *testing.B) {
	for _, size := range []struct{ body, batch int }{{600, 2000}, {1 << 20, 10}} {
		b.Run(fmt.Sprint(size.body, "-bytes"), func(b *testing.B) {
			r := start(b, setup{})
			c, _ := r.snapshot()
			a := &record.Attempt{Outcome: record.Right, Request: record.Request{Body: strings.Repeat(`"abcdefgh"`, size.body/10)}}
			for b.Loop() {
				for range size.batch {
					r.engine.Emit(a)
				}
				for range size.batch {
					if _, _, err := c.NextReader(); err != nil {
						b.Fatal(err)
					}
				}
			}
			b.ReportMetric(float64(size.batch*b.N)/b.Elapsed().Seconds(), "records/s")
		})
	}
}

// BenchmarkRestart opens a database of 100,000 events, each with a delivery.
func BenchmarkRestart(b *testing.B) {
	s := setup{db: filepath.Join(b.TempDir(), "db")}
	url := newSink(b, func() {})
	r := start(b, s)
	hook, _ := r.register(url, "")
	must(0, r.engine.Pause(strings.TrimPrefix(hook, "/v1/webhooks/")))
	r.timed("POST /sim/events", `{"type":"card.updated","count":100000}`)
	_ = r.stop()
	for b.Loop() {
		_ = start(b, s).stop()
	}
}
