package api

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/store"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// everything returns all that the API shows.
func (r *rig) everything() string {
	hooks := r.get("/v1/webhooks")
	all := hooks.body + r.get("/v1/webhook-events").body + r.get("/sim/clock").body
	for id := range strings.FieldsSeq(hooks.each("id")) {
		all += r.get("/v1/webhooks/" + id + "/deliveries").body
	}
	return all
}

func TestARestartKeepsEverything(t *testing.T) {
	s, in, gone := setup{db: filepath.Join(t.TempDir(), "db")}, newInbox(t), newInbox(t)
	r := start(t, s)
	registration := `{"url":"` + in.URL + `","description":"d","events":["card.*"]}`
	created := r.do(201, "POST /v1/webhooks", registration, "Idempotency-Key", "k")
	path := "/v1/webhooks/" + created.at("id")
	deleted, _ := r.register(gone.URL, "")
	r.register(gone.URL, `,"payload":"thin"`)
	gone.answers(410)
	r.trigger(`{"events":["card.published","webhook.test",{"type":"x.y","data":{"n":[1]},"org_id":7,"more":true,"object":{"id":"o","k":1}}]}`)
	r.advance("0")
	r.do(204, "DELETE "+deleted, "")
	in.answers(503)
	waiting := r.trigger(`{"type":"card.updated","count":3}`)
	r.advance("10m")
	rotated := r.do(200, "POST "+path+"/rotate-secret", "").at("secret")
	r.do(202, "POST "+path+"/deliveries/"+r.get(path+"/deliveries").at("data.1.id")+"/redeliver", "")
	before, earlier := r.everything(), in.take()
	r.is(errors.Is(r.stop(), errStopped), true)

	in.answers(204)
	r = start(t, s)
	r.advance("0")
	r.is(r.everything() == before, true)
	r.is(r.do(201, "POST /v1/webhooks", registration, "Idempotency-Key", "k").body, created.body)
	r.get("/v1/cards/" + waiting.at("data.0.object.id"))
	_, snapshot := r.snapshot()
	r.is(strings.Count(kinds(snapshot), "attempt"), len(earlier)+1)
	for _, rec := range snapshot {
		if a, ok := rec.(*record.Attempt); ok && a.Outcome == record.Retry {
			r.is(a.NominalS, sender.ScheduledWait(a.Attempt).Seconds())
			r.is(a.JitteredS, a.WaitS)
		}
	}

	next := r.trigger(`{"type":"card.archived"}`).each("id")
	r.advance("1h")
	got := in.take()
	r.is(each(got, "id"), waiting.each("id")+" "+earlier[1].at("id")+" "+next)
	r.is(got[0].body+got[0].header.Get("X-KB-Attempt"), earlier[2].body+"4")
	r.is(got[3].body, earlier[1].body)
	r.is(got[4].at("sequence"), must(strconv.Atoi(got[2].at("sequence")))+1)
	r.is(got[0].signedBy(rotated, created.at("secret")), true)
}

func TestWhatExpiresOrIsResetLeavesTheDatabase(t *testing.T) {
	for _, call := range [][2]string{{"POST /sim/clock", `{"advance":"31d"}`}, {"POST /sim/reset", ""}} {
		s := setup{db: filepath.Join(t.TempDir(), "db")}
		r := start(t, s)
		r.do(201, "POST /v1/webhooks", `{"url":"`+newInbox(t).URL+`"}`, "Idempotency-Key", "k")
		r.trigger(`{"events":["card.updated","webhook.test"],"count":3}`)
		r.send(call[0], call[1])
		_ = r.stop()
		db := must(store.Open(s.db))
		for _, table := range []string{eventsTable, deliveriesTable, repliesTable} {
			r.is(db.Scan(table, func(_, _ []byte) error { return errors.New("a row is left") }), nil)
		}
		r.is(db.Close(), nil)
	}
}

func TestTheRealClockRunsWhileTheServerIsDown(t *testing.T) {
	for realPace, want := range map[bool]string{true: "", false: "card.updated"} {
		s := setup{db: filepath.Join(t.TempDir(), "db"), real: realPace}
		r := start(t, s)
		r.trigger(`{"type":"card.updated"}`)
		_ = r.stop()
		db := must(store.Open(s.db))
		clock := must(New(Config{Store: db})).stored.clock
		clock.Wall = clock.Wall.Add(-31 * 24 * time.Hour)
		r.is(errors.Join(writeEdits(db, []edit{{clockTable, clockTable, &clock}}, true), db.Close()), nil)
		r.is(start(t, s).get("/v1/webhook-events").each("type"), want)
	}
}

func TestTheInitialWebhookIsRegisteredOnce(t *testing.T) {
	db, first, second := filepath.Join(t.TempDir(), "db"), newInbox(t), newInbox(t)
	given, changed := signature.Generate(), signature.Generate()
	var r *rig
	var path string
	restart := func(in *inbox, secret *signature.Secret, signers ...string) {
		t.Helper()
		if r != nil {
			_ = r.stop()
		}
		r = start(t, setup{db: db, Config: Config{Initial: &sender.Webhook{Target: must(wire.ParseTarget(in.URL)), Secret: secret}}})
		if path == "" {
			path = "/v1/webhooks/" + r.get("/v1/webhooks").each("id")
		}
		r.is("/v1/webhooks/"+r.get("/v1/webhooks").each("id"), path)
		r.do(200, "POST "+path+"/test", "")
		r.is(in.take()[0].signedBy(signers...), true)
	}
	restart(first, given, given.Reveal())
	rotated := r.do(200, "POST "+path+"/rotate-secret", "").at("secret")
	restart(first, given, rotated, given.Reveal())
	restart(second, must(signature.Parse(rotated)), rotated, given.Reveal())
	restart(second, changed, changed.Reveal())
}

// gate is a Store whose commits the test lets through, or fails.
type gate struct {
	entered chan struct{}
	outcome chan error
}

func (gate) Scan(string, func(_, _ []byte) error) error { return nil }

func (gate) Append([]store.Row) error { return nil }

func (g gate) Commit(rows []store.Row) error {
	if !slices.ContainsFunc(rows, func(row store.Row) bool { return row.Table == eventsTable }) {
		return nil
	}
	g.entered <- struct{}{}
	return <-g.outcome
}

// spy is a Store that notes which tables reach it without a commit.
type spy struct {
	*store.DB
	appended sync.Map
}

func (s *spy) Append(rows []store.Row) error {
	for _, row := range rows {
		s.appended.Store(row.Table, true)
	}
	return s.DB.Append(rows)
}

func TestAttemptsDoNotWaitForTheDiskButEventsAlwaysDo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	disk := &spy{DB: must(store.Open(path))}
	defer disk.Close()
	r := start(t, setup{Config: Config{Store: disk}})
	for range 4 {
		r.register(newInbox(t).URL, "")
	}
	for range 100 {
		r.timed("POST /sim/events", `{"type":"card.updated","count":3}`)
	}
	r.advance("0")
	_ = r.stop()
	_, deliveries := disk.appended.Load(deliveriesTable)
	_, events := disk.appended.Load(eventsTable)
	r.is(deliveries && !events, true)
	r.is(must(filepath.Glob(path+"*")), []string{path})
}

func TestAnEventIsNeitherSentNorListedNorAcknowledgedBeforeItIsStored(t *testing.T) {
	disk, in := gate{make(chan struct{}), make(chan error)}, newInbox(t)
	r := start(t, setup{Config: Config{Store: disk}})
	r.register(in.URL, "")
	answered := make(chan answer, 1)
	go func() { answered <- r.send("POST /sim/events", `{"type":"card.updated"}`) }()
	<-disk.entered
	r.is(r.engine.Settle(t.Context()), nil)
	r.is(r.get("/v1/webhook-events").at("data.#"), 0)
	r.is(len(answered), 0)

	full := errors.New("the disk is full")
	disk.outcome <- full
	a := <-answered
	r.is(a.status, http.StatusInsufficientStorage)
	r.is(strings.Contains(a.body, full.Error()), true)
	r.is(errors.Is(r.stop(), full), true)
	r.is(len(in.take()), 0)
}

// The fixture was written by the first release, and must never be made again. Its
// webhook is paused, so nothing goes to its old address.
func TestAVersionOneDatabaseOpens(t *testing.T) {
	packed := must(os.Open("testdata/v1.db.gz"))
	defer packed.Close()
	s := setup{db: filepath.Join(t.TempDir(), "db")}
	must(0, os.WriteFile(s.db, must(io.ReadAll(must(gzip.NewReader(packed)))), 0o600))
	r, in := start(t, s), newInbox(t)

	created := r.do(201, "POST /v1/webhooks", `{"url":"http://127.0.0.1:36779/sursa","description":"Первый","events":["card.*"]}`, "Idempotency-Key", "v1")
	r.is(created.header.Get("Idempotent-Replayed"), "true")
	path := "/v1/webhooks/" + created.at("id")
	hook, deliveries := r.get(path), r.get(path+"/deliveries")
	r.is(hook.at("state")+hook.at("failures")+hook.at("description")+hook.at("overlap_remaining_s"), "paused10Первый86400")
	r.is(deliveries.each("state")+" "+deliveries.each("attempts.#")+" "+deliveries.at("data.0.attempts.8.status"), "exhausted pending 9 1 400")
	r.is(r.get("/v1/webhook-events").each("id"), "evt_1 evt_2 evt_3")
	r.is(r.get("/v1/webhook-events/evt_2").body, `{"id":"evt_2","type":"card.updated","created_at":"2026-10-05T10:00:01Z","org_id":7,"api_version":"1.60.0",`+
		`"object":{"type":"card","id":"c1"},"data":{"card":{"id":"c1","title":"Возврат"}}}`+"\n")
	r.is(r.get("/v1/cards/c1").at("title")+r.get("/sim/clock").at("elapsed_s"), "Возврат345600")

	r.do(200, "PATCH "+path, `{"url":"`+in.URL+`"}`)
	r.do(200, "POST "+path+"/resume", "")
	r.advance("0")
	got := in.take()[0]
	r.is(got.at("id")+got.header.Get("X-KB-Attempt"), "evt_22")
	r.is(got.signedBy("whsec_-zcGqDju9gNwBi7XKUPkJra2p59sfaT-b8ji_C0PZH8", created.at("secret")), true)
}

func TestTheActionsOfTheUIAreStoredBeforeTheyReturn(t *testing.T) {
	s, in := setup{db: filepath.Join(t.TempDir(), "db")}, newInbox(t)
	r := start(t, s)
	path, _ := r.register(in.URL, "")
	id := strings.TrimPrefix(path, "/v1/webhooks/")
	r.is(errors.Join(r.engine.Pause(id), r.server.Publish([]string{"card.published", "card.updated"}, nil)), nil)
	first := must(strconv.ParseInt(r.get(path+"/deliveries").at("data.0.id"), 10, 64))
	r.is(errors.Join(r.server.Redeliver(id, first), r.server.Rotate(id, signature.Generate(), time.Hour)), nil)
	r.is(r.server.Rotate(id, signature.Generate(), 200*time.Hour) != nil && r.server.Resume("wh_none") != nil && r.server.Publish([]string{"none"}, nil) != nil, true)

	// A copy of the file is what a kill would leave.
	left := must(os.ReadFile(s.db))
	s.db += ".copy"
	must(0, os.WriteFile(s.db, left, 0o600))
	r = start(t, s)
	r.is(r.get(path).at("overlap_remaining_s"), 3600)
	r.is(r.server.Resume(id), nil)
	r.advance("0")
	r.is(each(in.take(), "type"), "card.published card.updated card.published")
}

// A request can outlast the stop, and the store is closed right after the server.
func TestAClosedServerLeavesItsStoreAlone(t *testing.T) {
	disk := gate{make(chan struct{}, 1), make(chan error, 1)}
	disk.outcome <- nil
	r := start(t, setup{Config: Config{Store: disk}})
	_ = r.stop()
	r.server.locked(func() { r.server.unsaved.delete(eventsTable, "late") })
	r.is(r.server.commit() != nil, true)
	r.is(len(disk.entered), 0)
}
