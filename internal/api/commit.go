package api

import (
	"time"

	"github.com/sursa-sim/sursa-sim/sender"
)

// Store keeps rows in named tables.
type Store interface {
	// Scan visits a table in the order of its keys. The slices are only lent.
	Scan(table string, visit func(key, value []byte) error) error
	// Commit stores all that write puts, or none of it, and returns once that is
	// on disk. A nil value deletes its key.
	Commit(write func(put func(table string, key, value []byte) error) error) error
}

// edit is a row to store, or with no row, a key to delete.
type edit struct {
	table, key string
	row        row
}

// unsaved is what the next commit must store. A nil one takes no notes.
type unsaved struct {
	edits []edit
	// webhooks are read from the engine at the commit, which a sink cannot do.
	webhooks map[*webhook]struct{}
}

func newUnsaved() *unsaved { return &unsaved{webhooks: map[*webhook]struct{}{}} }

func (u *unsaved) put(table, key string, r row) {
	if u != nil {
		u.edits = append(u.edits, edit{table, key, r})
	}
}

func (u *unsaved) delete(table, key string) { u.put(table, key, nil) }

func (u *unsaved) webhook(w *webhook) {
	if u != nil {
		u.webhooks[w] = struct{}{}
	}
}

func (u *unsaved) delivery(w *webhook, d *delivery) {
	if u != nil {
		u.put(deliveriesTable, numberKey(d.ID), &deliveryRow{*d, w.id, d.event.position})
		u.webhook(w)
	}
}

// change runs f as one indivisible change, and returns once that is stored and
// its deliveries are queued. If f fails, it must have changed nothing.
func (s *Server) change(f func() error) error {
	err := func() error {
		s.changing.Lock()
		defer s.changing.Unlock()
		return f()
	}()
	if err != nil {
		return err
	}
	return s.commit()
}

// commit stores all that has happened so far. After a failure nothing more is
// stored, sent or acknowledged.
func (s *Server) commit() error {
	err := s.commits.do(s.flush)
	if err != nil {
		s.fail(err)
	}
	return err
}

func (s *Server) flush() error {
	var edits []edit
	var lastEvent int64
	s.changing.Lock()
	prepared := s.prepared
	s.prepared = nil
	s.inspect(func(v sender.View) { edits, lastEvent = s.takeUnsaved(v), s.feed.last })
	s.changing.Unlock()

	if s.config.Store != nil {
		if err := save(s.config.Store, edits); err != nil {
			return &storeError{err}
		}
	}
	s.locked(func() { s.feed.shown = lastEvent })
	if len(prepared) > 0 {
		_ = s.engine.Enqueue(prepared...) // they are accepted even if the engine is stopping
	}
	return nil
}

func save(store Store, edits []edit) error {
	return store.Commit(func(put func(table string, key, value []byte) error) (err error) {
		for _, e := range edits {
			var value []byte
			if e.row != nil {
				if value, err = e.row.encode(); err != nil {
					return err
				}
			}
			if err := put(e.table, []byte(e.key), value); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Server) takeUnsaved(v sender.View) []edit {
	u := s.unsaved
	if u == nil {
		return nil
	}
	s.unsaved = newUnsaved()
	for w := range u.webhooks {
		if state, ok := v.Webhook(w.id); ok {
			u.put(webhooksTable, w.id, newWebhookRow(w, state, v))
		}
	}
	u.put(clockTable, clockTable, &clockRow{v.Now(), time.Now().UTC(), v.LastDeliveryID(), s.feed.last, s.lastWebhook})
	return u.edits
}

// storeError is a Store's failure to write.
type storeError struct{ error }

func (e *storeError) Unwrap() error { return e.error }
