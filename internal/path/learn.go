package path

import (
	"bytes"
	"cmp"
	"slices"
	"time"
)

// mostOpaque bounds the points of a dependency that cannot be read, where a
// worker's polling cannot be told from its work.
const mostOpaque = 20

// mostTrailing bounds those that look idle and come after the last that does not. One may be a COMMIT.
const mostTrailing = 2

// Sample is all that the receiver did from an ordinary event's request until the next event.
type Sample struct {
	EventID string
	// Finished is when its work had shown, and its operations had stopped.
	Began, Answered, Finished time.Time
	Operations                []*Operation
}

// kind is what an idle receiver repeats. A poll that finds work is of another
// kind than one that finds none.
type kind struct {
	in, shape string
	found     bool
	// An opaque operation has only its lengths to go by.
	request, reply int
}

func kindOf(op *Operation) kind {
	if op.Opaque {
		return kind{in: op.In, request: len(op.Request), reply: len(op.Reply)}
	}
	return kind{in: op.In, shape: op.Shape, found: op.Rows > 0}
}

// emptyKindOf returns the kind that an operation would be of if it had found nothing.
func emptyKindOf(op *Operation) kind { return kind{in: op.In, shape: op.Shape} }

// Learner learns the paths of one receiver. Its zero value has seen nothing.
type Learner struct {
	idle map[kind]bool
	// doubtful holds the kinds that are idling if they come in its next spell.
	doubtful map[kind]bool
	// known holds the keys of the points of all paths so far.
	known []string
}

// Idle takes a spell in which the receiver had no event in hand. What finds something may be a
// periodic job, which passes through the queue just as an event does. So it counts only if the
// next spell has it too, and Idle reports whether there is any such doubt.
func (l *Learner) Idle(operations []*Operation) (inDoubt bool) {
	doubtful := map[kind]bool{}
	for _, op := range operations {
		switch k := kindOf(op); {
		case !k.found, l.doubtful[k]:
			l.addIdle(op)
		case !l.idle[k]:
			doubtful[k] = true
		}
	}
	l.doubtful = doubtful
	return len(doubtful) > 0
}

func (l *Learner) addIdle(op *Operation) {
	if l.idle == nil {
		l.idle = map[kind]bool{}
	}
	if !op.Ended.IsZero() && !op.InRequest && !op.InReply && !op.Call {
		l.idle[kindOf(op)] = true
	}
}

// IsWork reports whether an operation that has ended is more than an idle receiver does.
func (l *Learner) IsWork(op *Operation) bool { return isWork(l.idle, op) }

func isWork(idle map[kind]bool, op *Operation) bool {
	switch {
	case op.InRequest, op.InReply, op.Call:
		return true
	case op.isFraming(), op.Blocks && op.Rows == 0:
		return false
	}
	return !idle[kindOf(op)]
}

// IsWork reports whether an operation that has ended is more than an idle receiver does.
func (p *Path) IsWork(op *Operation) bool { return isWork(p.idle, op) }

// IsLike reports whether two operations that have ended are of one kind.
func (op *Operation) IsLike(other *Operation) bool { return kindOf(op) == kindOf(other) }

// Knows reports whether a sample has only operations that an earlier path has too.
func (l *Learner) Knows(s Sample) bool {
	return len(l.known) > 0 && !slices.ContainsFunc(l.pointsOf(s), func(point *Point) bool { return !slices.Contains(l.known, point.key) })
}

// Covers reports whether a sample has had each lasting operation of an earlier one.
func (l *Learner) Covers(s, earlier Sample) bool {
	left := map[string]int{}
	for _, point := range l.pointsOf(s) {
		left[point.key]++
	}
	for _, point := range l.pointsOf(earlier) {
		left[point.key]--
		if left[point.key] < 0 && point.isLasting() && point.IsCertain() {
			return false
		}
	}
	return true
}

// Suspects returns until when idling must be watched, to see whether an operation that
// both samples have is a heartbeat. It would then come again, within the time that lay
// between them. One that names the event, or follows at once on another, is none.
func (l *Learner) Suspects(first, second Sample, atOnce time.Duration) (until time.Time) {
	l.doubtful = map[kind]bool{}
	earlier := map[string]*Point{}
	for _, point := range l.pointsOf(first) {
		earlier[point.key] = point
	}
	reached := second.Began
	for _, point := range l.pointsOf(second) {
		twin, isApart := earlier[point.key], point.at().Sub(reached) > atOnce
		if twin != nil && isApart && !point.IsCertain() && point.recognised == byShape && !slices.Contains(l.known, point.key) {
			l.doubtful[kindOf(&point.Operation)] = true
			if again := point.at().Add(point.at().Sub(twin.at()) * 9 / 8); again.After(until) {
				until = again
			}
			continue
		}
		reached = point.Ended
	}
	return until
}

// Learn returns the path of two events of one type. An operation that only one of
// them had is left out: it was a heartbeat, or a first use.
func (l *Learner) Learn(first, second Sample) *Path {
	l.learnIdling(first)
	l.learnIdling(second)
	earlier := map[string][]*Point{}
	for _, point := range l.pointsOf(first) {
		earlier[point.key] = append(earlier[point.key], point)
	}
	p := &Path{EventID: second.EventID, Began: second.Began, Answered: second.Answered, finished: second.Finished, idle: l.idle}
	opaque := map[string]int{}
	for _, point := range l.pointsOf(second) {
		twins := earlier[point.key]
		if len(twins) == 0 || opaque[point.In] == mostOpaque {
			continue
		}
		earlier[point.key] = twins[1:]
		if !bytes.Equal(point.Request, twins[0].Request) {
			point.Request = nil // it holds a time, or the like
		}
		point.JobInRequest = point.JobInRequest && twins[0].JobInRequest
		point.JobInReply = point.JobInReply && twins[0].JobInReply
		// A quick worker can be done before the answer reaches us.
		point.AfterAnswer = point.AfterAnswer || twins[0].AfterAnswer || point.recognised == byReply || point.IsByWorker()
		p.Points, l.known = append(p.Points, point), append(l.known, point.key)
		if point.Opaque {
			opaque[point.In]++
		}
	}
	p.measurePauses(slices.Concat(first.Operations, second.Operations))
	p.nameAll()
	return p
}

// learnIdling adds what a sample shows of idling: whatever was repeated after the
// event had finished, and polls that found nothing. The event's last operations may
// come late too, but they come only once.
func (l *Learner) learnIdling(s Sample) {
	counts := map[kind]int{}
	for _, op := range s.Operations {
		counts[kindOf(op)]++
	}
	for _, op := range s.Operations {
		repeated := op.Began.After(s.Finished) && counts[kindOf(op)] > 1
		emptyPoll := !op.Opaque && op.Rows == 0 && counts[kind{in: op.In, shape: op.Shape, found: true}] > 0
		if repeated || emptyPoll {
			l.addIdle(op)
		}
	}
}

// pointsOf returns the operations of a sample that are its event's.
func (l *Learner) pointsOf(s Sample) []*Point {
	operations := slices.DeleteFunc(slices.Clone(s.Operations), func(op *Operation) bool {
		return op.Failed || op.Ended.IsZero() || op.at().Before(s.Began)
	})
	slices.SortStableFunc(operations, func(a, b *Operation) int { return a.at().Compare(b.at()) })
	own, named, openers := map[transaction]bool{}, map[transaction]bool{}, map[transaction]recognition{}
	lastWork, trailing := map[int]time.Time{}, map[int]int{}
	for _, op := range operations {
		if l.IsWork(op) {
			lastWork[op.Connection] = op.Began
		}
		if op.Transaction != 0 && l.IsWork(op) {
			own[op.transaction()] = true
			named[op.transaction()] = named[op.transaction()] || op.InRequest || op.InReply
		}
	}
	var points []*Point
	claims := newClaims()
	previous := map[int]*Operation{}
	for _, op := range operations {
		claims.see(op)
		before := previous[op.Connection]
		previous[op.Connection] = op
		point := &Point{Operation: *op, AfterAnswer: op.Ended.After(s.Answered), key: claims.keyOf(op)}
		point.pipelined = before != nil && before.Ended.After(op.Began)
		switch {
		case op.InRequest:
			point.recognised = byName
		case op.Opaque && op.Began.After(lastWork[op.Connection]) && trailing[op.Connection] == mostTrailing:
			continue
		case claims.covers(op):
			point.recognised = byTransaction
		case l.IsWork(op) && isPoll(l.idle, op):
			point.recognised = byReply
		case l.IsWork(op):
			point.recognised = byShape
		case !own[op.transaction()]:
			continue
		}
		if point.recognised != afterwards && !claims.covers(op) {
			claims.add(op)
			openers[scopeOf(op)] = point.recognised
		}
		point.Scope = op.In + "\n" + cmp.Or(claims.firstChange[op.transaction()], op.Shape)
		point.opener, point.named = openers[scopeOf(op)], named[op.transaction()]
		if op.Opaque && op.Began.After(lastWork[op.Connection]) {
			trailing[op.Connection]++
		}
		point.size, point.Reply = len(op.Request), nil
		if !point.isPoll() {
			point.Request = nil
		}
		points = append(points, point)
	}
	return points
}

// isPoll reports whether an idle receiver sends the same request.
func isPoll(idle map[kind]bool, op *Operation) bool {
	for k := range idle {
		sameRequest := k.in == op.In && k.shape == op.Shape && (!op.Opaque || k.request == len(op.Request))
		if sameRequest {
			return true
		}
	}
	return op.Blocks
}

// measurePauses finds the longest gaps between two points, and between two of the
// polls that lead to one. An event may have just missed a poll.
func (p *Path) measurePauses(all []*Operation) {
	reached := p.Began
	for _, point := range p.Points {
		gap := point.at().Sub(reached)
		reached = point.Ended
		if !point.isPoll() {
			p.WorkPause = max(p.WorkPause, gap)
		}
		p.LongestPause = max(p.LongestPause, gap)
	}
	for _, poll := range p.Polls() {
		var last time.Time
		for _, op := range all {
			if !poll.IsSamePoll(op) {
				continue
			}
			if !last.IsZero() {
				p.LongestPause = max(p.LongestPause, op.Began.Sub(last))
			}
			last = op.Began
		}
	}
}
