package stores

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
)

// study tells the commands that events cause from the receiver's other traffic,
// by watching ordinary events one at a time.
type study struct {
	mu sync.Mutex
	// inHand is the event that is being watched, and answered is set once it has had its 2xx.
	inHand   *event
	answered bool
	// taken is set once it has been worked on since then.
	taken bool
	pace  Pace
	// lastWork is when a command last came that idling does not have.
	lastWork time.Time
	// calling holds the events for which a service has been called, with nothing written since.
	calling map[*event]time.Time
	// putBack is when an event's latest call was followed by a write.
	putBack map[*event]time.Time
	shapes  map[string]*shape
}

// shape is what is known of one kind of command.
type shape struct {
	// idle is set if it came before the first event.
	idle bool
	// seenWith are the watched events during which it came.
	seenWith []*event
	// tidies are the places from which it deletes, for no event, and tidied is when it last did.
	tidies []string
	tidied time.Time
}

// isOnPath asks for two events, since a timer may fire during one.
func (s *shape) isOnPath() bool { return !s.idle && len(s.seenWith) >= 2 }

// cause says why the receiver sent a command.
type cause int

const (
	unknownCause cause = iota
	// starting: no event had been made yet.
	starting
	forEvent
)

// Study watches an ordinary event, which is about to be sent, until the function
// that it returns is called. It learns the stages that events go through.
func (s *Stores) Study(eventID string) (end func()) {
	set := func(e *event) {
		s.study.mu.Lock()
		defer s.study.mu.Unlock()
		s.study.inHand, s.study.answered, s.study.taken = e, false, false
	}
	set(s.events.get(eventID))
	return func() { set(nil) }
}

// Answered says that the event under study has had its 2xx.
func (s *Stores) Answered(ctx context.Context) {
	s.study.mu.Lock()
	e := s.study.inHand
	s.study.answered, s.study.lastWork = true, time.Now()
	s.study.mu.Unlock()
	s.sample(ctx, e, false)
}

// Calling says that the receiver is calling a service, and waits for us.
func (s *Stores) Calling(ctx context.Context, call *protocol.Operation) {
	named := s.events.tokensOf(call).sentFor
	s.study.mu.Lock()
	e := s.study.inHand
	s.study.noteWork()
	if named != nil {
		s.study.calling[named] = time.Now()
		delete(s.study.putBack, named)
	}
	s.study.mu.Unlock()
	s.sample(ctx, e, true)
}

// HasPutBack reports whether, since a time, the receiver has made a call for one of some events
// and then written something. A worker does that as it lets go of a job, and not while it keeps trying by itself.
func (s *Stores) HasPutBack(eventIDs []string, since time.Time) bool {
	events := s.events.getAll(eventIDs)
	s.study.mu.Lock()
	defer s.study.mu.Unlock()
	return slices.ContainsFunc(events, func(e *event) bool { return s.study.putBack[e].After(since) })
}

// notePutBack takes a write, with the event that it names if it names one.
func (st *study) notePutBack(named *event) {
	for e, calledAt := range st.calling {
		if named != nil && named != e {
			continue
		}
		if time.Since(calledAt) < time.Second {
			st.putBack[e] = time.Now()
		}
		delete(st.calling, e)
	}
}

// Quiet returns for how long the receiver has done nothing but idle.
func (s *Stores) Quiet() time.Duration {
	s.study.mu.Lock()
	defer s.study.mu.Unlock()
	return time.Since(s.study.lastWork)
}

// noteWork notes a command or a call that idling does not have.
func (st *study) noteWork() {
	now := time.Now()
	switch {
	case st.inHand == nil || !st.answered:
	case st.taken:
		st.pace.Pause = max(st.pace.Pause, now.Sub(st.lastWork))
	default:
		st.taken = true
		st.pace.Pickup = max(st.pace.Pickup, now.Sub(st.lastWork))
	}
	st.lastWork = now
}

// Pace is how long ordinary events lay still.
type Pace struct {
	// Pickup is the longest from a 2xx until a worker came, and Pause the longest in the midst of its work.
	Pickup, Pause time.Duration
}

// Pace returns what the events under study have shown.
func (s *Stores) Pace() Pace {
	s.study.mu.Lock()
	defer s.study.mu.Unlock()
	return s.study.pace
}

// deletes matches a command that may clear away what has grown old.
var deletes = regexp.MustCompile(`(?i)^((with .*)?delete|zremrange|xtrim|eval)`)

// TidiedAt returns when each command last came that the receiver has been seen to tidy the places with.
func (s *Stores) TidiedAt(places []Place) []time.Time {
	s.study.mu.Lock()
	defer s.study.mu.Unlock()
	var times []time.Time
	for _, sh := range s.study.shapes {
		tidies := func(p Place) bool {
			return slices.ContainsFunc(sh.tidies, func(name string) bool { return strings.HasSuffix("."+name, "."+p.Name) })
		}
		if !sh.isOnPath() && slices.ContainsFunc(places, tidies) {
			times = append(times, sh.tidied)
		}
	}
	return times
}

func (st *study) shapeOf(op *protocol.Operation) *shape {
	if st.shapes[op.Shape] == nil {
		st.shapes[op.Shape] = &shape{}
	}
	return st.shapes[op.Shape]
}

// before takes a command that is about to be sent. It returns the event under
// study if the command may take that to another stage.
func (st *study) before(op *protocol.Operation, beforeEvents bool) (e *event, atWork bool) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if !op.Writes && !op.Commits {
		return nil, false
	}
	s := st.shapeOf(op)
	s.idle = s.idle || beforeEvents
	isFirst := st.inHand != nil && !slices.Contains(s.seenWith, st.inHand)
	if isFirst {
		s.seenWith = append(s.seenWith, st.inHand)
	}
	if !op.Blocks && (op.Durable || op.Commits) && (isFirst || !s.idle || op.Commits && op.Durable) {
		return st.inHand, st.answered
	}
	return nil, false
}

// after takes a finished command, and the event that it names.
func (st *study) after(op *protocol.Operation, named *event, beforeEvents bool) cause {
	st.mu.Lock()
	defer st.mu.Unlock()
	if named == nil && deletes.MatchString(op.Shape) && !st.shapeOf(op).isOnPath() {
		st.shapeOf(op).tidies, st.shapeOf(op).tidied = op.Touches, time.Now()
	}
	if op.Writes && !op.Failed && !st.shapeOf(op).idle {
		st.notePutBack(named)
	}
	switch {
	case beforeEvents:
		return starting
	case named != nil && (op.Writes || op.Locks), op.Writes && op.Rows > 0 && st.shapeOf(op).isOnPath():
		st.noteWork()
		return forEvent
	case named != nil && st.inHand == named:
		st.noteWork()
	case op.Writes && st.shapeOf(op).isOnPath():
		return forEvent
	}
	return unknownCause
}

// sample notes how an ordinary event looks on its way.
func (s *Stores) sample(ctx context.Context, e *event, atWork bool) {
	if e == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.survey(ctx).items {
		isNameless := f.isUnclaimed() && f.firstSeen.After(e.made)
		if !f.mayBelongTo(e) && !isNameless {
			continue
		}
		f.sampleOf = e
		f.habits.nameless = f.habits.nameless || isNameless
		if atWork {
			f.atWork = true
			f.habits.holdsBody = f.habits.holdsBody || slices.Contains(f.marked, e)
		}
	}
}

// Finished says that the event under study has been handled, and returns the stores as it left them.
func (s *Stores) Finished(ctx context.Context) *Survey {
	s.study.mu.Lock()
	e := s.study.inHand
	s.study.mu.Unlock()
	s.sample(ctx, e, false)
	return s.Survey(ctx)
}

// forget drops what is known of single events.
func (st *study) forget() {
	st.mu.Lock()
	defer st.mu.Unlock()
	clear(st.calling)
	clear(st.putBack)
}
