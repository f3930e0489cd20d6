// Package tui is the terminal UI: records go into a Feed, and Run draws it.
package tui

import (
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Feed carries records to the screen. It is safe for concurrent use, and those
// who add to it never wait for a frame to be drawn.
type Feed struct {
	// wall is the wall clock.
	wall    func() time.Time
	changed chan struct{}

	// mu guards the board. It is held while a frame is composed, but not while
	// that is written, so a stalled terminal cannot make the inbox grow.
	mu    sync.Mutex
	board board

	inboxMu sync.Mutex
	inbox   []func(*board)
}

// NewFeed returns an empty Feed.
func NewFeed() *Feed {
	return &Feed{wall: time.Now, changed: make(chan struct{}, 1), board: newBoard()}
}

// Add is a record.Sink. It never fails.
func (f *Feed) Add(r record.Record) error {
	switch r.(type) {
	case *record.Event, *record.Reading:
		return nil
	case *record.Progress:
		// It says whose turn it is, for the incidents that follow, but needs no frame.
		f.enqueue(func(b *board) { b.latest().add(r, time.Time{}) })
		return nil
	}
	wall := f.wall()
	if !f.mu.TryLock() {
		f.post(func(b *board) { b.add(r, wall) })
		return nil
	}
	f.drain()
	f.board.add(r, wall)
	f.mu.Unlock()
	f.wake()
	return nil
}

// Reset drops all that the Feed holds, ahead of a snapshot.
func (f *Feed) Reset() { f.post((*board).reset) }

// Ended says that the command's own work is over, though its engine lives on.
func (f *Feed) Ended() { f.post(func(b *board) { b.latest().ended = true }) }

// SetStatus says how the source of the records is doing. While it is down, the
// clock stands still.
func (f *Feed) SetStatus(status string, down bool) {
	wall := f.wall()
	f.post(func(b *board) {
		b.status, b.down = status, down
		if down {
			b.latest().clock.stop(wall)
		}
	})
}

// Backdate says when the latest record was written, if that was before it was added.
func (f *Feed) Backdate(written time.Time) {
	f.post(func(b *board) { b.latest().backdate(written) })
}

// Attempt returns an attempt of a delivery with its request, or nil if the Feed
// holds none.
func (f *Feed) Attempt(webhookID string, deliveryID int64) *record.Attempt {
	b := f.lock()
	defer f.mu.Unlock()
	if d := b.latest().Find(webhookID, deliveryID); d != nil {
		for _, t := range d.Attempts {
			if t.Whole != nil && !t.Extra() {
				return t.Whole
			}
		}
	}
	return nil
}

// lock takes f.mu and brings the board up to date.
func (f *Feed) lock() *board {
	f.mu.Lock()
	f.drain()
	return &f.board
}

// post has the board changed before the next frame, and asks for that frame.
func (f *Feed) post(change func(*board)) {
	f.enqueue(change)
	f.wake()
}

func (f *Feed) enqueue(change func(*board)) {
	f.inboxMu.Lock()
	f.inbox = append(f.inbox, change)
	f.inboxMu.Unlock()
}

func (f *Feed) drain() {
	f.inboxMu.Lock()
	changes := f.inbox
	f.inbox = nil
	f.inboxMu.Unlock()
	for _, change := range changes {
		change(&f.board)
	}
}

func (f *Feed) wake() {
	select {
	case f.changed <- struct{}{}:
	default:
	}
}
