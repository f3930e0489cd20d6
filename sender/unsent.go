package sender

import (
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// recordUnsent gives a record, with the body, to each event for h that has had
// no attempt and will get none, until Config.UnsentBytes is used up.
func (m *machine) recordUnsent(h *hook) {
	// overhead stands for the rest of a record, so that empty bodies count too.
	const overhead = 200
	emit := func(e *Event, sequence int64) {
		r := Request{Request: wire.Request{Target: h.Target, Body: e.Body(sequence, h.Thin)}}
		m.unsentBytes -= overhead + len(r.Body)
		m.emit(&record.Unsent{WebhookID: h.ID, EventID: e.ID, EventType: e.Type, Sequence: sequence, Request: r.Record()})
	}
	for _, d := range h.queue {
		if d.Attempts == 0 && m.unsentBytes > 0 {
			emit(d.Event, d.Sequence)
		}
	}
	for i := h.drawn; i < h.backlog.Len && m.unsentBytes > 0; i++ {
		e := h.backlog.At(i)
		emit(e, h.sequenceFor(e))
	}
}
