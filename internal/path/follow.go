package path

import (
	"slices"
	"strings"
)

// claims holds the transactions that are known to be an event's. An opaque connection
// has no transactions that we can see, so it is claimed as a whole.
type claims struct {
	own map[transaction]bool
	// firstChange holds the shape of each transaction's first write or lock, whoever's it is.
	firstChange map[transaction]string
}

func newClaims() claims { return claims{map[transaction]bool{}, map[transaction]string{}} }

func scopeOf(op *Operation) transaction {
	if op.Opaque {
		return transaction{connection: op.Connection}
	}
	return op.transaction()
}

func (c claims) covers(op *Operation) bool { return c.own[scopeOf(op)] }

func (c claims) add(op *Operation) {
	if scopeOf(op) != (transaction{}) {
		c.own[scopeOf(op)] = true
	}
}

// see takes every operation, before it is asked about.
func (c claims) see(op *Operation) {
	if op.Transaction != 0 && (op.Writes || op.Locks) && !op.Commits && c.firstChange[op.transaction()] == "" {
		c.firstChange[op.transaction()] = op.Shape
	}
}

// keyOf tells a COMMIT by what it commits, since those of two processes may come in either order.
func (c claims) keyOf(op *Operation) string {
	key := op.In + "\n" + op.Shape
	if op.isFraming() {
		key += "\n" + c.firstChange[op.transaction()]
	}
	return key
}

// Follower recognises the operations of one event as they come. Other events may
// be retried meanwhile, and the receiver goes on with its idle traffic.
type Follower struct {
	path   *Path
	claims claims
	// waiting holds, by key, the points that the event has not come to.
	waiting map[string][]*Point
	// own holds the operations that are the event's, each with its point if it has one.
	own map[*Operation]*Point
	// elsewhere holds the connections that were last seen to work on another event.
	elsewhere map[int]bool
	// last is the last lasting point, until it has had its reply.
	last *Point
}

// Follow returns a Follower for a new event.
func (p *Path) Follow() *Follower {
	f := &Follower{
		path:      p,
		claims:    newClaims(),
		waiting:   map[string][]*Point{},
		own:       map[*Operation]*Point{},
		elsewhere: map[int]bool{},
	}
	for _, point := range p.Points {
		if point.recognised == afterwards {
			continue
		}
		f.waiting[point.key] = append(f.waiting[point.key], point)
		if point.isLasting() && !p.repeats(point) {
			f.last = point
		}
	}
	return f
}

// Command takes an operation on its way to the server. It reports whether that is
// the event's, and returns its point if it has one.
func (f *Follower) Command(op *Operation) (point *Point, own bool) {
	f.claims.see(op)
	next := f.next(op)
	switch {
	case op.InRequest, f.claims.covers(op):
		return f.claim(op), true
	case next == nil:
	case next.JobInRequest && op.JobInRequest:
		return f.claim(op), true
	case next.recognised == byName && !op.Opaque:
		f.elsewhere[op.Connection] = true
	case (next.recognised == byShape || op.Commits && next.opener == byShape && !next.named) && f.fitsByShape(op, next):
		return f.claim(op), true
	}
	return nil, false
}

// fitsByShape reports whether an operation that names no event can be taken for a point.
func (f *Follower) fitsByShape(op *Operation, point *Point) bool {
	if op.Opaque {
		return !isPoll(f.path.idle, op)
	}
	if f.isAhead(point) || point.JobInRequest && !op.JobInRequest {
		return false
	}
	// Its reply will say whose it is, if that names the event.
	return point.InReply || !f.elsewhere[op.Connection]
}

// isAhead reports whether the event has yet to pass a point that names it, before its
// process can come to this one. What looks like this one is then an earlier event's.
func (f *Follower) isAhead(point *Point) bool {
	return slices.ContainsFunc(f.path.Points[:slices.Index(f.path.Points, point)], func(earlier *Point) bool {
		isWaiting := slices.Contains(f.waiting[earlier.key], earlier)
		isTelling := earlier.InRequest || earlier.InReply || earlier.recognised == byReply && earlier.JobInReply
		return isWaiting && isTelling && commandOf(earlier.Process) == commandOf(point.Process)
	})
}

// commandOf leaves out the number of an instance, as in "worker 1 #2".
func commandOf(process string) string {
	command, _, _ := strings.Cut(process, " #")
	return command
}

// Reply takes an operation that has ended, and answers as Command does.
func (f *Follower) Reply(op *Operation) (point *Point, own bool) {
	point, own = f.own[op]
	switch next := f.next(op); {
	case own && point != nil && point.recognised == byShape && point.InReply && !op.InReply && !op.Failed:
		f.giveBack(op, point)
		return nil, false
	case own:
	case op.InReply:
		point, own = f.claim(op), true
	case next == nil, next.recognised != byReply, next.InReply, next.JobInReply && !op.JobInReply:
	case !op.Failed && isWork(f.path.idle, op):
		point, own = f.claim(op), true
	}
	delete(f.own, op)
	switch {
	case point == nil:
	case op.Failed:
		// It will come to this point again, if it is tried again.
		f.waiting[point.key] = slices.Insert(f.waiting[point.key], 0, point)
	case point == f.last:
		f.last = nil
	}
	return point, own
}

// Holds reports whether an operation, or its transaction, has been taken for the event's.
func (f *Follower) Holds(op *Operation) bool {
	_, own := f.own[op]
	return own || !op.Opaque && f.claims.covers(op)
}

// Finished reports whether the event has passed the last point that lasts.
func (f *Follower) Finished() bool { return f.last == nil }

// Waits reports whether one of the event's operations has had no reply.
func (f *Follower) Waits() bool { return len(f.own) > 0 }

func (f *Follower) next(op *Operation) *Point {
	if points := f.waiting[f.claims.keyOf(op)]; len(points) > 0 {
		return points[0]
	}
	return nil
}

func (f *Follower) claim(op *Operation) *Point {
	point := f.next(op)
	if point != nil {
		f.waiting[point.key] = f.waiting[point.key][1:]
	}
	f.own[op] = point
	f.claims.add(op)
	delete(f.elsewhere, op.Connection)
	return point
}

// giveBack undoes a claim that the reply has shown to be another event's.
func (f *Follower) giveBack(op *Operation, point *Point) {
	f.waiting[point.key] = slices.Insert(f.waiting[point.key], 0, point)
	delete(f.own, op)
	delete(f.claims.own, scopeOf(op))
	f.elsewhere[op.Connection] = true
}
