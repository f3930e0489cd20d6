package receiver

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

const (
	// Remembered is how many of the latest events, and objects, are always kept
	// in memory. At most twice as many are.
	Remembered = 100_000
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

// recent is a map that forgets its older half when it is full.
type recent struct{ young, old map[string]*entry }

func (m *recent) get(key string) *entry { return cmp.Or(m.young[key], m.old[key]) }

func (m *recent) put(key string, e *entry) {
	if m.young == nil || len(m.young) >= Remembered {
		m.young, m.old = map[string]*entry{}, m.young
	}
	m.young[key] = e
}

// inbox holds the stored events and the state that handling them has built.
// Its entries do not change once they are in it.
type inbox struct {
	habits *habits
	queue  chan *entry

	mu      sync.Mutex
	file    *store
	keys    recent
	objects recent
	handled []*entry
	highest int64 // sequence
}

func openInbox(path string, h *habits) (*inbox, error) {
	b := &inbox{habits: h}
	var waiting []*entry
	if path != "" {
		var err error
		b.file, err = openStore(path, func(e *entry) {
			if !h.forgetsIDs {
				b.keys.put(e.Key, e)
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
	return b.keys.get(key) != nil
}

// mark makes a key known without storing any event.
func (b *inbox) mark(key string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.keys.put(key, &entry{})
}

func (b *inbox) held(object string) *entry {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.objects.get(object)
}

// add stores e unless its key is known, and handles it or queues it.
func (b *inbox) add(e *entry) (outcome string, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case !e.unchecked && b.keys.get(e.Key) != nil:
		return Duplicate, nil
	case b.habits.globalSequence && e.Sequence != 0 && e.Sequence < b.highest:
		return Ignored, nil
	case e.Waiting && len(b.queue) == cap(b.queue):
		return "", errors.New("the queue is full")
	}
	if err := b.file.append(e); err != nil {
		return "", err
	}
	b.keys.put(e.Key, e)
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
	if len(b.handled) == 2*Remembered {
		b.handled = slices.Delete(b.handled, 0, Remembered)
	}
	b.handled = append(b.handled, e)
	b.highest = max(b.highest, e.Sequence)
	if held := b.objects.get(e.Object); e.Object != "" && (held == nil || b.habits.newer(e, held)) {
		b.objects.put(e.Object, e)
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
	objects := map[string]*entry{}
	b.mu.Lock()
	maps.Copy(objects, b.objects.old)
	maps.Copy(objects, b.objects.young)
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
