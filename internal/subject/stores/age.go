package stores

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// leaseColumn matches the names of times that a receiver takes from its own
// clock. They are moved even if they happen to fall in the event's own second.
var leaseColumn = regexp.MustCompile(`(?i)reserv|lock|lease|avail|run_?at|next|until|expir|visible|due|claim|start|attempt|schedul|retry|beat|pending`)

// movable is a time that may be moved.
type movable struct {
	cell
	at storedTime
}

// timeInJSON matches a member that may hold when a job is due, or its lease ends.
var timeInJSON = regexp.MustCompile(`(?i)("(?:eta|(?:run|retry|due|available|visible|next|lock|lease|claim|reserv)\w*)"\s*:\s*"?)(\d[^",}]{8,40})`)

// times returns the times in an item, apart from the events' own.
func (f *found) times(events []*event, now time.Time) []movable {
	events = slices.Concat(events, f.named)
	var times []movable
	for _, c := range f.cells {
		at, isTime := parseTime(c.text, now)
		if !isTime && f.holdsJSON {
			at, isTime = parseJSONTimes(c.text, now)
		}
		isOwn := func(e *event) bool { return e.isOwn(c.text, at) }
		if isTime && !c.fixed && (leaseColumn.MatchString(c.name) || !slices.ContainsFunc(events, isOwn)) {
			times = append(times, movable{c, at})
		}
	}
	return times
}

// parseJSONTimes takes the times in a JSON text for one, which is the latest of them.
func parseJSONTimes(text string, now time.Time) (all storedTime, found bool) {
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return all, false
	}
	for _, match := range timeInJSON.FindAllStringSubmatch(text, -1) {
		if at, isTime := parseTime(match[2], now); isTime && at.After(all.Time) {
			all.Time, found = at.Time, true
		}
	}
	all.earlier = func(seconds int64) string {
		return timeInJSON.ReplaceAllStringFunc(text, func(member string) string {
			match := timeInJSON.FindStringSubmatch(member)
			if at, isTime := parseTime(match[2], now); isTime {
				return match[1] + at.earlier(seconds)
			}
			return member
		})
	}
	return all, found
}

// isLaterJob reports whether an item names no event, is finished, and came too late to be this one's.
func (f *found) isLaterJob(e *event) bool {
	const soon = 10 * time.Second
	return !f.belongsTo(e) && f.firstSeen.Sub(e.made) > soon && f.stageOf(e) == Finished
}

// leases returns the times of an item that several events may share, such as their card's row or
// their queue's. One of them may have left a lock or a backoff there. The rest is no event's alone.
func (f *found) leases(events []*event, now time.Time) []movable {
	return slices.DeleteFunc(f.times(events, now), func(t movable) bool {
		isOwn := func(e *event) bool { return e.isOwn(t.text, t.at) }
		return !leaseColumn.MatchString(t.name) || slices.ContainsFunc(slices.Concat(events, f.named), isOwn)
	})
}

// eachMovable calls visit for each item of the events that has times to move. With no
// owners, it does so for the leases that they may wait for, and for the workers' heartbeats.
func (v *Survey) eachMovable(eventIDs []string, visit func(f *found, owners []*event, times []movable)) {
	s := v.stores
	s.mu.Lock()
	defer s.mu.Unlock()
	events, now := s.events.getAll(eventIDs), time.Now()
	ownersOf, referred := map[*found][]*event{}, map[*found]bool{}
	for _, f := range v.items {
		for _, e := range events {
			if f.mayBelongTo(e) && !f.isLaterJob(e) {
				ownersOf[f], referred[f.parent] = append(ownersOf[f], e), true
			}
		}
	}
	for _, f := range v.items {
		namesCard := func(e *event) bool { return slices.Contains(f.cards, e.CardID) }
		var times []movable
		switch isState := s.history.state.holds(f); {
		case f.store.ReadOnly:
		case !isState && (len(ownersOf[f]) > 0 || f.housekeeping && len(f.named) == 0):
			times = f.times(ownersOf[f], now)
		case len(f.named)+len(f.tied) > 0 && !isState: // another event's
		case referred[f], len(ownersOf[f]) > 0, slices.ContainsFunc(events, namesCard):
			times = f.leases(events, now)
		}
		if len(times) > 0 {
			visit(f, ownersOf[f], times)
		}
	}
}

// Outlook says what letting time pass could do for some events.
type Outlook struct {
	// Movable is set if they have left any time that can be moved.
	Movable bool
	// Due is how long it is until the first of those that lie ahead, or zero.
	Due time.Duration
}

// Outlook says what times the events have left.
func (v *Survey) Outlook(eventIDs []string) Outlook {
	var o Outlook
	v.eachMovable(eventIDs, func(_ *found, owners []*event, times []movable) {
		if len(owners) == 0 {
			return
		}
		o.Movable = true
		for _, t := range times {
			if due := time.Until(t.at.Time); due > 0 && (o.Due == 0 || due < o.Due) {
				o.Due = due
			}
		}
	})
	return o
}

// Age lets time pass for some events: the times that they left are moved into the
// past by whole seconds, and those of the workers' locks and heartbeats too. It
// returns the places in which something of the events' was moved.
func (v *Survey) Age(ctx context.Context, eventIDs []string, by time.Duration) []Place {
	var moved []Place
	v.eachMovable(eventIDs, func(f *found, owners []*event, times []movable) {
		var changes []change
		for _, t := range times {
			changes = append(changes, change{t.cell, t.at.earlier(int64(by / time.Second))})
		}
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		err := f.database.move(ctx, f.item, changes)
		place := Place{f.store.Name, f.place}
		switch {
		case isBusy(err) || ctx.Err() != nil:
		case err != nil:
			f.store.complain(fmt.Errorf("times in %s cannot be moved: %w", f.place, err))
		case len(owners) > 0 && !slices.Contains(moved, place):
			moved = append(moved, place)
		}
	})
	return moved
}
