package api

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

type client struct {
	*websocket.Conn
	t testing.TB
}

func (r *rig) dial() (client, error) {
	conn, resp, err := (&websocket.Dialer{ReadBufferSize: 64 << 10}).Dial("ws"+strings.TrimPrefix(r.url, "http")+"/sim/stream", http.Header{"Authorization": {"Bearer " + adminKey}})
	if resp != nil {
		defer resp.Body.Close()
	}
	if err == nil {
		r.Cleanup(func() { _ = conn.Close() })
	}
	return client{conn, r.TB}, err
}

func (c client) next() record.Record {
	c.t.Helper()
	_ = c.SetReadDeadline(time.Now().Add(time.Minute))
	kind, message, err := c.ReadMessage()
	if err != nil || kind != websocket.TextMessage {
		c.t.Fatalf("message of kind %d: %v", kind, err)
	}
	return must(record.Decode(message))
}

// mark is a record that ends what a test reads.
var mark = &record.Step{Caption: "mark"}

// snapshot connects, and returns all that comes before the live records.
func (r *rig) snapshot() (client, []record.Record) {
	c := must(r.dial())
	first := c.next()
	r.engine.Emit(mark)
	return c, append([]record.Record{first}, c.untilMark()...)
}

func (c client) untilMark() (records []record.Record) {
	for r := c.next(); r.Kind() != mark.Kind(); r = c.next() {
		records = append(records, r)
	}
	return records
}

func TestTheStreamIsASnapshotAndThenRecords(t *testing.T) {
	r, in := start(t, setup{}), newInbox(t)
	path, secret := r.register(in.URL, "")
	r.trigger(`{"type":"card.published"}`)
	r.advance("0")
	in.answers(500)
	r.trigger(`{"type":"card.updated","count":2}`)
	r.advance("0")
	c, snapshot := r.snapshot()
	r.is(kinds(snapshot), "run clock webhook delivery delivery delivery attempt attempt")
	r.is(snapshot[2].(*record.Webhook).Failures, 1)
	r.is(snapshot[7].(*record.Attempt).Request.Body, in.take()[1].body)

	in.answers(410)
	r.do(200, "POST "+path+"/resume", "")
	r.advance("0")
	r.engine.Emit(mark)
	live := c.untilMark()
	r.is(kinds(live), "webhook attempt webhook delivery delivery")
	for _, rec := range append(snapshot, live...) {
		if line := string(must(record.AppendJSON(nil, rec))); strings.Contains(line, secret[6:]) || strings.Contains(line, adminKey) {
			t.Errorf("a credential is in %s", line)
		}
	}
	_, snapshot = r.snapshot()
	r.is(kinds(snapshot), "run clock webhook delivery delivery delivery attempt attempt attempt delivery delivery")

	r.engine.Emit(&record.Summary{})
	_ = r.stop()
	c.untilMark()
	r.is(c.next().Kind(), "summary")
	_, _, err := c.ReadMessage()
	r.is(websocket.IsCloseError(err, websocket.CloseGoingAway), true)
}

func TestAClientThatJoinsUnderLoadSeesNoGapAndNoRepeat(t *testing.T) {
	r := start(t, setup{})
	r.register(newInbox(t).URL, "")
	var load sync.WaitGroup
	clients := make([]client, 10)
	for i := range clients {
		load.Go(func() { r.send("POST /sim/events", `{"type":"card.updated","count":150}`) })
		clients[i] = must(r.dial())
		time.Sleep(5 * time.Millisecond)
	}
	load.Wait()
	r.advance("0")
	r.engine.Emit(mark)
	for _, c := range clients {
		var queued, attempted []int64
		for _, rec := range c.untilMark() {
			switch rec := rec.(type) {
			case *record.Delivery:
				queued = append(queued, rec.Sequence)
			case *record.Attempt:
				attempted = append(attempted, rec.Sequence)
			}
		}
		r.is(attempted, queued)
		r.is(queued[len(queued)-1]-queued[0], len(queued)-1)
		r.is(queued[len(queued)-1]+1, r.engine.Webhooks()[0].NextSequence)
	}
}

func TestAClientThatDoesNotReadDelaysNothingAndIsToldSo(t *testing.T) {
	r, in := start(t, setup{}), newInbox(t)
	r.register(in.URL, "")
	c, _ := r.snapshot()
	big := &record.Attempt{Outcome: record.Right, Request: record.Request{Body: strings.Repeat("x", 1<<18)}}
	for range 4 * viewerBytes / memoryOf(big) {
		r.engine.Emit(new(*big))
	}
	r.trigger(`{"type":"card.updated"}`)
	r.advance("0")
	r.is(len(in.take()), 1)
	r.server.locked(func() {
		for v := range r.server.viewers {
			r.is(v.bytes <= viewerBytes, true)
		}
	})
	lags := 0
	// It may have fallen behind more than once, and only the last snapshot has the delivery.
	for rec := c.next(); rec.Kind() != "delivery"; rec = c.next() {
		if rec.Kind() != "attempt" {
			r.is(rec.(*record.Lag).Missed > 0, true)
			r.is(kinds([]record.Record{c.next(), c.next(), c.next()}), "run clock webhook")
			lags++
		}
	}
	r.is(lags > 0, true)
	r.is(c.next().Kind(), "attempt")
}

func TestASnapshotIsBounded(t *testing.T) {
	r, in := start(t, setup{}), newInbox(t)
	path, _ := r.register(in.URL, "")
	r.send("POST /sim/events", `{"type":"card.updated","count":700}`)
	r.advance("0")
	in.answers(500)
	r.send("POST /sim/events", `{"type":"card.updated","count":5500}`)
	r.advance("0")
	r.is(r.get(path).at("pending"), 5500)
	_, snapshot := r.snapshot()
	r.is(strings.Count(kinds(snapshot), "delivery"), snapshotPending+recentRecords-1)
}

func TestAClientThatLeavesFreesItsPlace(t *testing.T) {
	r := start(t, setup{})
	var last client
	for range maxViewers {
		last = must(r.dial())
	}
	_, err := r.dial()
	r.is(err, websocket.ErrBadHandshake)
	must(0, last.Close())
	for end := time.Now().Add(time.Minute); err != nil && time.Now().Before(end); time.Sleep(time.Millisecond) {
		_, err = r.dial()
	}
	r.is(err, nil)
}
