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
	// maxJobs bounds the events that are stored and not yet handled.
	maxJobs = 10_000
)

// inbox holds the stored events and the state that handling them has built.
// It changes only by entries, each written to its storage first, so that
// applying them again after a restart gives the same inbox.
type inbox struct {
	habits *habits
	// asksAPI leaves to the worker an event that only the API can order.
	asksAPI bool
	// wake tells the worker that the queue has a job.
	wake chan struct{}

	mu      sync.Mutex
	storage storage
	// loaded is set once the storage was read, and started once this start is in it.
	loaded, started bool

	starts    int
	watermark int64
	events    int
	keys      map[string]sighting
	// jobs are the unfinished events, and queue those that the worker has not taken.
	jobs    map[jobID]*entry
	queue   []*entry
	handled []byte
	// objects has the current event of each. These entries never change.
	objects map[string]*entry
}

// sighting is when a key was stored.
type sighting struct {
	event, start int
	stored       int64
}

// jobID tells apart even the copies of one event, which a flaw may queue.
type jobID struct {
	id     string
	stored int64
}

func (e *entry) jobID() jobID { return jobID{e.ID, e.Stored} }

func newInbox(s storage, h *habits, asksAPI bool) *inbox {
	return &inbox{
		habits: h, asksAPI: asksAPI, storage: s, wake: make(chan struct{}, 1),
		keys: map[string]sighting{}, jobs: map[jobID]*entry{}, objects: map[string]*entry{},
	}
}

// load reads the storage, unless it has been read. A database may be down when
// the receiver starts, so whoever needs the inbox tries again.
func (b *inbox) load() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.loaded {
		if err := b.storage.load(b.apply); err != nil {
			return err
		}
		b.queue = slices.DeleteFunc(b.queue, func(e *entry) bool { return b.jobs[e.jobID()] == nil })
		b.loaded = true
	}
	if b.started {
		return nil
	}
	_, err := b.commit(&entry{Step: stepStart})
	b.started = err == nil
	return err
}

// add stores e unless its key is known, and handles it or queues it.
func (b *inbox) add(e *entry) (outcome string, err error) {
	if err := b.load(); err != nil {
		return "", err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	_, known := b.keys[e.Key]
	switch {
	case known && !e.skipsDedupe:
		return Duplicate, nil
	case b.events >= maxEvents:
		return "", errors.New("the inbox is full: start again with a new store")
	case len(b.jobs) >= maxJobs:
		return "", errors.New("the queue is full")
	}
	// An event does not overtake those that wait.
	if len(b.jobs) > 0 || b.asksAPI && b.habits.ties(e, b.objects[e.Object]) {
		e.Waiting = true
	}
	written, err := b.commit(e)
	switch {
	case err != nil:
		return "", err
	case !written:
		return Duplicate, nil
	}
	return Fresh, nil
}

// record makes a change that needs no check for duplicates.
func (b *inbox) record(e *entry) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, err := b.commit(e)
	return err
}

func (b *inbox) commit(e *entry) (written bool, err error) {
	written, err = b.storage.write(e)
	if written && err == nil {
		b.apply(e)
	}
	return written, err
}

func (b *inbox) apply(e *entry) {
	switch e.Step {
	case stepEvent:
		b.remember(e)
		if e.Waiting {
			b.jobs[e.jobID()] = e
			b.enqueue(e)
			return
		}
		b.handle(e)
		delete(b.jobs, e.jobID())
	case stepStart:
		b.starts++
	case stepWatermark:
		b.watermark = e.CreatedAt
	case stepSeen:
		b.remember(e)
	case stepLeased:
		if job := b.jobs[e.jobID()]; job != nil {
			job.LeasedUntil = e.LeasedUntil
		}
	case stepWorked:
		b.remember(e)
		b.handle(e)
	case stepDone:
		delete(b.jobs, e.jobID())
	case stepState:
		b.objects[e.Object] = e
	}
}

func (b *inbox) remember(e *entry) {
	seen, known := b.keys[e.Key]
	if known && seen.stored == e.Stored {
		return
	}
	b.events++
	b.keys[e.Key] = sighting{event: b.events, start: b.starts, stored: e.Stored}
}

func (b *inbox) handle(e *entry) {
	e.start = b.starts
	b.handled = append(b.handled, text.Safe(e.ID+" "+e.Type)+"\n"...)
	if e.Object != "" && b.habits.replaces(e, b.objects[e.Object]) {
		b.objects[e.Object] = e
	}
}

func (b *inbox) enqueue(job *entry) {
	b.queue = append(b.queue, job)
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// putBack returns a job to the end of the queue.
func (b *inbox) putBack(job *entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.enqueue(job)
}

// take returns a copy of the next job, or nil if there is none.
func (b *inbox) take() *entry {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.queue) == 0 {
		return nil
	}
	job := *b.queue[0]
	b.queue = b.queue[1:]
	return &job
}

// age is how long ago a key was stored, by three measures.
type age struct {
	events, restarts int
	time             time.Duration
}

func (b *inbox) ageOf(key string) (a age, known bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	seen, known := b.keys[key]
	return age{events: b.events - seen.event, restarts: b.starts - seen.start, time: time.Since(time.Unix(0, seen.stored))}, known
}

func (b *inbox) knows(key string) bool {
	_, known := b.ageOf(key)
	return known
}

func (b *inbox) held(object string) *entry {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.objects[object]
}

// allHeld returns the current event of each object, by the object's id.
func (b *inbox) allHeld() []*entry {
	b.mu.Lock()
	held := slices.Collect(maps.Values(b.objects))
	b.mu.Unlock()
	slices.SortFunc(held, func(a, b *entry) int { return strings.Compare(a.Object, b.Object) })
	return held
}

func (b *inbox) lastWatermark() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.watermark
}

func (b *inbox) handledText() string {
	b.mu.Lock()
	handled := b.handled // it is only appended to, so it can be copied outside the lock
	b.mu.Unlock()
	return string(handled)
}

func (b *inbox) stateText() string {
	var out strings.Builder
	for _, e := range b.allHeld() {
		if e.isArchive() && b.habits.deletesOnArchive {
			continue
		}
		line := e.Object + " " + e.ID + " " + e.Title
		if e.Reread {
			line = e.Object + " " + e.Title
		}
		out.WriteString(text.Safe(strings.TrimSpace(line)) + "\n")
	}
	return out.String()
}

func (b *inbox) close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.storage.close()
}
