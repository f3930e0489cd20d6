package capture

import (
	"maps"
	"slices"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// plan is what a run set out to send. Send and replay queue only a few
// events ahead, so those further behind a pause have no record at all.
type plan struct {
	command string
	// deliveries is shared equally by the webhooks.
	deliveries int
	// queued counts the deliveries of each webhook that have a record.
	queued map[string]int
	// lastID is that of each webhook's last event, and repeats is set if one event
	// is sent over and over, as with --raw and --count.
	lastID  map[string]string
	repeats bool
}

func newPlan(r *record.Run) plan {
	return plan{command: r.Command, deliveries: r.Deliveries, queued: map[string]int{}, lastID: map[string]string{}}
}

func (p *plan) add(d *record.Delivery) {
	if p.deliveries > 0 {
		p.queued[d.WebhookID]++
		p.repeats = p.repeats || p.lastID[d.WebhookID] == d.EventID
		p.lastID[d.WebhookID] = d.EventID
	}
}

// unqueued counts the planned events that have no record, in a journal that
// names so many events up to the end of this run.
func (p *plan) unqueued(named int) int {
	if len(p.queued) == 0 {
		return 0
	}
	events := p.deliveries / len(p.queued)
	switch {
	case p.command == "replay": // its events may be those of earlier runs in the journal
		return max(events-named, 0)
	case p.command == "send" && !p.repeats:
		return max(events-slices.Max(slices.Collect(maps.Values(p.queued))), 0)
	}
	return 0
}
