package stores

import "slices"

// owners says whose an item is.
type owners struct {
	// named are the events whose id or mark it holds, and marked those whose mark it holds.
	named, marked []*event
	// tied are the events whose job it names, or whose item it refers to.
	tied []*event
	// ofJob is set if it names the job of some event.
	ofJob bool
	// cards are those of ours that it names.
	cards []string
	// heard is set if it has a name that the receiver got from a store.
	heard bool
	// parent is the new item that it refers to.
	parent *found
}

func ownersOf(meanings []meaning) owners {
	var o owners
	for _, m := range meanings {
		switch m.kind {
		case eventID:
			o.named = append(o.named, m.event)
		case eventMark:
			o.named, o.marked = append(o.named, m.event), append(o.marked, m.event)
		case cardID:
			o.cards = append(o.cards, m.event.CardID)
		case jobName:
			o.ofJob = true
			if m.event != nil {
				o.tied = append(o.tied, m.event)
			}
		case heard:
			o.heard = true
		case shared, underWay:
		}
	}
	return o
}

// only returns the event that is named, or else tied, if there is just one.
func (o owners) only() *event {
	events := o.named
	if len(events) == 0 {
		events = o.tied
	}
	if len(slices.Compact(slices.Clone(events))) != 1 {
		return nil
	}
	return events[0]
}

// followReferences ties an item that names no event to the owners of the item
// that it refers to, as a job's lock does to the job.
func followReferences(items []*found) {
	byReferent := map[itemKey]*found{}
	for _, f := range items {
		key := itemKey{f.database, f.referent}
		if other := byReferent[key]; f.referent != "" && (other == nil || len(f.name) < len(other.name)) {
			byReferent[key] = f
		}
	}
	for _, f := range items {
		for _, reference := range f.references {
			if parent := byReferent[itemKey{f.database, reference}]; parent != nil && parent != f && f.parent == nil {
				f.parent = parent
				f.tied = slices.Concat(f.tied, parent.named, parent.tied)
			}
		}
	}
}

func (f *found) belongsTo(e *event) bool {
	if len(f.named) > 0 {
		return slices.Contains(f.named, e)
	}
	return slices.Contains(f.tied, e)
}

func (f *found) hasOwner() bool { return len(f.named)+len(f.tied)+len(f.cards) > 0 }

// isUnclaimed reports whether an item shows no owner, and lies where events write.
func (f *found) isUnclaimed() bool {
	isOlder := f.doubtful || f.copied && f.heard
	return !f.hasOwner() && !f.housekeeping && !f.recurs && (f.ofJob || f.onPath && !isOlder)
}

// mayBelongTo reports whether an item is an event's for all that can be told. A
// job may hold only a row's number, or be encrypted. Where our jobs do name
// their events, one that does not is somebody else's.
func (f *found) mayBelongTo(e *event) bool {
	switch {
	case f.belongsTo(e):
		return true
	case f.hasOwner():
		return false
	}
	return f.isNamelessJob(e) || f.parent != nil && f.parent.isNamelessJob(e)
}

func (f *found) isNamelessJob(e *event) bool {
	return f.isUnclaimed() && f.firstSeen.After(e.made) && (f.habits.nameless || !f.habits.named)
}
