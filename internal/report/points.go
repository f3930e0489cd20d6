package report

import (
	"cmp"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// A fault's "at" for the two points that are no operation of the receiver.
const (
	atRequest = "start"
	atAnswer  = "answer"
)

// points follows what was tried at each point of each path, and what came of it.
type points struct {
	paths []*record.Path
	// kinds holds the kind of each event, and cards the cards that have had one.
	kinds map[string]eventKind
	cards map[string]bool
	// unjudged holds, by scenario, the faults that wait for its result.
	unjudged map[string][]strike
	trials   map[place][]trial
}

// eventKind is what the events that share a path have in common.
type eventKind struct {
	eventType string
	knownCard bool
}

func kindOf(p *record.Path) eventKind { return eventKind{p.EventType, p.KnownCard} }

// place is a point of one path.
type place struct {
	eventKind
	in, at string
}

// placeOf names a point as a fault does.
func placeOf(kind eventKind, p record.Point) place {
	if p.Kind == record.PointAnswer {
		return place{kind, "", atAnswer}
	}
	return place{kind, p.In, p.At}
}

// strike is a fault that was fired at a place.
type strike struct {
	place
	do, words, eventID string
}

// trial is a fault at a place, with what came of it.
type trial struct {
	do string
	// status is Pass if the receiver held, and Unverified if that is not known.
	status string
	// finding is set if one of the entry's findings is about this place.
	entry   *entry
	finding *describe.Section
}

func newPoints() points {
	return points{kinds: map[string]eventKind{}, cards: map[string]bool{}, unjudged: map[string][]strike{}, trials: map[place][]trial{}}
}

func (p *points) addPath(path *record.Path) {
	if i := slices.IndexFunc(p.paths, func(other *record.Path) bool { return kindOf(other) == kindOf(path) }); i >= 0 {
		p.paths[i] = path
	} else {
		p.paths = append(p.paths, path)
	}
}

func (p *points) addEvent(e *record.Event) {
	p.kinds[e.EventID] = eventKind{e.EventType, p.cards[e.ObjectID]}
	p.cards[e.ObjectID] = true
}

// forgetEvents keeps the memory of a soak from growing with its length.
func (p *points) forgetEvents() {
	clear(p.kinds)
	clear(p.cards)
}

func (p *points) addFault(f *record.Fault, scenario string) {
	if f.Change != record.Fired {
		return
	}
	for _, at := range p.find(f.EventID, f.In, f.At) {
		if s := (strike{at, f.Do, describe.Line(f.Words), f.EventID}); !slices.Contains(p.unjudged[scenario], s) {
			p.unjudged[scenario] = append(p.unjudged[scenario], s)
		}
	}
}

// find returns the places that a fault's in and at stand for, on the path of its event.
func (p *points) find(eventID, in, at string) []place {
	kind, known := p.kinds[eventID]
	// Whether the receiver knew the card is our guess, so the type's other path will do too.
	for _, knownCard := range []bool{kind.knownCard, !kind.knownCard} {
		for _, path := range p.paths {
			if path.KnownCard != knownCard || known && path.EventType != kind.eventType {
				continue
			}
			if found := placesOn(path, in, at); len(found) > 0 {
				return found
			}
		}
	}
	return nil
}

func placesOn(path *record.Path, in, at string) []place {
	if at == atRequest || at == atAnswer {
		return []place{{kindOf(path), "", at}}
	}
	var found []place
	for _, point := range path.Points {
		// A fault with no point is done to each call.
		if point.In == in && (point.At == at && at != "" || point.Kind == record.PointCall && at == "") {
			found = append(found, placeOf(kindOf(path), point))
		}
	}
	return found
}

// addResult turns the faults of a scenario into trials.
func (p *points) addResult(r *record.Result, e *entry) {
	strikes := p.unjudged[r.ID]
	delete(p.unjudged, r.ID)
	statuses := make([]string, len(strikes))
	// A finding that names none of the faults may come from any of them.
	others := record.Pass
	if r.Status == record.Skip || r.Status != record.Pass && len(r.Findings) == 0 {
		others = record.Unverified
	}
	for n, f := range describe.DecisiveFirst(r) {
		struck := strikesOf(f, strikes)
		if len(struck) == 0 {
			others = record.Unverified
		}
		for i, s := range strikes {
			if slices.Contains(f.Alike, s.eventID) {
				struck = append(struck, i)
			}
		}
		for _, i := range struck {
			statuses[i] = f.Status
			p.add(strikes[i], trial{status: f.Status, entry: e, finding: e.finding(n)})
		}
	}
	for i, s := range strikes {
		if statuses[i] == "" {
			p.add(s, trial{status: others})
		}
	}
}

// strikesOf returns the positions of the strikes that a finding is about. Their
// words tell two faults at one point apart.
func strikesOf(f record.Finding, strikes []strike) []int {
	var atPoint, sameWords []int
	words := describe.Line(f.Fault)
	for i, s := range strikes {
		named := f.At != "" && s.at == f.At && (s.in == f.In || s.in == "")
		if named {
			atPoint = append(atPoint, i)
		}
		if words != "" && s.words == words && (named || f.At == "") {
			sameWords = append(sameWords, i)
		}
	}
	if len(sameWords) > 0 {
		return sameWords
	}
	return atPoint
}

func (p *points) add(s strike, t trial) {
	t.do = oneLine(cmp.Or(s.do, "fault"))
	if !slices.Contains(p.trials[s.place], t) {
		p.trials[s.place] = append(p.trials[s.place], t)
	}
}

// gravest returns the status that says the worst.
func gravest(a, b string) string {
	for _, status := range []string{record.Fail, record.Warn, record.Unverified, record.Pass} {
		if a == status || b == status {
			return status
		}
	}
	return record.Skip
}
