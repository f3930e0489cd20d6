package stores

import (
	"context"
	"maps"
	"slices"
	"time"
)

// Survey is what was new in the stores at one moment.
type Survey struct {
	stores *Stores
	items  []*found
	// unread names the stores that could not be read, in whole or in part.
	unread []string
}

// found is an item with all that is known of it.
type found struct {
	*item
	*past
	store    *store
	database database
	owners
	forms func() *forms
}

// placeKey and itemKey tell places and items apart across all the stores.
type placeKey struct {
	database database
	place    string
}

type itemKey struct {
	database database
	name     string
}

func (f *found) placeKey() placeKey { return placeKey{f.database, f.place} }

// past is what earlier surveys saw of an item.
type past struct {
	habits    *habits
	firstSeen time.Time
	// contents is the item's digest when runs and lastOutline were taken from it.
	contents    uint64
	runs        []string
	lastOutline outline
	// sampleOf is the ordinary event that left it, if one did.
	sampleOf *event
	// atWork is set if it was there, as it is now, in the midst of that event's work.
	atWork bool
}

// habits are what ordinary events have shown of a table or a kind of key.
type habits struct {
	// passing are the outlines that their items had for a while, and finished those that stayed.
	passing, finished []outline
	// changing holds the cells that differ between the two.
	changing map[string]bool
	// named is set once an item here has named an event, and nameless once an
	// ordinary event has left one that did not.
	named, nameless bool
	// holdsBody is set if an event's title was here before its work was done.
	holdsBody bool
}

// history is what the surveys have learnt.
type history struct {
	items  map[itemKey]*past
	places map[placeKey]*habits
	// telling is set once an event in the midst of its work has looked unlike a finished one.
	telling bool
	state   *state
}

func newHistory() history {
	return history{items: map[itemKey]*past{}, places: map[placeKey]*habits{}}
}

// forget keeps what has been learnt of each place.
func (h *history) forget() {
	for _, p := range h.items {
		if p.sampleOf != nil {
			p.habits.finished = append(p.habits.finished, p.lastOutline)
		}
	}
	clear(h.items)
}

// Survey reads what is new in the stores.
func (s *Stores) Survey(ctx context.Context) *Survey {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.survey(ctx)
}

func (s *Stores) survey(ctx context.Context) *Survey {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	v, words := &Survey{stores: s}, s.events.words()
	for _, st := range s.stores {
		opened, whole := st.opened()
		for _, db := range opened {
			items, err := db.read(ctx, words)
			if err != nil {
				whole = false
				continue
			}
			v.items = append(v.items, s.recall(st, db, items)...)
		}
		if !whole {
			v.unread = append(v.unread, st.Name)
		}
	}
	followReferences(v.items)
	byPlace := map[*habits]func() *forms{}
	for _, f := range v.items {
		if byPlace[f.habits] == nil {
			byPlace[f.habits] = s.history.formsOf(f.habits)
		}
		f.forms = byPlace[f.habits]
	}
	return v
}

// recall joins the items of a database with their past, and brings that up to date.
func (s *Stores) recall(st *store, db database, items []*item) []*found {
	h := &s.history
	all, present := make([]*found, len(items)), make(map[*past]bool, len(items))
	for i, it := range items {
		f := &found{item: it, store: st, database: db, past: h.items[itemKey{db, it.name}]}
		if f.past == nil {
			f.past = &past{habits: h.habitsOf(f.placeKey()), firstSeen: time.Now()}
			h.items[itemKey{db, it.name}] = f.past
		}
		before := f.lastOutline
		if digest := it.digest(); digest != f.contents || before == nil {
			f.contents, f.runs, f.lastOutline = digest, it.hexRuns(), it.outline()
		}
		f.owners = ownersOf(s.events.meanings(f.runs))
		f.habits.named = f.habits.named || len(f.named) > 0
		switch {
		case f.sampleOf == nil:
		case len(f.named) > 0 && !slices.Contains(f.named, f.sampleOf):
			f.sampleOf = nil // a later event has taken it over, as it does a card's row
		case !maps.Equal(before, f.lastOutline):
			h.passed(f.past, before, f.lastOutline)
		}
		all[i], present[f.past] = f, true
	}
	for key, p := range h.items {
		if key.database == db && !present[p] {
			if p.sampleOf != nil {
				h.passed(p, p.lastOutline, nil)
			}
			delete(h.items, key)
		}
	}
	return all
}

func (it *item) hexRuns() []string {
	const layers = 2
	runs := unpackedRuns([]byte(it.name), layers)
	for _, c := range it.cells {
		runs = append(runs, unpackedRuns([]byte(c.text), layers)...)
	}
	return runs
}

func (h *history) habitsOf(key placeKey) *habits {
	if h.places[key] == nil {
		h.places[key] = &habits{changing: map[string]bool{}}
	}
	return h.places[key]
}

// passed notes that an ordinary event's item has changed, or gone.
func (h *history) passed(p *past, from, to outline) {
	p.habits.passing = append(p.habits.passing, from)
	for name, value := range to {
		if was, wasSet := from[name]; wasSet && was != value {
			p.habits.changing[name] = true
		}
	}
	h.telling = h.telling || p.atWork
	p.atWork = false
}
