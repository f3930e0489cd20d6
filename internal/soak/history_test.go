package soak

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/path"
	"github.com/sursa-sim/sursa-sim/internal/receiver"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// inboxPath is that of a receiver which stores an event, and later makes a call.
func inboxPath() *path.Path {
	sample := func(id string, began time.Time) path.Sample {
		s := path.Sample{EventID: id, Began: began, Answered: began.Add(2 * time.Millisecond), Finished: began.Add(time.Second)}
		for i, op := range []subject.Operation{
			{In: "DATABASE_URL", Operation: protocol.Operation{Words: "INSERT INTO inbox", Shape: "insert", Writes: true, Durable: true}},
			{In: "CHAT_URL", Call: true, Operation: protocol.Operation{Words: "POST /chat", Shape: "post", Writes: true}},
		} {
			at := began.Add(time.Duration(1+10*i) * time.Millisecond)
			s.Operations = append(s.Operations, &path.Operation{Operation: op, InRequest: true, Began: at, Ended: at})
		}
		return s
	}
	return new(path.Learner).Learn(sample("a", time.Unix(1, 0)), sample("b", time.Unix(9, 0)))
}

func everything() *repertoire {
	return &repertoire{
		paths:   []learntPath{{inboxPath(), ""}, {inboxPath(), "card.published"}},
		control: "card.published", life: []string{"card.published", "card.updated", archiveType}, others: []string{"question.unanswered"},
		counted: map[string]bool{"card.published": true, "card.updated": true}, kinds: kinds,
		breakable: []string{"DATABASE_URL", scenarios.InHooks}, services: []string{"CHAT_URL"}, restarts: true, workers: 2, burst: 10,
	}
}

// somePart returns a plan with about two thirds of a history's segments.
func somePart(r *repertoire, number uint64) plan {
	random := rand.New(rand.NewPCG(2, number))
	part := slices.DeleteFunc(r.draw(1, number), func(segment) bool { return random.IntN(3) == 0 })
	return plan{mixedPart, part.tidy(r.control), sight{handled: true, state: true}, r.control}
}

func TestEveryPartOfAHistoryIsAScenario(t *testing.T) {
	r, seen := everything(), ""
	for number := range uint64(150) {
		p := somePart(r, number)
		if !p.history.sendsEvents() {
			continue
		}
		_, err := scenarios.Library{}.Parse("drawn.yaml", []byte(p.text()))
		if err != nil || p.text() != somePart(r, number).text() {
			t.Fatalf("%v, or not the same twice:\n%s", err, p.text())
		}
		seen += p.text()
	}
	for _, words := range []string{
		"break:", "reconcile:", "restart: rolling", "rotate:", "sleep:", "create:", "elapse:",
		"do: error", "do: hold", "do: reject", "meanwhile: copy", "meanwhile: newer", "at: INSERT INTO inbox", "after: card.published",
	} {
		if !strings.Contains(seen, words) {
			t.Errorf("%q is never drawn", words)
		}
	}
}

// Shrinking must not end on a history that a correct receiver fails too.
func TestEveryPartOfAHistoryIsFair(t *testing.T) {
	t.Parallel()
	r := everything()
	r.paths, r.workers = nil, 0
	r.kinds = slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool { return k.need != "" && k.need != scenarios.NeedExec })
	for number := range uint64(25) {
		p := somePart(r, number)
		if !p.history.sendsEvents() {
			continue
		}
		file, err := writeNew(t.TempDir(), "part", []byte(p.text()))
		if err != nil {
			t.Fatal(err)
		}
		if got := newRig(t, receiver.Config{Variants: []string{"delete-on-archive"}}).run(file); got.Status != record.Pass {
			t.Fatalf("%+v\n%s", got, p.text())
		}
	}
}
