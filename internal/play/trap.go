package play

import (
	"context"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/path"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// mostInRace bounds the operations that the record of a race lists.
const mostInRace = 40

// trap is the observer of one case. It follows the event, and holds it at the case's
// moment until the Player's own goroutine has struck. The lock of traffic guards it.
type trap struct {
	faultCase
	step   activeStep
	record record.Fault
	event  *event
	// nextEvent makes the next event of the card.
	nextEvent func(context.Context) (*event, error)
	// onAccepted, if set, runs in the engine's sink, which is the soonest that a 2xx is known.
	onAccepted func()

	first, rival *flight
	// awaitRival, if set, waits for the rival's request to end.
	awaitRival func() error
	// missed is set if the event never came to the moment, and isStuck if it was not handled either.
	missed, isStuck bool
	// outOfReach is set if a kill did not end the receiver.
	outOfReach bool

	armed bool
	// caught is the operation that came to the moment.
	caught *path.Operation
	// held is where the operation waits for its ruling, from when it is reached until release.
	held chan subject.Ruling
	// onReached, if set, is called as the operation comes.
	onReached func()
	// nextAnswer is for the event's next call, and for all its calls if keepsAnswer is set.
	nextAnswer  *sender.Answer
	keepsAnswer bool

	log      []logged
	lastWork time.Time
	// others holds one operation of each kind that was nobody's, and not known as idling.
	others []*path.Operation
	// polls holds the workers' polls that found nothing.
	polls []*path.Operation
}

// flight is one event, or one copy of it, on its way along the path.
type flight struct {
	reader
	role     string
	eventID  string
	follower *path.Follower
	began    time.Time
	// answer is that of its latest attempt.
	answer *record.Attempt
	// wrote is set once it has changed anything.
	wrote bool
}

func newFlight(e *event, role string, on *path.Path) *flight {
	return &flight{reader: readerOf(e), role: role, eventID: e.ID, follower: on.Follow(), began: time.Now()}
}

func (f *flight) isAnswered() bool { return f.answer != nil }
func (f *flight) isAccepted() bool { return f.answer != nil && f.answer.Accepted() }

// logged is an operation of a flight. Its point may be nil.
type logged struct {
	by    *flight
	op    *path.Operation
	point *path.Point
}

// process returns the one that came to the moment, or all if there is no moment.
func (t *trap) process() string {
	if t.caught == nil {
		return subject.All
	}
	return t.caught.Process
}

// isAtHandOver reports whether the event has been queued, and no worker has got past taking it.
func (t *trap) isAtHandOver() bool {
	gap := t.path.HandOver()
	if gap == nil {
		return false
	}
	isQueued := slices.ContainsFunc(t.log, func(l logged) bool { return l.op.In == gap[0].In && l.op.Durable && !l.op.Failed })
	isPast := slices.ContainsFunc(t.log, func(l logged) bool { return l.point != nil && l.point.AfterAnswer && l.point.In != gap[0].In })
	return isQueued && !isPast
}

func (t *trap) isReached() bool { return t.held != nil }

func (p *Player) addRival(t *trap, e *event, role string) *flight {
	rival := newFlight(e, role, t.path)
	p.traffic.with(func() { t.rival = rival })
	return rival
}

// readUnlessReached reads --handled, and gives that up if an armed trap is reached. The
// operation would wait for the reading, and a reading may wait for the operation.
func (p *Player) readUnlessReached(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if t := p.traffic.trap(); t != nil {
		p.traffic.with(func() { t.onReached = cancel })
		if p.traffic.holds(t.isReached) {
			return nil
		}
	}
	return p.read(ctx, true, false)
}

// release disarms a trap, and lets the operation that it holds go with a ruling.
func (p *Player) release(t *trap, ruling subject.Ruling) {
	p.traffic.with(func() {
		if t.held != nil {
			t.held <- ruling
		}
		t.armed, t.held, t.lastWork = false, nil, time.Now()
	})
}

func (t *trap) operation(raw *subject.Operation, replied bool) <-chan subject.Ruling {
	f, op := t.readAsOwner(raw, replied)
	follow := f.follower.Command
	if replied {
		follow = f.follower.Reply
	}
	point, own := follow(op)
	switch {
	case own && (point != nil || !op.Opaque): // an opaque connection goes on polling
		t.lastWork = time.Now()
	case !replied:
	case op.Rows == 0 && !op.Failed && slices.ContainsFunc(t.path.Polls(), func(poll *path.Point) bool { return poll.Asks(op) }):
		t.polls = append(t.polls, op)
	case t.path.IsWork(op) && !slices.ContainsFunc(t.others, op.IsLike):
		t.lastWork, t.others = time.Now(), append(t.others, op)
	}
	// A worker that comes too soon finds nothing, and so names no event.
	isInVain := t.isReached() && op.Rows == 0 && slices.ContainsFunc(t.path.Points, func(point *path.Point) bool { return point.InReply && point.Asks(op) })
	if replied && (own || isInVain && t.path.IsWork(op)) {
		f.wrote = f.wrote || op.Writes && op.Rows > 0
		t.log = append(t.log, logged{f, op, point})
	}
	if !t.armed || t.isReached() || f != t.first || replied && op.Failed || (path.Moment{Point: point, Replied: replied}) != t.moment {
		return nil
	}
	t.caught, t.held = op, make(chan subject.Ruling, 1)
	if t.onReached != nil {
		t.onReached()
	}
	return t.held
}

// readAsOwner returns the flight that an operation is most likely part of. A copy has the
// same id as its event, so all that happens while the event is held is taken for the rival's.
func (t *trap) readAsOwner(raw *subject.Operation, replied bool) (*flight, *path.Operation) {
	op := t.first.read(raw, replied)
	if t.rival == nil {
		return t.first, op
	}
	rivals := t.rival.read(raw, replied)
	switch {
	case t.first.follower.Holds(op):
		return t.first, op
	case t.rival.follower.Holds(rivals), t.isReached():
		return t.rival, rivals
	case t.rival.eventID != t.first.eventID && protocol.Spell(t.rival.eventID).In(raw.Request, raw.Reply):
		return t.rival, rivals
	}
	return t.first, op
}

func (t *trap) attempt(a *record.Attempt) {
	f := t.first
	if t.rival != nil && a.EventID == t.rival.eventID && a.Extra() == (t.rival.role == record.RaceCopy) {
		f = t.rival
	}
	if a.EventID != f.eventID {
		return
	}
	f.answer, t.lastWork = a, time.Now()
	if a.Accepted() && t.onAccepted != nil {
		t.onAccepted()
		t.onAccepted = nil
	}
}

// answerCall returns the fault's answer to a call, or else the usual one.
func (t *trap) answerCall(service string, eventIDs []string, usual sender.Answer) sender.Answer {
	answer := t.nextAnswer
	isOwn := slices.Contains(eventIDs, t.event.ID) || len(eventIDs) == 0 && !t.keepsAnswer
	if answer == nil || service != t.moment.In || !isOwn {
		return usual
	}
	if !t.keepsAnswer {
		t.nextAnswer = nil
	}
	return *answer
}

// interleaving returns the operations of a hold in the order in which they reached the server.
func (t *trap) interleaving() []record.Point {
	reached := func(l logged) time.Time {
		if l.op == t.caught || l.op.Blocks {
			return l.op.Ended
		}
		return l.op.Began
	}
	var points []record.Point
	for _, l := range slices.SortedStableFunc(slices.Values(t.log), func(a, b logged) int { return reached(a).Compare(reached(b)) }) {
		// BEGIN, SET and the like would only bury the statements that race.
		if len(points) == mostInRace || len(l.op.Touches) == 0 && !l.op.Durable && !l.op.Call && l.point != t.moment.Point {
			continue
		}
		described := l.op.Describe(t.first.began)
		described.Event = l.by.role
		if l.op.Rows == 0 && !l.op.Writes && !l.op.Failed && !l.op.Commits && !l.op.Call {
			described.Words += " (finds nothing)"
		}
		if l.point != nil {
			described.At = l.point.Name
		}
		points = append(points, described)
	}
	return points
}

// patienceIn is how long a trap's events may do nothing, and still be under way. A
// worker's poll need not be waited for once one has found nothing, or if none can come.
func (p *Player) patienceIn(t *trap) time.Duration {
	// One instance may know what it has in hand, and keep that from its own polls.
	heldBy := ""
	if t.isReached() && p.Subject.Processes != nil && p.Subject.Processes.Instances() > 1 {
		heldBy = t.caught.Process
	}
	isAwaited := func(poll *path.Point) bool {
		return !slices.ContainsFunc(t.polls, func(op *path.Operation) bool {
			return poll.IsSamePoll(op) && op.Began.After(t.lastWork) && (heldBy == "" || op.Process != heldBy)
		})
	}
	holdsOnlyWorker := t.isReached() && p.paths.serial[t.moment.Scope]
	if holdsOnlyWorker || !slices.ContainsFunc(t.path.Polls(), isAwaited) {
		return patience(t.path.WorkPause)
	}
	// While only the request is held the poll is sure to come, though it may first find an earlier event.
	if t.isReached() && !t.moment.AfterAnswer {
		return min(2*t.path.LongestPause+patience(t.path.LongestPause), longestHold)
	}
	return patience(t.path.LongestPause)
}

// awaitEnd waits until the trap's events have passed their last points, or have paused for too long.
func (p *Player) awaitEnd(ctx context.Context, t *trap, pause func() time.Duration) {
	p.awaitPause(ctx, t, func() time.Duration {
		switch {
		case !t.first.follower.Finished(), t.caught != nil && t.caught.Ended.IsZero():
		case t.rival == nil, t.rival.follower.Finished():
			return 0
		case t.rival.role == record.RaceCopy && !t.rival.wrote:
			return 0
		}
		return pause()
	})
}
