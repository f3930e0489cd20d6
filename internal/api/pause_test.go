package api

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestTheClockSaysWhatEachWebhookWaitsFor(t *testing.T) {
	s, failing, fine, gone := setup{db: filepath.Join(t.TempDir(), "db")}, newInbox(t), newInbox(t), newInbox(t)
	r := start(t, s)
	failing.answers(503)
	gone.answers(410)
	register := func(in *inbox) string {
		path, _ := r.register(in.URL, "")
		return `{"webhook_id":"` + strings.TrimPrefix(path, "/v1/webhooks/") + `"}`
	}
	register(failing)
	paused, disabled := register(fine), register(gone)
	r.is(r.do(200, "POST /sim/pause", paused).at("webhook_ids.#"), 1)
	r.trigger(`{"events":["card.published","card.updated"]}`)
	r.advance("0")
	_ = r.stop()

	r = start(t, s)
	clock := r.advance("0")
	r.is(clock.at("pending")+" "+clock.at("waiting.#"), "4 2")
	r.is(clock.at("waiting.0.for")+clock.at("waiting.0.next_attempt")+" "+clock.at("waiting.0.last_status"), "retry2 503")
	r.is(clock.at("waiting.1.for")+clock.at("waiting.1.pending"), "resume2")
	r.is(len(fine.take()), 0)

	r.do(409, "POST /sim/resume", disabled)
	r.is(r.do(200, "POST /sim/resume", "").at("webhook_ids.#"), 1)
	r.is(r.advance("0").at("waiting.#"), 1)
	r.is(each(fine.take(), "type"), "card.published card.updated")
	r.is(len(failing.take()), 1)
}
