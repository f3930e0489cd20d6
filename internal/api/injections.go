package api

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// noteInjection crosses off the injection that an attempt carried out. It goes
// by the records, so one that a stop cuts short happens again after a restart.
func (s *Server) noteInjection(w *webhook, d *delivery, a *record.Attempt) {
	if a.Injected == "" {
		return
	}
	asksAgain := a.Extra() && a.WaitS > 0
	if !asksAgain && slices.Contains(d.ToCome, a.Injected) {
		d.ToCome = slices.DeleteFunc(slices.Clone(d.ToCome), func(name string) bool { return name == a.Injected })
		s.unsaved.delivery(w, d)
	}
	if !a.Extra() && !d.Reordered {
		s.noteOvertaking(w, d)
	}
}

// noteOvertaking marks d and the delivery before it as reordered, if d has gone
// first. Until then nothing needs storing: the engine swaps the same pairs again
// when it gets the queue back.
func (s *Server) noteOvertaking(w *webhook, d *delivery) {
	i, _ := w.search(d.ID)
	if i == 0 {
		return
	}
	before := w.deliveries[i-1]
	if before.State == record.Pending && slices.Contains(before.ToCome, sender.Reorder) {
		before.Reordered, d.Reordered = true, true
		s.unsaved.delivery(w, before)
	}
}
