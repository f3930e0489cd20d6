// Package path works out which of a receiver's operations belong to an event. It
// does no I/O and reads no clock.
//
// A Learner compares idling with the handling of two ordinary events, and gives
// their Path (learn.go). A Follower then recognises the points of that path as a
// later event comes to them (follow.go). moments.go says at which points each
// kind of fault can matter, and names.go gives each point a name for scenarios.
package path

import (
	"bytes"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Operation is one that was seen while an event was in hand.
type Operation struct {
	subject.Operation
	// InRequest and InReply say where it holds the event's id, its mark or its card's id.
	InRequest, InReply bool
	// JobInRequest and JobInReply say where it holds a name that was made up as the event was
	// accepted. A job that carries only a row's key can be told from others by that.
	JobInRequest, JobInReply bool
	// Ended is zero until the reply has come.
	Began, Ended time.Time
}

// at returns when it had its effect. A blocking pop may have waited since long before the event.
func (op *Operation) at() time.Time {
	if op.Blocks {
		return op.Ended
	}
	return op.Began
}

// transaction tells the transactions of a run apart. Its zero value is none.
type transaction struct{ connection, number int }

func (op *Operation) transaction() transaction {
	if op.Transaction == 0 {
		return transaction{}
	}
	return transaction{op.Connection, op.Transaction}
}

// isFraming reports whether every transaction has such an operation, so that it
// tells nothing of whose the transaction is.
func (op *Operation) isFraming() bool {
	return op.Commits || op.Transaction != 0 && !op.Writes && !op.Locks && len(op.Touches) == 0
}

// Path is how the receiver handles an ordinary event of one type.
type Path struct {
	// EventID is the event that the times are taken from.
	EventID string
	// Points are in the order in which they had their effect.
	Points []*Point
	// Began is when the request began, and Answered when it had its 2xx.
	Began, Answered time.Time
	// LongestPause is the most that an event can wait between two points, as for a worker's next poll.
	LongestPause time.Duration
	// WorkPause leaves out the waits for a poll.
	WorkPause time.Duration
	finished  time.Time
	idle      map[kind]bool
}

// Point is one operation in the handling of an event.
type Point struct {
	Operation
	// Name is what a scenario's "at" calls it, among the points in the same dependency.
	Name string
	// Scope is the same for all the points of a transaction, on every path that has it.
	Scope string
	// AfterAnswer is set if the answer to Sursa does not wait for it.
	AfterAnswer bool

	recognised recognition
	// key is the same for the same operation of another event. Points that share one go by their order.
	key string
	// opener is how its transaction is recognised, and named is set if that names the event anywhere.
	opener recognition
	named  bool
	// size is the length of its request.
	size int
	// pipelined is set if it was sent before the operation before it had its reply.
	pipelined bool
}

// recognition says how a point can be told from the receiver's other traffic.
type recognition int

const (
	// afterwards: only by a later operation of its transaction, as with BEGIN.
	afterwards recognition = iota
	// byName: its request names the event.
	byName
	// byShape: an idle receiver sends nothing like it.
	byShape
	// byTransaction: an earlier operation of its transaction was the event's.
	byTransaction
	// byReply: it is a worker's poll, which is idle traffic until its reply brings work.
	byReply
)

// isLasting reports whether a kill cannot undo it.
func (p *Point) isLasting() bool { return p.Durable || p.Call }

// IsCertain reports whether the point names the event, or shares a transaction with one
// that does. Any other may be a heartbeat that came during both samples.
func (p *Point) IsCertain() bool {
	return !p.Opaque && (p.InRequest || p.InReply || p.Call || p.named)
}

// IsNeeded reports whether no event could be handled without it. Any other
// statement of an event's transaction may be one that is only sometimes made.
func (p *Point) IsNeeded() bool {
	return p.IsCertain() && (p.InRequest || p.InReply || p.isLasting())
}

// isPoll reports whether a worker asks for work with it again and again.
func (p *Point) isPoll() bool { return p.recognised == byReply && !p.Blocks && !p.Opaque }

// Polls returns the points at which a worker finds the event by asking again and again.
func (p *Path) Polls() []*Point {
	return slices.DeleteFunc(p.In(""), func(point *Point) bool { return !point.isPoll() })
}

// Asks reports whether an operation is this point's request, whatever it finds.
func (p *Point) Asks(op *Operation) bool { return emptyKindOf(op) == emptyKindOf(&p.Operation) }

// IsSamePoll is Asks for the same queue, since a library polls its others with the same statement.
func (p *Point) IsSamePoll(op *Operation) bool {
	return p.Asks(op) && len(op.Request) == p.size && (p.Request == nil || bytes.Equal(op.Request, p.Request))
}

// TellsEventsApart reports whether each poll shows which event it has found.
func (p *Path) TellsEventsApart() bool {
	return !slices.ContainsFunc(p.Points, func(point *Point) bool { return point.Opaque || point.isPoll() && !point.InReply && !point.JobInReply })
}

// IsQueued reports whether a worker takes the event out of a store that we see.
func (p *Path) IsQueued() bool {
	return slices.ContainsFunc(p.Points, func(point *Point) bool { return point.recognised == byReply && !point.Opaque })
}

// IsQueuedByAnswer reports whether it is queued, and the answer waits for all that is done until then.
func (p *Path) IsQueuedByAnswer() bool {
	taken := slices.IndexFunc(p.Points, func(point *Point) bool { return point.recognised == byReply })
	if taken <= 0 || !p.IsQueued() {
		return false
	}
	return !slices.ContainsFunc(p.Points[:taken], func(point *Point) bool { return point.Durable && point.AfterAnswer })
}

// Blocks reports whether its worker waits for work in a blocking pop.
func (p *Path) Blocks() bool {
	return slices.ContainsFunc(p.Points, func(point *Point) bool { return point.Blocks })
}

// IsInline reports whether all its transactions begin before the answer, so that no worker is at work.
func (p *Path) IsInline() bool {
	begun := map[transaction]bool{}
	for _, point := range p.Points {
		switch {
		case point.recognised == byReply:
			return false
		case !point.AfterAnswer:
			begun[point.transaction()] = point.Transaction != 0
		case !begun[point.transaction()]:
			return false
		}
	}
	return true
}

// Took is the time from the request until the last point, the answer, or the work's showing.
func (p *Path) Took() time.Duration {
	end := p.Answered
	if len(p.Points) == 0 {
		end = p.finished
	}
	for _, point := range p.Points {
		if point.Ended.After(end) {
			end = point.Ended
		}
	}
	return end.Sub(p.Began)
}

// Latency is the time from the request until the answer.
func (p *Path) Latency() time.Duration { return p.Answered.Sub(p.Began) }

// In returns the points in one dependency or service, or all if name is empty.
func (p *Path) In(name string) []*Point {
	return slices.DeleteFunc(slices.Clone(p.Points), func(point *Point) bool { return name != "" && point.In != name })
}

// Record returns the points for a record, with the answer in its place among them.
func (p *Path) Record(answer string) []record.Point {
	var points []record.Point
	for _, point := range p.Points {
		described := point.Describe(p.Began)
		described.At = point.Name
		points = append(points, described)
	}
	answerMS := milliseconds(p.Latency())
	before := 0
	for before < len(points) && points[before].AtMS <= answerMS {
		before++
	}
	return slices.Insert(points, before, record.Point{Kind: record.PointAnswer, Words: answer, AtMS: answerMS})
}

// Describe returns an operation for a record, with its time counted from began.
func (op *Operation) Describe(began time.Time) record.Point {
	point := record.Point{
		Kind:    record.PointRead,
		Process: op.Process,
		In:      op.In,
		Words:   op.Text(),
		Durable: op.Durable,
		AtMS:    milliseconds(max(op.at().Sub(began), 0)),
	}
	switch {
	case op.Call:
		point.Kind = record.PointCall
	case op.Commits:
		point.Kind = record.PointCommit
	case op.Writes:
		point.Kind = record.PointWrite
	}
	if !op.Ended.IsZero() {
		point.TookMS = milliseconds(op.Ended.Sub(op.at()))
	}
	return point
}

// Text returns the words of an operation, or a stand-in for those that cannot be read.
func (op *Operation) Text() string {
	if op.Words == "" {
		return "request"
	}
	return op.Words
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
