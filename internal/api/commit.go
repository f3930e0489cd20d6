package api

import (
	"time"

	"github.com/sursa-sim/sursa-sim/internal/store"
	"github.com/sursa-sim/sursa-sim/sender"
)

// Store keeps rows in named tables. It is a *store.DB, except in tests.
type Store interface {
	Scan(table string, visit func(key, value []byte) error) error
	Commit(rows []store.Row) error
	Append(rows []store.Row) error
}

// edit is a row to store, or with no row, a key to delete.
type edit struct {
	table, key string
	row        row
}

// unsaved is what the next commit must store. It is nil without a Store, and its
// methods then do nothing.
type unsaved struct {
	edits []edit
	// webhooks have changed. Their rows are made at the commit, because a sink
	// must not call the engine.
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
		s.syncWanted.Store(true) // whichever flush takes this change must commit it
		return f()
	}()
	if err != nil {
		return err
	}
	return s.commit()
}

// commit puts all that has happened so far on disk.
func (s *Server) commit() error {
	s.syncWanted.Store(true)
	return s.save()
}

// save makes all that has happened so far survive a kill. It waits for the disk
// only if a commit is wanted too. After a failure nothing more is stored, sent
// or acknowledged.
func (s *Server) save() error {
	err := s.flushes.do(s.flush)
	if err != nil {
		s.fail(err)
	}
	return err
}

// flush stores what is unsaved, and then lists and sends the new events.
func (s *Server) flush() error {
	var edits []edit
	var lastEvent int64
	s.changing.Lock()
	toDisk := s.syncWanted.Swap(false)
	prepared := s.prepared
	s.prepared = nil
	s.inspect(func(v sender.View) { edits, lastEvent = s.takeUnsaved(v), s.feed.last })
	s.changing.Unlock()

	if s.config.Store != nil {
		if err := writeEdits(s.config.Store, edits, toDisk); err != nil {
			return &storeError{err}
		}
		s.unsynced.Store(!toDisk)
	}
	s.locked(func() { s.feed.shown = lastEvent })
	if len(prepared) > 0 {
		_ = s.engine.Enqueue(prepared...) // they are accepted even if the engine is stopping
	}
	return nil
}

func writeEdits(to Store, edits []edit, toDisk bool) (err error) {
	rows := make([]store.Row, len(edits))
	for i, e := range edits {
		rows[i] = store.Row{Table: e.table, Key: []byte(e.key)}
		if e.row == nil {
			continue
		}
		if rows[i].Value, err = e.row.encode(); err != nil {
			return err
		}
	}
	if toDisk {
		return to.Commit(rows)
	}
	return to.Append(rows)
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
