package api

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// noteInjection marks an injection as done once its attempt has a record. If the
// server stops before that, the injection is made again after the restart.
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

// noteOvertaking marks d and the delivery before it as reordered, if d was sent first.
// A swap need not be stored sooner, because after a restart the engine makes the same
// swaps again.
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
