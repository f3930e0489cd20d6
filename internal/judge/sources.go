package judge

import (
	"net/http"
	"path"
	"slices"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// sources is what has been learnt of the places where the receiver shows its work.
type sources struct {
	// works holds the sources that have shown an event, and blind those that were
	// waited for in vain to show a control event.
	works, blind map[string]bool
	// handledTypes holds the types of event that were seen handled.
	handledTypes map[string]bool
	showsIDs     bool
	// typical holds the events that show which parts the work of each kind has.
	typical map[eventKind][]*event
	// firstControl and lastSentinel met no fault, and so show what "once" looks like.
	firstControl, lastSentinel *event
	// examples holds, by type, ordinary events of the other types.
	examples map[string][]*event
	// early holds the first control events.
	early []*event
	// losesPlain is set once a plain event was lost that had met no fault.
	losesPlain bool
	// gone counts the events that --handled has shown and now does not.
	gone int
	// shown counts the times that any source has shown news of an event.
	shown int
	// anonymous holds the services that have had a call which named no event.
	anonymous []string
	restart
	// stalled says why nothing more can be observed, once that is so.
	stalled string
}

// restart follows --handled across a restart, since a log may be begun anew.
type restart struct {
	phase restartPhase
	// gapped is set if it was begun anew before its end could be read.
	gapped bool
}

type restartPhase int

const (
	running restartPhase = iota
	stoppedUnread
	stoppedRead
	startedUnread
	startedRead
)

func newSources() sources {
	return sources{
		works: map[string]bool{}, blind: map[string]bool{}, handledTypes: map[string]bool{},
		typical: map[eventKind][]*event{}, examples: map[string][]*event{},
	}
}

func (r *restart) stopped() { r.phase = stoppedUnread }

func (r *restart) started() {
	switch r.phase {
	case stoppedUnread:
		r.phase = startedUnread
	case stoppedRead:
		r.phase = startedRead
	}
}

func (s *sources) stall(why string) {
	if s.stalled == "" {
		s.stalled = why
	}
}

// shrunk reports whether an event's absence from --handled proves nothing.
func (s *sources) shrunk() bool { return s.gone > 0 || s.gapped }

// Stalled says why the receiver's work can no longer be observed, or returns "".
func (j *Judge) Stalled() string { return j.sources.stalled }

// work is how an event has shown as handled.
type work struct {
	// now is what --handled shows, last what it showed before the event went from
	// it, and carried what it showed before it was begun anew.
	now, last, carried record.Showing
	calls              []*record.Call
}

func shows(s record.Showing) bool { return s.IDs > 0 || s.Marks > 0 }

func (w *work) vanished() bool { return shows(w.last) && !shows(w.now) }

// showing returns all that --handled has shown of the event.
func (w *work) showing() record.Showing {
	return record.Showing{
		IDs:   w.ids(),
		Marks: w.marks(),
		Lines: slices.Concat(w.carried.Lines, w.last.Lines),
	}
}

func (w *work) ids() int   { return w.carried.IDs + w.last.IDs }
func (w *work) marks() int { return w.carried.Marks + w.last.Marks }

func (j *Judge) addReading(r *record.Reading) {
	s := &j.sources
	for id, showing := range r.Shows {
		e := j.events[id]
		if e == nil {
			continue
		}
		if shows(showing) {
			s.works[r.Source] = true
		}
		if r.Source == record.SourceState {
			s.noteShown(e)
			e.setState(showing)
		} else {
			s.setWork(e, showing)
		}
	}
	if r.Source != record.SourceHandled {
		return
	}
	switch s.phase {
	case stoppedUnread:
		s.phase = stoppedRead
	case startedUnread, startedRead:
		s.phase = running
	}
}

func (s *sources) setWork(e *event, showing record.Showing) {
	w := &e.work
	if w.vanished() {
		s.gone--
	}
	if !shows(showing) && (s.phase == startedUnread || s.phase == startedRead) {
		w.carried, w.last = w.showing(), record.Showing{}
		s.gapped = s.gapped || s.phase == startedUnread
	}
	w.now = showing
	if shows(showing) {
		w.last = showing
		s.showsIDs = s.showsIDs || showing.IDs > 0
		s.noteHandled(e)
	}
	if w.vanished() {
		s.gone++
	}
}

// mostShowings is how often one event counts as progress. A receiver that repeats one for ever makes none.
const mostShowings = 8

func (s *sources) noteShown(e *event) {
	if e.showings < mostShowings {
		e.showings++
		s.shown++
	}
}

func (s *sources) noteHandled(e *event) {
	s.noteShown(e)
	if e.refusal == nil {
		s.handledTypes[e.EventType] = true
	}
}

func (j *Judge) addCall(c *record.Call) {
	if c.Service == record.ServiceAPI {
		if read := j.cards[path.Base(c.Path)]; read != nil && c.Status == http.StatusOK {
			read.reread = true
		}
		if t := j.current; t != nil {
			t.inHand.apiCalls = append(t.inHand.apiCalls, c)
			t.metAPIError = t.metAPIError || c.Scripted
		}
		return
	}
	if len(c.EventIDs) == 0 {
		j.sources.anonymous = appendNew(j.sources.anonymous, c.Service)
	}
	for _, id := range c.EventIDs {
		if e := j.events[id]; e != nil && c.Status/100 == 2 {
			e.work.calls = append(e.work.calls, c)
			j.sources.works[c.Service] = true
			j.sources.noteHandled(e)
		}
	}
}

// flagOf names a source as the user gave it.
func flagOf(source string) string {
	if source == record.SourceHandled || source == record.SourceState {
		return "--" + source
	}
	return "--outbound " + source
}
