// Package sighting finds a run's events in text of any layout: by id, by the mark
// in the title, or by a title that a scenario chose. It takes one pass, whatever
// the number of events.
package sighting

import (
	"slices"
	"strings"
	"sync"

	"github.com/sursa-sim/sursa-sim/sender"
)

// Ids and marks are looked up by their hex digits alone, so that neither letter
// case nor an escaped underscore can hide one.
const (
	idDigits   = 32
	markDigits = 12
	cardDigits = 16
	markPrefix = "mk"
	// mostQuoted bounds the events whose lines are kept for findings.
	mostQuoted = 2000
)

// NewMark returns a word that is one event's own.
func NewMark() string { return sender.NewID(markPrefix, markDigits/2) }

// Event says how an event can be recognised.
type Event struct {
	ID, ObjectID string
	Mark         string
	// Title is given if it has no mark, and was chosen by the scenario.
	Title string
	// Pinned is set if its card may be known from an earlier run.
	Pinned bool
}

type target struct {
	Event
	quoted bool
}

// Index holds the events to look for. It is safe for concurrent use.
type Index struct {
	mu sync.RWMutex
	// byDigits holds events by id, and words those whose id is not of the usual form.
	byDigits map[string]*target
	words    trie
	byID     map[string]*target
	// byMark lists the events that share a mark, and byTitle a title, oldest first.
	byMark, byTitle map[string][]*target
	titles          trie
	// titled holds the events that have a Title, by the digits of their card's id.
	titled map[string][]*target
}

// NewIndex returns an empty Index.
func NewIndex() *Index {
	x := &Index{}
	x.Forget()
	return x
}

// Forget drops all events but those with the given ids.
func (x *Index) Forget(keep ...string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	old := x.byID
	x.byDigits, x.byID = map[string]*target{}, map[string]*target{}
	x.byMark, x.byTitle, x.titled = map[string][]*target{}, map[string][]*target{}, map[string][]*target{}
	x.words, x.titles = trie{}, trie{}
	for _, id := range keep {
		if t := old[id]; t != nil {
			x.add(t)
		}
	}
}

// Add looks for an event from now on. If quote is set, its lines are always kept.
func (x *Index) Add(e Event, quote bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.add(&target{Event: e, quoted: quote || len(x.byID) < mostQuoted})
}

func (x *Index) add(t *target) {
	x.byID[t.ID] = t
	x.addID(t.ID, t)
	if t.Mark != "" {
		digits := strings.TrimPrefix(t.Mark, markPrefix)
		x.byMark[digits] = append(x.byMark[digits], t)
	} else if t.Title != "" {
		x.addTitle(t.Title)
		x.byTitle[t.Title] = append(x.byTitle[t.Title], t)
		card := cardKey(t.ObjectID)
		x.titled[card] = append(x.titled[card], t)
	}
}

// Alias makes a further id count as an event's own.
func (x *Index) Alias(alias, id string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.addID(alias, x.byID[id])
}

func (x *Index) addID(id string, t *target) {
	id = strings.ToLower(id)
	if digits := trailingHex(id); len(digits) == idDigits {
		x.byDigits[digits] = t
		return
	}
	x.words.add(id, t.ID)
}

// Expect counts a title before any event has it, to learn how often it stood there already.
func (x *Index) Expect(title string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.addTitle(title)
}

func (x *Index) addTitle(title string) {
	x.titles.add(strings.ToLower(title), title)
	// Where a source shows it with no escaping, what looks like an escape is undone too.
	x.titles.add(Plain(title), title)
}

// cardKey is the part of a card's id by which it is found.
func cardKey(objectID string) string {
	if digits := trailingHex(objectID); len(digits) == cardDigits {
		return digits
	}
	return strings.ToLower(objectID)
}

func trailingHex(s string) string {
	start := len(s)
	for start > 0 && isHex[s[start-1]] {
		start--
	}
	return s[start:]
}

// Find returns the events that a short text names, and the text from the first
// mark in it on. An id counts for more than a mark.
func (x *Index) Find(text string) (ids []string, excerpt string) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	found := newCounts()
	x.scan([]byte(text), found, false)
	titled := map[*target]bool{}
	for digits := range found.marks {
		for _, t := range x.byMark[digits] {
			titled[t] = true
		}
	}
	// A receiver that reads the current card shows a newer title beside an older event's id.
	reread := map[string]bool{}
	for t := range found.ids {
		reread[t.ObjectID] = reread[t.ObjectID] || !titled[t]
		ids = append(ids, t.ID)
	}
	for digits, seen := range found.marks {
		sharers := x.byMark[digits]
		if !slices.ContainsFunc(sharers, func(t *target) bool { return reread[t.ObjectID] || slices.Contains(ids, t.ID) }) {
			ids = append(ids, sharers[len(sharers)-1].ID)
		}
		if at := strings.Index(text, markPrefix+digits); at >= 0 && seen.count > 0 {
			excerpt = quote([]byte(text[at:]), 0)
		}
	}
	slices.Sort(ids)
	return ids, excerpt
}
