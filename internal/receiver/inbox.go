package receiver

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

const (
	// maxEvents bounds the memory. Past it new events are refused, since to
	// forget old ones would be to handle their duplicates again.
	maxEvents = 2_000_000
	// maxWaiting bounds the events that are stored and not yet handled.
	maxWaiting = 10_000
)

// entry is a stored event, and a line of the store.
type entry struct {
	Key        string `json:"key"`
	ID         string `json:"id"`
	Type       string `json:"type"`
	ObjectType string `json:"object_type"`
	Object     string `json:"object"`
	CreatedAt  int64  `json:"created_at"`
	// Sequence is 0 for an event from the feed.
	Sequence int64  `json:"sequence,omitempty"`
	Title    string `json:"title,omitempty"`
	Thin     bool   `json:"thin,omitempty"`
	// Waiting marks an event left to the worker. A second line, without the
	// mark, follows when it has been handled.
	Waiting bool `json:"waiting,omitempty"`

	unchecked bool // add it without looking for its key
	stored    time.Time
}

// A tie goes to the later arrival, since Sursa delivers in order (guide §6).
func byTime(e, held *entry) bool { return e.CreatedAt >= held.CreatedAt }

func bySequence(e, held *entry) bool {
	if e.Sequence == 0 || held.Sequence == 0 {
		return byTime(e, held)
	}
	return e.Sequence >= held.Sequence
}

func byTimeThenSequence(e, held *entry) bool {
	return e.CreatedAt > held.CreatedAt || e.CreatedAt == held.CreatedAt && bySequence(e, held)
}

// inbox holds the stored events and the state that handling them has built.
// Its entries do not change once they are in it.
type inbox struct {
	habits *habits
	queue  chan *entry

	mu      sync.Mutex
	file    *store
	keys    map[string]bool
	objects map[string]*entry
	handled []*entry
	highest int64 // sequence
}

func openInbox(path string, h *habits) (*inbox, error) {
	b := &inbox{habits: h, keys: map[string]bool{}, objects: map[string]*entry{}}
	var waiting []*entry
	if path != "" {
		var err error
		b.file, err = openStore(path, func(e *entry) {
			if !h.forgetsIDs {
				b.keys[e.Key] = true
			}
			if e.Waiting {
				waiting = append(waiting, e)
				return
			}
			// The worker goes in order, so a line can only settle the first.
			if len(waiting) > 0 && waiting[0].ID == e.ID {
				waiting = waiting[1:]
			}
			b.handle(e)
		})
		if err != nil {
			return nil, err
		}
	}
	b.queue = make(chan *entry, max(maxWaiting, len(waiting)))
	for _, e := range waiting {
		b.queue <- e
	}
	return b, nil
}

func (b *inbox) knows(key string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.keys[key]
}

// mark makes a key known without storing any event.
func (b *inbox) mark(key string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.keys[key] = true
}

func (b *inbox) held(object string) *entry {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.objects[object]
}

// add stores e unless its key is known, and handles it or queues it.
func (b *inbox) add(e *entry) (outcome string, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case !e.unchecked && b.keys[e.Key]:
		return Duplicate, nil
	case b.habits.globalSequence && e.Sequence != 0 && e.Sequence < b.highest:
		return Ignored, nil
	case len(b.keys) >= maxEvents:
		return "", errors.New("the inbox is full: start again with a new store")
	case e.Waiting && len(b.queue) == cap(b.queue):
		return "", errors.New("the queue is full")
	}
	if err := b.file.append(e); err != nil {
		return "", err
	}
	b.keys[e.Key] = true
	if e.Waiting {
		e.stored = time.Now()
		b.queue <- e
	} else {
		b.handle(e)
	}
	return Fresh, nil
}

// finish handles an event that was queued.
func (b *inbox) finish(e entry) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	e.Waiting = false
	b.handle(&e)
	return b.file.append(&e)
}

func (b *inbox) handle(e *entry) {
	b.handled = append(b.handled, e)
	b.highest = max(b.highest, e.Sequence)
	if held := b.objects[e.Object]; e.Object != "" && (held == nil || b.habits.newer(e, held)) {
		b.objects[e.Object] = e
	}
}

func (b *inbox) handledText() string {
	b.mu.Lock()
	handled := slices.Clone(b.handled)
	b.mu.Unlock()
	var out strings.Builder
	for _, e := range handled {
		out.WriteString(text.Safe(e.ID+" "+e.Type) + "\n")
	}
	return out.String()
}

func (b *inbox) stateText() string {
	b.mu.Lock()
	objects := maps.Clone(b.objects)
	b.mu.Unlock()
	var out strings.Builder
	for _, id := range slices.Sorted(maps.Keys(objects)) {
		e := objects[id]
		out.WriteString(text.Safe(strings.TrimSpace(id+" "+e.ID+" "+e.Title)) + "\n")
	}
	return out.String()
}

func (b *inbox) close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.file.close()
}
