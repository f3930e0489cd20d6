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
	// The webhooks share these deliveries, and each gets at least one of either.
	snapshotPending = 5000
	snapshotEnded   = 200
)

// weight is about how much memory a record holds.
func weight(r record.Record) int {
	if a, ok := r.(*record.Attempt); ok {
		return 1200 + a.Size()
	}
	return 200
}

// recent holds the latest attempts and cancellations whole.
type recent struct {
	records []record.Record
	bytes   int
}

func (r *recent) add(latest record.Record) {
	if _, deliveryID := concerns(latest); deliveryID == 0 {
		return
	}
	r.records, r.bytes = append(r.records, latest), r.bytes+weight(latest)
	for len(r.records) > recentRecords || r.bytes > recentBytes {
		r.bytes -= weight(r.records[0])
		r.records[0] = nil
		r.records = r.records[1:]
	}
}

// concerns returns the delivery that a record attempts or cancels.
func concerns(r record.Record) (webhookID string, deliveryID int64) {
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

// pictured is a delivery in a snapshot.
type pictured struct {
	*delivery
	webhookID string
	// whole counts its attempts that are among the recent records, and cancelled
	// is set if its cancellation is.
	whole     int
	cancelled bool
}

// snapshot returns the records from which a viewer can follow the live ones.
func (s *Server) snapshot(v sender.View) []record.Record {
	records := []record.Record{s.run, v.Clock()}
	deliveries := map[int64]*pictured{}
	for hook := range v.Webhooks {
		w := s.addWebhook(hook.ID)
		records = append(records, hook.Record(w.Reason, v.Now()))
		for _, d := range w.aroundHead(max(snapshotEnded/len(s.webhooks), 1), max(snapshotPending/len(s.webhooks), 1)) {
			if !d.unannounced { // or the viewer would get it twice
				deliveries[d.ID] = &pictured{delivery: d, webhookID: hook.ID}
			}
		}
	}
	var latest []record.Record
	for _, r := range s.recent.records {
		webhookID, deliveryID := concerns(r)
		hook, exists := v.Webhook(webhookID)
		d := s.webhooks[webhookID].delivery(deliveryID)
		a, isAttempt := r.(*record.Attempt)
		if !exists || d == nil && (!isAttempt || !a.Extra()) {
			continue
		}
		latest = append(latest, r)
		if d != nil && deliveries[d.ID] == nil {
			deliveries[d.ID] = &pictured{delivery: d, webhookID: hook.ID}
		}
		if !isAttempt {
			deliveries[d.ID].cancelled = true
		} else if !a.Extra() {
			deliveries[d.ID].whole++
		}
	}
	for _, d := range slices.SortedFunc(maps.Values(deliveries), func(a, b *pictured) int { return cmp.Compare(a.ID, b.ID) }) {
		records = d.appendRecords(records)
	}
	return append(records, latest...)
}

// aroundHead returns the deliveries just before the first one that waits, and
// those from it on.
func (w *webhook) aroundHead(before, from int) []*delivery {
	head := len(w.deliveries)
	for left := w.pending; left > 0; {
		if head--; w.deliveries[head].State == record.Pending {
			left--
		}
	}
	return w.deliveries[max(head-before, 0):min(head+from, len(w.deliveries))]
}

// appendRecords appends what the recent records do not tell of the delivery. Its
// older attempts come without their requests.
func (d *pictured) appendRecords(records []record.Record) []record.Record {
	queued := d.forEngine(d.webhookID)
	records = append(records, queued.Record(record.Pending, d.Queued))
	for i, a := range d.Attempts[:len(d.Attempts)-d.whole] {
		r := &record.Attempt{
			WebhookID: d.webhookID, DeliveryID: d.ID, EventID: d.event.ID, EventType: d.event.Type, Sequence: d.Sequence,
			Attempt: i + 1, ElapsedS: a.ElapsedS, Status: a.Status, Error: a.Error, DurationMS: a.DurationMS,
			Outcome: a.Outcome, WaitS: a.WaitS, NominalS: a.NominalS, JitteredS: a.JitteredS, RetryAfterS: a.RetryAfterS,
			Injected: a.Injected, Failures: a.Failures,
		}
		if a.Error != "" {
			r.Detail = a.Text
		} else {
			r.Response = &record.Response{Status: a.Status, Body: a.Text}
		}
		records = append(records, r)
	}
	if d.State == record.Cancelled && !d.cancelled {
		records = append(records, queued.Record(record.Cancelled, d.Changed))
	}
	return records
}
