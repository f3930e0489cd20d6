package stores

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Stage is how far an event has come, going by what it left.
type Stage int

// The stages, from the one that promises least to the one that promises most.
const (
	// Nothing: it left nothing.
	Nothing Stage = iota
	// Finished: it left just what a finished event leaves.
	Finished
	// Stored: its body is there, in a place that shows no stages.
	Stored
	// Waiting: it left something that a finished event does not.
	Waiting
	// Claimed: it looks like an ordinary event on its way.
	Claimed
	// GivenUp: it lies among the jobs that are not tried again.
	GivenUp
)

// Leftover is the most telling thing that an event left.
type Leftover struct {
	Stage Stage
	// Store is the dependency, and Place the table or key.
	Store, Place string
	// Detail gives the plain values that tell its stage, as in "state running".
	Detail string
	// Nameless is set if it is only likely to be this event's.
	Nameless bool
	// Conclusive is set for Nothing and Finished if an event that is still to be
	// handled is known to look otherwise.
	Conclusive bool
	// Leased is set if it is Claimed with a time by which the claim may run out.
	Leased bool
	// OnItsWay is set if it has anything that is Claimed, whatever its Stage.
	OnItsWay bool
	// InTable is set if that is a row, from which a timer may queue it again.
	InTable bool
	// Unfinished lists the places where it has anything that a finished event does not.
	Unfinished []string
	// Age is the real time since the event was made.
	Age time.Duration
	// Unread names the stores that could not be read.
	Unread []string
}

var (
	givenUpPlace   = regexp.MustCompile(`(?i)(^|[^a-z])(dead|dlq|failed|archived|discarded)([^a-z]|$)`)
	givenUpStage   = regexp.MustCompile(`(?i)^(dead|discarded|cancell?ed|abandoned|gave.up|given.up)`)
	triesColumn    = regexp.MustCompile(`(?i)^(attempts?|tries|retry_?count|retries)$`)
	sinceArrival   = regexp.MustCompile(`(?i)creat|receiv|insert|arriv`)
	sinceChange    = regexp.MustCompile(`(?i)updat|modif`)
	unclaimedStage = regexp.MustCompile(`(?i)^(new|created|received|pending|ready|available|queued|waiting|f|false)$`)
	limitColumn    = regexp.MustCompile(`(?i)^(max_?(attempts|tries|retries)|retry_?limit)$`)
)

// Find says what an event left.
func (v *Survey) Find(eventID string) Leftover {
	s := v.stores
	s.mu.Lock()
	defer s.mu.Unlock()
	var best Leftover
	e := s.events.get(eventID)
	if e == nil {
		return best
	}
	var leased, onItsWay, inTable bool
	unfinished := map[string]bool{}
	for _, f := range v.items {
		if !f.mayBelongTo(e) || s.history.state.holds(f) && !f.isPutOff(e) {
			continue
		}
		left := Leftover{Stage: f.stageOf(e), Store: f.store.Name, Place: f.place, Nameless: !f.belongsTo(e)}
		if left.Nameless && left.Stage == Finished {
			continue
		}
		if left.Stage >= Waiting {
			unfinished[f.place] = true
		}
		if left.Stage == Claimed {
			onItsWay, inTable = true, inTable || !f.holdsJSON
			leased = leased || f.isLeased()
		}
		// What may be another's is not quoted.
		if !left.Nameless {
			left.Detail = f.detail()
		}
		if cmp.Or(cmp.Compare(left.Stage, best.Stage), cmp.Compare(left.weight(), best.weight())) > 0 {
			best = left
		}
	}
	storesBodies := slices.ContainsFunc(slices.Collect(maps.Values(s.history.places)), func(h *habits) bool { return h.holdsBody })
	best.Conclusive = s.history.telling || best.Stage == Nothing && storesBodies
	best.Leased, best.OnItsWay, best.InTable, best.Unread = leased, onItsWay, inTable, v.unread
	best.Unfinished, best.Age = slices.Sorted(maps.Keys(unfinished)), time.Since(e.made)
	return best
}

// weight ranks the leftovers of one stage by how much they tell a reader.
func (l Leftover) weight() int {
	switch {
	case l.Nameless:
		return 0
	case l.Detail == "":
		return 1
	}
	return 2
}

// stageOf holds an item against those that ordinary events left in its place.
func (f *found) stageOf(e *event) Stage {
	form := f.lastOutline.form(f.habits.changing)
	switch forms := f.forms(); {
	case forms.passing[form]:
		return Claimed
	case !forms.isFinished(form, e):
	case f.habits.holdsBody && len(forms.passing) == 0:
		return Stored
	default:
		return Finished
	}
	if f.belongsTo(e) && f.isGivenUp() {
		return GivenUp
	}
	return Waiting
}

// forms are those that ordinary events have had in one place.
type forms struct {
	passing map[string]bool
	// finished holds the events that ended so. A forgotten one is nil.
	finished map[string][]*event
}

// isFinished leaves out what the event itself shows, while it is under study.
func (f *forms) isFinished(form string, e *event) bool {
	return slices.ContainsFunc(f.finished[form], func(other *event) bool { return other != e })
}

// formsOf returns what works out the forms of a place, once for all the items of a survey.
func (h *history) formsOf(place *habits) func() *forms {
	return sync.OnceValue(func() *forms {
		all := &forms{passing: map[string]bool{}, finished: map[string][]*event{}}
		finish := func(o outline, e *event) {
			form := o.form(place.changing)
			all.finished[form] = append(all.finished[form], e)
		}
		for _, o := range place.passing {
			all.passing[o.form(place.changing)] = true
		}
		for _, o := range place.finished {
			finish(o, nil)
		}
		for _, p := range h.items {
			if p.sampleOf != nil && p.habits == place {
				finish(p.lastOutline, p.sampleOf)
			}
		}
		return all
	})
}

// isPutOff reports whether a card's row waits for a time, as no finished event's does.
// A receiver may use that row as its queue.
func (f *found) isPutOff(e *event) bool {
	isAhead := func(t movable) bool { return time.Until(t.at.Time) > 0 }
	return f.belongsTo(e) && f.stageOf(e) >= Waiting && slices.ContainsFunc(f.leases(nil, time.Now()), isAhead)
}

// isLeased reports whether a Claimed item has a time by which its claim may run out.
func (f *found) isLeased() bool {
	isUnclaimed := func(c cell) bool { return stageColumn.MatchString(c.name) && unclaimedStage.MatchString(c.text) }
	// Without a stage, the time of a row's last change tells of no claim.
	hasStage := slices.ContainsFunc(f.cells, func(c cell) bool { return stageColumn.MatchString(c.name) && !c.null })
	isOfClaim := func(t movable) bool {
		return !sinceArrival.MatchString(t.name) && (hasStage || !sinceChange.MatchString(t.name))
	}
	return !slices.ContainsFunc(f.cells, isUnclaimed) && slices.ContainsFunc(f.times(nil, time.Now()), isOfClaim)
}

// isGivenUp goes by the words that queues use. A job that has only "failed" may
// be tried again, unless it has used up its tries.
func (f *found) isGivenUp() bool {
	tries, limit, failed := -1, -1, false
	for _, c := range f.cells {
		n, err := strconv.Atoi(c.text)
		switch {
		case err == nil && triesColumn.MatchString(c.name):
			tries = n
		case err == nil && limitColumn.MatchString(c.name):
			limit = n
		case stageColumn.MatchString(c.name) && givenUpStage.MatchString(c.text):
			return true
		case stageColumn.MatchString(c.name) && strings.EqualFold(c.text, "failed"), strings.Contains(c.name, "error") && c.text != "":
			failed = true
		}
	}
	return givenUpPlace.MatchString(f.place) || failed && limit >= 0 && tries >= limit
}

// detail words the cells that tell an item's stage.
func (f *found) detail() string {
	const most = 3
	var parts []string
	for _, c := range f.cells {
		value := f.lastOutline[c.name]
		tells := f.habits.changing[c.name] || stageColumn.MatchString(c.name) || triesColumn.MatchString(c.name)
		if tells && value > anyValue && len(parts) < most {
			parts = append(parts, c.name+" "+value)
		}
	}
	return strings.Join(parts, ", ")
}

// Place is a table, or a kind of key, in a store.
type Place struct{ Store, Name string }

// Places returns those that name an event.
func (v *Survey) Places(eventID string) []Place {
	var places []Place
	e := v.stores.events.get(eventID)
	for _, f := range v.items {
		if place := (Place{f.store.Name, f.place}); slices.Contains(f.named, e) && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places
}

// KeyedIn returns the places that have the event's id in a key, and so can tell its duplicate.
func (v *Survey) KeyedIn(eventID string) []Place {
	var places []Place
	for _, f := range v.items {
		if strings.Contains(f.name, eventID) {
			places = append(places, Place{f.store.Name, f.place})
		}
	}
	return places
}

// Digest changes when the receiver does anything to what the events have left.
func (v *Survey) Digest(eventIDs []string) (digest uint64) {
	v.stores.mu.Lock()
	defer v.stores.mu.Unlock()
	events := v.stores.events.getAll(eventIDs)
	for _, f := range v.items {
		if slices.ContainsFunc(events, f.mayBelongTo) {
			digest += f.digest()
		}
	}
	return digest
}
