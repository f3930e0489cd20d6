package sighting

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Follower reads one source again and again, and says what has changed.
type Follower struct {
	index  *Index
	source subject.Source
	name   string
	// seen is all that the source holds now, and shown what has been said of each event.
	seen  *counts
	shown map[*target]record.Showing
	// before holds how often each chosen title stood there before its events were made.
	before map[string]int
}

// Follow returns a Follower of a source, whose name is record.SourceHandled or record.SourceState.
func (x *Index) Follow(name string, source subject.Source) *Follower {
	f := &Follower{index: x, source: source, name: name}
	f.seen, f.shown, f.before = newCounts(), map[*target]record.Showing{}, map[string]int{}
	return f
}

// Forget drops what it holds of the events that the Index has forgotten.
func (f *Follower) Forget() {
	f.index.mu.RLock()
	defer f.index.mu.RUnlock()
	maps.DeleteFunc(f.shown, func(t *target, _ record.Showing) bool { return f.index.byID[t.ID] != t })
	maps.DeleteFunc(f.seen.ids, func(t *target, _ *sightings) bool { return f.index.byID[t.ID] != t })
	maps.DeleteFunc(f.seen.marks, func(digits string, _ *sightings) bool { return f.index.byMark[digits] == nil })
	clear(f.seen.inRow)
	clear(f.seen.titles)
	clear(f.before)
}

// Discount takes the titles that the last reading found to be other cards'.
func (f *Follower) Discount(titles []string) {
	f.index.mu.Lock()
	defer f.index.mu.Unlock()
	for _, title := range titles {
		f.before[title] = f.seen.titles[title]
		delete(f.index.byTitle, title)
	}
}

// Read reads the source once.
func (f *Follower) Read(ctx context.Context) (*record.Reading, error) {
	var found *counts
	var appended bool
	err := f.source.Read(ctx, func(text io.Reader, added bool) (err error) {
		appended = added
		found, err = f.index.read(text, f.name == record.SourceState)
		return err
	})
	if err != nil {
		return nil, err
	}
	f.index.mu.RLock()
	defer f.index.mu.RUnlock()
	touched := f.index.named(found)
	if appended {
		f.seen.add(found)
	} else {
		f.seen = found
		for t := range f.shown {
			touched[t] = true
		}
	}
	byTitle := f.byTitle()
	maps.Copy(touched, byTitle)
	reading := &record.Reading{Source: f.name, Shows: map[string]record.Showing{}}
	for t := range touched {
		now, was := f.showing(t, byTitle[t]), f.shown[t]
		if now.IDs == was.IDs && now.Marks == was.Marks || f.index.byID[t.ID] != t {
			continue
		}
		reading.Shows[t.ID], f.shown[t] = now, now
		if now.IDs+now.Marks == 0 {
			delete(f.shown, t)
		}
	}
	return reading, nil
}

// named returns the events whose id or mark a pass has found.
func (x *Index) named(found *counts) map[*target]bool {
	named := map[*target]bool{}
	for t := range found.ids {
		named[t] = true
	}
	for digits := range found.marks {
		for _, t := range x.byMark[digits] {
			named[t] = true
		}
	}
	return named
}

func (t *counts) add(more *counts) {
	addSightings(t.ids, more.ids)
	addSightings(t.marks, more.marks)
	maps.Copy(t.inRow, more.inRow)
	for title, n := range more.titles {
		t.titles[title] += n
	}
}

func addSightings[K comparable](to, more map[K]*sightings) {
	for key, s := range more {
		if old := to[key]; old != nil {
			lines := slices.Concat(old.lines, s.lines)
			s = &sightings{count: old.count + s.count, lines: lines[:min(len(lines), mostLines)]}
		}
		to[key] = s
	}
}

func (f *Follower) showing(t *target, byTitle bool) record.Showing {
	var s record.Showing
	if byTitle {
		s.Marks = 1
	}
	if t.Mark != "" {
		digits := t.Mark[len(markPrefix):]
		if seen := f.seen.marks[digits]; seen != nil {
			s.Marks, s.Lines = f.share(t, f.index.byMark[digits], seen.count), seen.lines
		}
	}
	seen := f.seen.ids[t]
	if seen == nil {
		return s
	}
	s.IDs = seen.count
	// A source may show the title on another line than the id.
	if f.name == record.SourceHandled || s.Lines == nil {
		s.Lines = seen.lines
	}
	return s
}

// share divides the appearances of a mark among the events that have it. In
// --handled an earlier event keeps what it had, and the latest gets the rest.
func (f *Follower) share(t *target, sharers []*target, count int) int {
	if f.name == record.SourceState {
		return count
	}
	for _, earlier := range sharers[:len(sharers)-1] {
		had := min(max(f.shown[earlier].Marks, 1), count)
		if earlier == t {
			return had
		}
		count -= had
	}
	return count
}

// byTitle returns the events that the source shows by a chosen title. Where no row
// ties a title to a card, each appearance beyond those from before stands for one card.
func (f *Follower) byTitle() map[*target]bool {
	shown := maps.Clone(f.seen.inRow)
	placed := map[string]bool{}
	for t := range shown {
		placed[t.ObjectID] = true
	}
	for title, count := range f.seen.titles {
		var current, earlier []*target
		for _, t := range f.index.byTitle[title] {
			life := f.index.titled[cardKey(t.ObjectID)]
			switch {
			case shown[t]:
				count--
			case placed[t.ObjectID]:
			case t.Pinned && f.before[title] > 0: // the earlier appearance may be this card's own
				count, current = count+1, append(current, t)
			case life[len(life)-1] == t:
				current = append(current, t)
			default:
				earlier = append(earlier, t)
			}
		}
		candidates := slices.Concat(current, earlier)
		for _, t := range candidates[:min(max(count-f.before[title], 0), len(candidates))] {
			shown[t] = true
		}
	}
	return shown
}
