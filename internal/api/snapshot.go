package api

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// The bounds of a snapshot.
const (
	recentRecords = 500
	recentBytes   = 8 << 20
	// These are divided among the webhooks. Each gets at least one pending and one ended delivery.
	snapshotPending = 5000
	snapshotEnded   = 200
)

// memoryOf is about how much memory a record holds.
func memoryOf(r record.Record) int {
	if a, ok := r.(*record.Attempt); ok {
		return 1200 + a.Size()
	}
	return 200
}

// recent holds the latest attempts and cancellations as full records, requests included.
type recent struct {
	records []record.Record
	bytes   int
}

func (r *recent) add(latest record.Record) {
	if _, deliveryID := deliveryOf(latest); deliveryID == 0 {
		return
	}
	r.records = append(r.records, latest)
	r.bytes += memoryOf(latest)
	for len(r.records) > recentRecords || r.bytes > recentBytes {
		r.bytes -= memoryOf(r.records[0])
		r.records[0] = nil
		r.records = r.records[1:]
	}
}

// deliveryOf returns the delivery that a record attempts or cancels.
func deliveryOf(r record.Record) (webhookID string, deliveryID int64) {
	switch r := r.(type) {
	case *record.Attempt:
		return r.WebhookID, r.DeliveryID
	case *record.Delivery:
		if r.State == record.Cancelled {
			return r.WebhookID, r.DeliveryID
		}
	}
	return "", 0
}

// snapshotDelivery is a delivery in a snapshot.
type snapshotDelivery struct {
	*delivery
	webhookID string
	// These say which of its records are among the recent ones, so that a snapshot does
	// not send them twice.
	recentAttempts    int
	recentlyCancelled bool
}

// snapshot returns records that describe the present state, for a viewer that
// has missed the earlier ones.
func (s *Server) snapshot(v sender.View) []record.Record {
	records := []record.Record{s.run, v.Clock()}
	deliveries := map[int64]*snapshotDelivery{}
	for hook := range v.Webhooks {
		w := s.addWebhook(hook.ID)
		records = append(records, hook.Record(w.Reason, v.Now()))
		for _, d := range w.aroundHead(max(snapshotEnded/len(s.webhooks), 1), max(snapshotPending/len(s.webhooks), 1)) {
			if !d.unannounced { // its record is still to come, and the viewer would get it twice
				deliveries[d.ID] = &snapshotDelivery{delivery: d, webhookID: hook.ID}
			}
		}
	}
	var latest []record.Record
	for _, r := range s.recent.records {
		webhookID, deliveryID := deliveryOf(r)
		hook, exists := v.Webhook(webhookID)
		d := s.webhooks[webhookID].delivery(deliveryID)
		a, isAttempt := r.(*record.Attempt)
		if !exists || d == nil && (!isAttempt || !a.Extra()) {
			continue
		}
		latest = append(latest, r)
		if d != nil && deliveries[d.ID] == nil {
			deliveries[d.ID] = &snapshotDelivery{delivery: d, webhookID: hook.ID}
		}
		if !isAttempt {
			deliveries[d.ID].recentlyCancelled = true
		} else if !a.Extra() {
			deliveries[d.ID].recentAttempts++
		}
	}
	for _, d := range slices.SortedFunc(maps.Values(deliveries), func(a, b *snapshotDelivery) int { return cmp.Compare(a.ID, b.ID) }) {
		records = d.appendRecords(records)
	}
	return append(records, latest...)
}

// aroundHead returns the deliveries just before the first one that waits, and
// those from it on.
func (w *webhook) aroundHead(before, from int) []*delivery {
	head := len(w.deliveries)
	for left := w.pending; left > 0; {
		head--
		if w.deliveries[head].State == record.Pending {
			left--
		}
	}
	return w.deliveries[max(head-before, 0):min(head+from, len(w.deliveries))]
}

// appendRecords rebuilds the delivery's records that are too old to be among the
// recent ones. Those attempts come without their requests.
func (d *snapshotDelivery) appendRecords(records []record.Record) []record.Record {
	queued := d.forEngine(d.webhookID)
	pending := queued.Record(record.Pending, d.Queued)
	records = append(records, pending)
	for i, a := range d.Attempts[:len(d.Attempts)-d.recentAttempts] {
		r := a.Record(pending)
		r.Attempt = i + 1 // the database does not hold the number
		records = append(records, r)
	}
	if d.State == record.Cancelled && !d.recentlyCancelled {
		records = append(records, queued.Record(record.Cancelled, d.Changed))
	}
	return records
}
