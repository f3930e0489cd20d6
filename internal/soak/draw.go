package soak

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/path"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
)

const (
	// kindShare is the chance that a history may use a kind of segment. Leaving kinds
	// out lets the others meet more often (swarm testing).
	kindShare = 0.6
	// archiveType ends a card's life.
	archiveType = "card.archived"
)

// repertoire is what can be drawn for one receiver.
type repertoire struct {
	// control opens each card, life holds the types that may follow it, and others
	// those about something else.
	control      string
	life, others []string
	// counted holds the types that were seen to show once when handled once.
	counted map[string]bool
	kinds   []kind
	// breakable holds the dependencies and the hooks, and services the outbound ones.
	breakable, services []string
	paths               []learntPath
	restarts            bool
	workers             int
	// burst is the most events that one segment sends.
	burst int
}

// learntPath is that of the control's type, on a new card or after an event that opens one.
type learntPath struct {
	path  *path.Path
	after string
}

// drawer draws one history.
type drawer struct {
	*repertoire
	*rand.Rand
	history history
	// cards holds the labels of those that are open. With none, each event has a new card.
	cards []string
	// sent holds the names of events that can be repeated, and late the segments that
	// deliver events which have been held back.
	sent   []string
	late   []segment
	labels int
}

// draw returns the history that a seed and a number stand for.
func (r *repertoire) draw(seed, number uint64) history {
	d := &drawer{repertoire: r, Rand: rand.New(rand.NewPCG(seed, number))}
	var chosen []kind
	for _, k := range r.kinds {
		if d.Float64() < kindShare*k.weight {
			chosen = append(chosen, k)
		}
	}
	// For a reconciler events are dated by the clock, so two of one card would take a second.
	if !slices.ContainsFunc(chosen, func(k kind) bool { return k.needsNewCards }) {
		for range 1 + d.IntN(2) {
			d.openCard()
		}
	}
	for range 1 + d.IntN(3) {
		d.ordinary()
	}
	for range 1 + d.IntN(2) {
		for _, i := range d.Perm(len(chosen)) {
			chosen[i].draw(d)
			if d.IntN(3) == 0 {
				d.ordinary()
			}
		}
	}
	// What comes last has had all the rest happen in between.
	d.history = append(d.history, d.late...)
	if d.IntN(4) > 0 {
		d.repeat(d.sent[0])
	}
	return d.history.tidy(r.control)
}

func pick[T any](d *drawer, from ...T) T { return from[d.IntN(len(from))] }

func (d *drawer) add(story string, steps ...scenarios.Step) {
	d.history = append(d.history, segment{story: story, steps: steps})
}

func (d *drawer) label(prefix string) string {
	d.labels++
	return fmt.Sprint(prefix, d.labels)
}

// fresh sends events of the control's type, each about a new card.
func (r *repertoire) fresh(count int) scenarios.Step {
	return scenarios.Step{Action: scenarios.Send, Events: []string{r.control}, Card: scenarios.NewCard, Count: count}
}

func (d *drawer) openCard() {
	step := d.fresh(1)
	step.Card = d.label("card-")
	d.cards = append(d.cards, step.Card)
	d.addSend("", step)
}

// next returns a step that sends the next event in some card's life.
func (d *drawer) next() scenarios.Step {
	if len(d.cards) == 0 {
		return d.fresh(1)
	}
	return d.nextOf(pick(d, d.cards...))
}

// nextOf is next for one card, or for a new one if that is not open.
func (d *drawer) nextOf(card string) scenarios.Step {
	step := d.fresh(1)
	if !slices.Contains(d.cards, card) {
		return step
	}
	step.Card, step.Events = card, []string{pick(d, d.life...)}
	if step.Events[0] == archiveType {
		return d.archive(card)
	}
	return step
}

func (d *drawer) archive(card string) scenarios.Step {
	d.cards = slices.DeleteFunc(d.cards, func(open string) bool { return open == card })
	return scenarios.Step{Action: scenarios.Send, Events: []string{archiveType}, Card: card}
}

// addSend adds a send that a later segment may repeat.
func (d *drawer) addSend(story string, step scenarios.Step) {
	step.As = d.label("event-")
	d.sent = append(d.sent, step.As)
	counted := step.Card == scenarios.NewCard && step.Events[0] == d.control || d.counted[step.Events[0]]
	d.history = append(d.history, segment{story: story, steps: []scenarios.Step{step}, counted: counted})
}

func (d *drawer) ordinary() {
	step := d.fresh(1)
	if len(d.others) > 0 && d.IntN(8) == 0 {
		step.Events = []string{pick(d, d.others...)}
	} else {
		step = d.next()
	}
	d.addSend("", step)
}

func (d *drawer) repeat(name string) {
	if d.IntN(2) == 0 {
		d.add("a redelivery", scenarios.Step{Action: scenarios.Redeliver, Of: name})
		return
	}
	d.add("a duplicate", scenarios.Step{Action: scenarios.Request, Of: name})
}

func (d *drawer) injected(story, injection string) {
	step := d.next()
	step.Inject = sender.Injections{injection: 1}
	d.addSend(story, step)
}

// calm is the history with a backlog, which ends by redelivering its first event.
func (r *repertoire) calm(count int) history {
	first := r.fresh(1)
	first.As = "first"
	return history{
		{steps: []scenarios.Step{first}, counted: true},
		{steps: []scenarios.Step{r.fresh(count)}},
		{story: "a redelivery", steps: []scenarios.Step{{Action: scenarios.Redeliver, Of: first.As}}},
	}
}

// missed is the history in which a reconciliation has to find events.
func (r *repertoire) missed(count int) history {
	lost := r.fresh(count)
	lost.Lost = true
	reconcile := scenarios.Step{
		Action: scenarios.Reconcile,
		Cause:  "The reconciler misses events that were never delivered, or handles them twice.",
		Fix:    "Follow next_cursor until it is null, and store each event as a delivery would be.",
	}
	return history{{story: "a reconciliation", steps: []scenarios.Step{lost, reconcile}}}
}

// patient is the history in which a duplicate and a late event come after a wait.
func (r *repertoire) patient(story string, wait scenarios.Step) history {
	older := scenarios.Step{Action: scenarios.Create, Events: []string{r.control}, Card: "card", As: "older"}
	newer := scenarios.Step{Action: scenarios.Send, Events: []string{r.control}, Card: "card", As: "newer"}
	return history{
		{steps: []scenarios.Step{older}},
		{steps: []scenarios.Step{newer}, counted: true},
		{story: story, steps: []scenarios.Step{wait}},
		// Some queues clear old jobs away as a new one ends.
		{steps: []scenarios.Step{r.fresh(1)}},
		{story: "a late event", steps: []scenarios.Step{{Action: scenarios.Request, Of: older.As}}},
		{story: "a redelivery", steps: []scenarios.Step{{Action: scenarios.Redeliver, Of: newer.As}}},
	}
}
