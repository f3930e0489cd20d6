package receiver

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

// Trait is a named departure from the receiver's usual ways: a flaw, or a
// variant that is as correct.
type Trait struct {
	Name string
	// Probe is the probe of `check` that catches a flaw, or "soak".
	Probe string
	// Does continues a sentence such as "The receiver ...".
	Does  string
	apply change
}

// change makes a trait of one receiver, and may keep state for it.
type change func(*habits)

// Flaws lists the ways to break the receiver, by the topic of their probes.
func Flaws() []Trait {
	return slices.Concat(
		deliveryFlaws(), signingFlaws(), signatureFlaws(), timestampFlaws(), secretFlaws(), bodyFlaws(),
		duplicateFlaws(), orderFlaws(), feedFlaws(), thinFlaws(), crashFlaws(), dependencyFlaws(), outboundFlaws(), soakFlaws(),
	)
}

// Names returns the name of each trait.
func Names(traits []Trait) []string {
	names := make([]string, len(traits))
	for i, trait := range traits {
		names[i] = trait.Name
	}
	return names
}

func newHabits(variants, flaws []string) (habits, error) {
	h := usualHabits()
	if err := h.adopt("variant", variants, Variants()); err != nil {
		return h, err
	}
	err := h.adopt("flaw", flaws, Flaws())
	return h, err
}

func (h *habits) adopt(what string, names []string, known []Trait) error {
	for _, name := range names {
		i := slices.IndexFunc(known, func(t Trait) bool { return strings.EqualFold(strings.TrimSpace(name), t.Name) })
		if i < 0 {
			return text.Unknown(what, name, Names(known))
		}
		known[i].apply(h)
	}
	return nil
}

// The rest of this file is what traits of several topics are built from.

func all(changes ...change) change {
	return func(h *habits) {
		for _, apply := range changes {
			apply(h)
		}
	}
}

func beforeVerifying(run hook) change {
	return func(h *habits) { h.beforeVerifying = append(h.beforeVerifying, run) }
}

func afterVerifying(run hook) change {
	return func(h *habits) { h.afterVerifying = append(h.afterVerifying, run) }
}

// condition picks out verified deliveries.
type condition func(*Receiver, *delivery) bool

func hasType(name string) condition {
	return func(_ *Receiver, d *delivery) bool { return d.event.Type == name }
}

// failIf answers with status, and stores nothing.
func failIf(status int, reason string, when condition) change {
	return afterVerifying(func(r *Receiver, d *delivery) *reply {
		if when(r, d) {
			return refuse(status, reason)
		}
		return nil
	})
}

// dropIf answers 2xx, and stores nothing.
func dropIf(reason string, when condition) change {
	return afterVerifying(func(r *Receiver, d *delivery) *reply {
		if when(r, d) {
			return r.accept(Ignored, reason)
		}
		return nil
	})
}

// fromThenOn holds for ever, from the first delivery that meets a condition.
func fromThenOn(when condition) condition {
	var mu sync.Mutex
	met := false
	return func(r *Receiver, d *delivery) bool {
		mu.Lock()
		defer mu.Unlock()
		met = met || when(r, d)
		return met
	}
}

// aroundStore puts wrap in the place of storing a delivery's event.
func aroundStore(wrap func(r *Receiver, e *entry, store storeStep) *reply) change {
	return func(h *habits) {
		store := h.store
		h.store = func(r *Receiver, e *entry) *reply { return wrap(r, e, store) }
	}
}

// aroundJob leaves every event to the worker, and puts wrap in the place of running it.
func aroundJob(wrap func(r *Receiver, job *entry, run func(*Receiver, *entry))) change {
	return func(h *habits) {
		run := h.runJob
		h.queuesAll = true
		h.runJob = func(r *Receiver, job *entry) { wrap(r, job, run) }
	}
}

// workAfter has the worker handle each event some time after it was stored.
func workAfter(delay time.Duration) change {
	return func(h *habits) {
		h.queuesAll = true
		h.workDelay = delay
	}
}

// overwriteIf lets an event replace the held one without a look at their order.
func overwriteIf(when func(e, held *entry) bool) change {
	return func(h *habits) {
		order := h.order
		h.order = func(e, held *entry) int {
			if when(e, held) {
				return 1
			}
			return order(e, held)
		}
	}
}

// forgetKeysIf takes a delivery for a new one once its key has reached some age.
func forgetKeysIf(old func(age) bool) change {
	return aroundStore(func(r *Receiver, e *entry, store storeStep) *reply {
		a, known := r.inbox.ageOf(e.Key)
		e.skipsDedupe = e.skipsDedupe || known && old(a)
		return store(r, e)
	})
}

// throttle gives an answer to every request for a second, after each 40 that it let through.
func throttle(answer func() *reply) change {
	const burst = 40
	return func(h *habits) {
		var mu sync.Mutex
		var requests int
		var busyUntil time.Time
		beforeVerifying(func(*Receiver, *delivery) *reply {
			mu.Lock()
			defer mu.Unlock()
			if time.Now().Before(busyUntil) {
				return answer()
			}
			requests++
			if requests%burst == 0 {
				busyUntil = time.Now().Add(time.Second)
			}
			return nil
		})(h)
	}
}
