package stores

import (
	"bytes"
	"context"
	"slices"
	"strings"
)

// state is the place where the receiver keeps each card's current event.
type state struct {
	placeKey
	// cells are those that have named a card or an event. No others are read out.
	cells map[string]bool
}

func (st *state) holds(f *found) bool { return st != nil && st.placeKey == f.placeKey() }

// FindState looks for the place where a card's newer event has replaced its older
// one, and keeps it for ReadState. Each survey was made once its event was
// finished. Other is a finished event of another card, which the place must still hold.
func (s *Stores) FindState(before, after *Survey, older, newer, other string) (Place, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var best *found
	for _, f := range after.items {
		key, e := f.placeKey(), s.events.get(newer)
		if !slices.Contains(f.named, e) || after.shows(key, older) || !before.shows(key, older) || !after.shows(key, other) {
			continue
		}
		// A title shows more than an id.
		if best == nil || len(f.marked) > len(best.marked) {
			best = f
		}
	}
	if best == nil {
		return Place{}, false
	}
	s.history.state = &state{placeKey: best.placeKey(), cells: map[string]bool{}}
	for _, c := range best.cells {
		o := ownersOf(s.events.meanings(hexRuns([]byte(c.text))))
		s.history.state.cells[c.name] = len(o.named)+len(o.cards) > 0
	}
	return Place{best.store.Name, best.place}, true
}

func (v *Survey) shows(key placeKey, eventID string) bool {
	e := v.stores.events.get(eventID)
	return slices.ContainsFunc(v.items, func(f *found) bool {
		return f.placeKey() == key && slices.Contains(f.named, e) && len(ownersOf(v.stores.events.meanings(f.plainRuns())).named) > 0
	})
}

// plainRuns leaves out what is encoded, which the reader of a source would not find.
func (it *item) plainRuns() []string {
	var runs []string
	for _, c := range it.cells {
		runs = append(runs, hexRuns([]byte(c.text))...)
	}
	return runs
}

// ReadState returns the place that FindState found, with a line for each card.
func (s *Stores) ReadState(ctx context.Context) ([]byte, error) {
	s.mu.Lock()
	st := s.history.state
	s.mu.Unlock()
	items, err := st.database.readPlace(ctx, st.place, s.events.words())
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	oneLine := strings.NewReplacer("\n", `\n`, "\r", `\r`)
	for _, it := range items {
		var parts []string
		if name := ownersOf(s.events.meanings(hexRuns([]byte(it.name)))); len(name.cards) > 0 {
			parts = append(parts, strings.ReplaceAll(it.name, nameSeparator, " "))
		}
		for _, c := range it.cells {
			if st.cells[c.name] {
				parts = append(parts, c.text)
			}
		}
		text.WriteString(oneLine.Replace(strings.Join(parts, " | ")) + "\n")
	}
	return text.Bytes(), nil
}

// nameSeparator stands between the parts of an item's name.
const nameSeparator = "\x1f"
