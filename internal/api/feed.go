package api

import (
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender"
)

// retention is how long the feed keeps an event (guide §7). Ended deliveries
// and idempotency keys are kept as long.
const retention = 30 * simtime.Day

func expired(since, now simtime.Time) bool { return now >= since.Add(retention) }

// event is an event that the Server keeps.
type event struct {
	*sender.Event
	// position counts events from 1 as they arrive. It is zero for one that is
	// known only from records.
	position int64
	arrived  simtime.Time
	// holders counts its references: one for the feed, and one for each delivery.
	holders int
	// objectDeleted is set on a stored event after which its object was deleted.
	objectDeleted bool
}

// feed holds the events in the order of their arrival, and their objects.
type feed struct {
	blocks  []*block
	byID    map[string]*event
	objects map[objectKey]object
	// earlier holds the objects from before the last Forget.
	earlier map[objectKey]object
	// last is the latest position. Pages stop at shown, the latest that has been stored.
	last, shown int64
	// removed counts deletions from the maps, which are rebuilt when mostly empty.
	removed int
}

const blockSize = 1024

// block is a run of the feed with an index. created_at need not rise along the
// feed, so a page finds its events by passing over whole blocks.
type block struct {
	events []*event
	// typeOf and created repeat what a filter reads, packed for a fast scan.
	typeOf  []uint16
	created []int64
	types   []blockType
}

type blockType struct {
	name   string
	newest int64
}

func newFeed() feed { return feed{byID: map[string]*event{}, objects: map[objectKey]object{}} }

func (f *feed) add(e *event) {
	if n := len(f.blocks); n == 0 || len(f.blocks[n-1].events) == blockSize {
		f.blocks = append(f.blocks, &block{})
	}
	b, created := f.blocks[len(f.blocks)-1], e.CreatedAt.Unix()
	t := slices.IndexFunc(b.types, func(t blockType) bool { return t.name == e.Type })
	if t < 0 {
		t = len(b.types)
		b.types = append(b.types, blockType{e.Type, created})
	}
	b.types[t].newest = max(b.types[t].newest, created)
	b.events = append(b.events, e)
	b.typeOf = append(b.typeOf, uint16(t))
	b.created = append(b.created, created)
	f.byID[e.ID] = e
	f.noteObject(e)
	e.holders++
}

// dropWhile takes events off the start of the feed while gone is true of them,
// and hands each to release.
func (f *feed) dropWhile(gone func(*event) bool, release func(*event)) {
	for len(f.blocks) > 0 && gone(f.blocks[0].events[0]) {
		b := f.blocks[0]
		e := b.events[0]
		b.events[0] = nil
		b.events, b.typeOf, b.created = b.events[1:], b.typeOf[1:], b.created[1:]
		if len(b.events) == 0 {
			f.blocks[0] = nil
			f.blocks = f.blocks[1:]
		}
		if f.byID[e.ID] == e {
			delete(f.byID, e.ID)
			f.removed++
		}
		release(e)
	}
	if f.removed > len(f.byID)+len(f.objects) {
		f.byID, f.objects, f.removed = shrunk(f.byID), shrunk(f.objects), 0
	}
}

// shrunk copies a map, because a Go map keeps the memory of its deleted entries.
func shrunk[K comparable, V any](m map[K]V) map[K]V {
	small := make(map[K]V, len(m))
	maps.Copy(small, m)
	return small
}

// get returns the event that has an id at now, or nil.
func (f *feed) get(id string, now simtime.Time) *event {
	if e := f.byID[id]; e != nil && !expired(e.arrived, now) {
		return e
	}
	return nil
}

// filter chooses events. The zero value of patterns takes every type.
type filter struct {
	patterns []string
	// since is the earliest created_at, in Unix seconds.
	since int64
}

const anyTime = math.MinInt64

func (q filter) takes(t blockType) bool {
	return t.newest >= q.since && (len(q.patterns) == 0 || slices.ContainsFunc(q.patterns, func(p string) bool { return sender.Match(p, t.name) }))
}

// find returns up to n events that come after a position and pass a filter.
func (f *feed) find(q filter, after int64, n int, now simtime.Time) []*event {
	ahead := func(e *event) bool { return e.position > after && !expired(e.arrived, now) }
	first := sort.Search(len(f.blocks), func(i int) bool { return ahead(f.blocks[i].events[len(f.blocks[i].events)-1]) })
	var found []*event
	var wanted []bool
	for _, b := range f.blocks[first:] {
		wanted = wanted[:0]
		for _, t := range b.types {
			wanted = append(wanted, q.takes(t))
		}
		if !slices.Contains(wanted, true) {
			continue
		}
		for i, t := range b.typeOf {
			if !wanted[t] || b.created[i] < q.since || !ahead(b.events[i]) {
				continue
			}
			if b.events[i].position > f.shown || len(found) == n {
				return found
			}
			found = append(found, b.events[i])
		}
	}
	return found
}

// addEvent numbers and stores an event. A test event stays out of the feed, so
// the caller must add a delivery of it, or its row would never be deleted.
func (s *Server) addEvent(e *sender.Event, now simtime.Time) *event {
	s.feed.last++
	kept := &event{Event: e, position: s.feed.last, arrived: now}
	if !e.Test {
		s.feed.add(kept)
	}
	s.unsaved.put(eventsTable, numberKey(kept.position), kept)
	return kept
}

// release forgets an event once nothing holds it.
func (s *Server) release(e *event) {
	e.holders--
	if e.holders > 0 || e.position == 0 {
		return
	}
	if !e.Test {
		s.feed.releaseObject(e)
	}
	s.unsaved.delete(eventsTable, numberKey(e.position))
}

// AddToFeed puts events in the feed and delivers nothing. One that is there
// already, or that the feed would not hold, is skipped.
func (s *Server) AddToFeed(events []*sender.Event) error {
	return s.change(func() error {
		s.inspect(func(v sender.View) {
			for _, e := range events {
				if !e.Test && e.Data != "" && s.feed.byID[e.ID] == nil {
					s.addEvent(e, v.Now())
				}
			}
		})
		return nil
	})
}
