package soak

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/receiver"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func everything() *repertoire {
	return &repertoire{
		control: "card.published", life: []string{"card.published", "card.updated", archiveType}, others: []string{"question.unanswered"},
		counted: map[string]bool{"card.published": true, "card.updated": true}, kinds: kinds,
		dependencies: []string{"DATABASE_URL"}, services: []string{"CHAT_URL"}, hooks: true, restarts: true, workers: 2, burst: 10,
	}
}

// somePart returns a plan with about two thirds of a history's segments.
func somePart(r *repertoire, number uint64) plan {
	random := rand.New(rand.NewPCG(2, number))
	part := slices.DeleteFunc(r.draw(1, number), func(segment) bool { return random.IntN(3) == 0 })
	return plan{mixedPart, part.tidy(r.control), sight{handled: true, state: true}, r.control}
}

func TestEveryPartOfAHistoryIsAScenario(t *testing.T) {
	r, seen := everything(), map[scenarios.Action]bool{}
	for number := range uint64(150) {
		p := somePart(r, number)
		if !p.history.sendsEvents() {
			continue
		}
		sc, err := scenarios.Library{}.Parse("drawn.yaml", []byte(p.text()))
		if err != nil || p.text() != somePart(r, number).text() {
			t.Fatalf("%v, or not the same twice:\n%s", err, p.text())
		}
		for _, step := range sc.Steps {
			seen[step.Action] = true
		}
	}
	for _, action := range []scenarios.Action{scenarios.Break, scenarios.Reconcile, scenarios.Restart, scenarios.Rotate, scenarios.Sleep, scenarios.Create} {
		if !seen[action] {
			t.Errorf("%s is never drawn", action)
		}
	}
}

// Shrinking must not end on a history that a correct receiver fails too.
func TestEveryPartOfAHistoryIsFair(t *testing.T) {
	t.Parallel()
	r := everything()
	r.dependencies, r.workers = nil, 0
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
