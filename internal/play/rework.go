package play

import (
	"regexp"
	"time"
)

// After a burst, a queue may hold many more jobs for events that have been handled, such
// as a sweep's repeats. They show in no source, and a new event waits behind them all.

var anyEventID = regexp.MustCompile(`evt_[0-9a-f]{32}`)

// mostNamed bounds the event ids that are kept between two looks at them.
const mostNamed = 256

// rework is the latest handled event to which the receiver has been seen to turn again.
type rework struct {
	eventID string
	since   time.Time
}

// noteRework looks at what the receiver has worked on. Only a change of event counts,
// since a worker that is stuck on one is busy too.
func (w *wait) noteRework() {
	for _, id := range w.player.traffic.takeNamed() {
		if id != w.rework.eventID && w.player.Judge().Shown(id) {
			w.rework = rework{id, time.Now()}
		}
	}
}

// advanced returns when the receiver last came nearer to what is awaited.
func (w *wait) advanced() time.Time {
	// Rework may go round for ever, and holds nothing up once a later event has shown.
	counts := w.player.Settle == 0 && w.rework.since.Sub(w.progressed) < slowestTimer && !w.search.isOvertaken()
	if counts && w.rework.since.After(w.progressed) {
		return w.rework.since
	}
	return w.progressed
}
