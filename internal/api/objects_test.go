package api

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/sender"
)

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

func TestADeletionOutlastsARestartButNotANewEvent(t *testing.T) {
	s := setup{db: filepath.Join(t.TempDir(), "db")}
	r := start(t, s)
	restart := func() {
		_ = r.stop()
		r = start(t, s)
	}
	r.trigger(`{"type":"card.published","set":{"object.id":"c1","data.card.title":"Mine"}}`)
	r.do(204, "DELETE /sim/cards/c1", "")
	r.do(404, "DELETE /sim/cards/c1", "")
	r.trigger(`{"type":"card.updated","created_at":"2020-01-01T00:00:00Z","object":{"id":"c1"}}`)
	restart()
	r.do(404, "GET /v1/cards/c1", "")
	r.is(r.get("/v1/webhook-events").at("data.#"), 2)
	r.trigger(`{"type":"card.published","object":{"id":"c1"}}`)
	restart()
	r.is(r.get("/v1/cards/c1").at("title") != "Mine", true)
}

func TestACardKeepsItsFieldsFromOneEventToTheNext(t *testing.T) {
	r := start(t, setup{})
	next := func(name, set string) answer {
		return answer{body: r.trigger(`{"type":"` + name + `","set":{"object.id":"c1"` + set + `}}`).body}
	}
	card := func(members ...string) (values []string) {
		for _, name := range members {
			values = append(values, r.get("/v1/cards/c1").at(name))
		}
		return values
	}
	sample := next("card.published", `,"data.card.title":"Mine","data.card.author.id":"me","data.card.folder":7`).at("data.0.data.card.text")
	next("card.verified", `,"data.card.author.name":"Me"`)
	r.is(card("title", "text", "status", "version", "author", "folder", "verified_by.id"), "[Mine "+sample+" verified 1 map[id:me name:Me] 7 usr_legal]")

	r.is(next("card.updated", "").at("data.0.data.changed"), "[text]")
	r.is(card("text")[0] != sample, true)
	r.is(next("card.updated", `,"data.card.folder":8`).at("data.0.data.changed"), "[folder]")
	r.is(next("card.updated", `,"data.changed":["x"]`).at("data.0.data.changed"), "[x]")
	next("card.archived", "")
	r.is(card("title", "status", "version", "folder"), "[Mine archived 4 8]")

	// Data that is given is sent as it is, and the next event of the same call follows it.
	story := r.trigger(`{"events":[{"type":"card.updated","data":{"card":{"id":"c1","title":"Whole"}}},"card.verified"]}`)
	r.is(story.at("data.0.data"), "map[card:map[id:c1 title:Whole]]")
	r.is(card("title", "status", "folder"), "[Whole verified <nil>]")
}

func TestAUsersFixtureReplacesSampleValuesButNotTheUsersOwn(t *testing.T) {
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "card.restored.json"), []byte(`{"data":{"card":{"title":"Sample","status":"published"}}}`), 0o600))
	r := start(t, setup{Config: Config{Catalog: must(fixtures.Load(dir))}})
	r.trigger(`{"type":"card.archived","set":{"object.id":"c1","data.card.title":"Mine"}}`)
	r.trigger(`{"type":"card.restored","set":{"object.id":"c1"}}`)
	card := r.get("/v1/cards/c1")
	r.is(card.at("title")+" "+card.at("status"), "Mine published")
}
