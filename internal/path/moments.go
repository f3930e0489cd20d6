package path

import (
	"slices"
	"strings"
)

// Moment is where a fault strikes: before a point's command reaches the server,
// or after it has run and before its reply comes back.
type Moment struct {
	*Point
	Replied bool
}

// Moments returns both moments of a point, or as many as can be recognised in time.
func (p *Point) Moments() []Moment {
	switch p.recognised {
	case afterwards:
		return nil
	case byReply:
		return []Moment{{p, true}}
	}
	return []Moment{{p, false}, {p, true}}
}

// changes reports whether a point alters or locks something. The commands of a
// pipeline all fail together, so its first and its lasting ones stand for it.
func (p *Point) changes() bool {
	return p.isLasting() || (p.Writes || p.Locks) && !p.pipelined
}

func (p *Path) moments(matters func(Moment) bool) []Moment {
	var all []Moment
	for _, point := range p.Points {
		all = append(all, point.Moments()...)
	}
	return slices.DeleteFunc(all, func(m Moment) bool { return !matters(m) })
}

// repeats reports whether a point is the same statement as an earlier one, with nothing
// of the event's in it, as a heartbeat at each step is.
func (p *Path) repeats(point *Point) bool {
	isSame := func(earlier *Point) bool { return earlier.key == point.key }
	isTelling := point.InRequest || point.InReply || point.Call || point.Commits || point.Opaque
	return !isTelling && slices.ContainsFunc(p.Points[:slices.Index(p.Points, point)], isSame)
}

// distinct is moments without the points that repeat another.
func (p *Path) distinct(matters func(Moment) bool) []Moment {
	return p.moments(func(m Moment) bool { return !p.repeats(m.Point) && matters(m) })
}

// ForCuts returns the moments at which a lost connection can matter. Unless an
// operation lasts, losing its reply is the same as losing its command.
func (p *Path) ForCuts() []Moment {
	return p.distinct(func(m Moment) bool {
		reads := len(m.Touches) > 0 && !m.pipelined
		switch {
		case m.Call:
			return false
		case m.Replied:
			return m.Durable || m.recognised == byReply
		}
		return m.changes() || reads
	})
}

// ForOutages returns the moment before each lasting change. An outage differs from a
// cut only in that undoing what came before fails too, and that is the same for a whole transaction.
func (p *Path) ForOutages() []Moment {
	return p.distinct(func(m Moment) bool { return !m.Replied && m.Durable })
}

// BeforeWrites returns the moment before each write and commit in a dependency.
func (p *Path) BeforeWrites() []Moment {
	return p.distinct(func(m Moment) bool { return !m.Replied && !m.Call && m.changes() && (m.Writes || m.Durable) })
}

// BeforeCalls returns the moment before each call to a service.
func (p *Path) BeforeCalls() []Moment {
	return p.moments(func(m Moment) bool { return !m.Replied && m.Call })
}

// ForRaces returns the moment before each write, commit and call, when the receiver has
// decided what to do and has not done it. A store to which a worker never names the event
// or its card holds only the queue's bookkeeping, and is left out.
func (p *Path) ForRaces() []Moment {
	return p.distinct(func(m Moment) bool {
		isTelling := func(point *Point) bool { return point.AfterAnswer && (point.InRequest || point.Opaque || point.Call) }
		isBookkeeping := m.AfterAnswer && !slices.ContainsFunc(p.In(m.In), isTelling)
		return !m.Replied && m.changes() && (m.Writes || m.isLasting()) && !isBookkeeping
	})
}

// ForLateRaces leaves out those of ForRaces that the answer surely waits for, since
// Sursa sends no newer event before that.
func (p *Path) ForLateRaces() []Moment {
	answering := ""
	if first := p.FirstLasting(); first != nil && !first.AfterAnswer {
		answering = first.Process
	}
	hasWorker := slices.ContainsFunc(p.Points, func(point *Point) bool { return point.Process != answering })
	return slices.DeleteFunc(p.ForRaces(), func(m Moment) bool {
		isEarly := !p.HasLastingBefore(m.Point) && !m.Call || hasWorker && m.Process == answering
		return isEarly && !m.AfterAnswer
	})
}

// Numbered returns the nth message in a dependency, or in each if that is empty.
// A command is one message, and its reply the next.
func (p *Path) Numbered(in string, n int) []Moment {
	counts := map[string]int{}
	return p.moments(func(m Moment) bool {
		counts[m.In]++
		return counts[m.In] == n && (m.In == in || in == "" && !m.Call)
	})
}

// ForKills returns one moment for each state that a kill can leave. Two kills of a
// process are the same if nothing lasting, and no answer to Sursa, lies between them.
func (p *Path) ForKills() []Moment {
	lasting := slices.DeleteFunc(p.In(""), func(point *Point) bool { return !point.isLasting() || p.repeats(point) })
	return p.moments(func(m Moment) bool {
		i := slices.Index(lasting, m.Point)
		switch {
		case i < 0:
			return false
		case m.Replied:
			// The kill before a call stands for this one, and covers what we cannot see in between.
			return i == len(lasting)-1 || !lasting[i+1].Call || !m.leadsTo(lasting[i+1])
		case i == 0:
			return true // it may have left a claim in a store that we cannot see
		}
		return m.Call || !lasting[i-1].leadsTo(m.Point)
	})
}

// leadsTo reports whether the same process comes to next, with no answer to Sursa in between.
func (p *Point) leadsTo(next *Point) bool {
	return p.Process == next.Process && p.AfterAnswer == next.AfterAnswer
}

// HandOver returns the points from each pop that removes a job, until the worker has noted in
// the same store that it has it. Celery and RQ have such a gap, and no setting closes it.
func (p *Path) HandOver() []*Point {
	var gaps []*Point
	for i, pop := range p.Points {
		if !strings.HasPrefix(pop.Shape, "BRPOP ") && !strings.HasPrefix(pop.Shape, "BLPOP ") {
			continue
		}
		gap := slices.DeleteFunc(slices.Clone(p.Points[i:]), func(point *Point) bool { return point.Process != pop.Process })
		if work := slices.IndexFunc(gap, func(point *Point) bool { return point.In != pop.In }); work >= 0 {
			gap = gap[:work]
		}
		claim := slices.IndexFunc(gap, func(point *Point) bool { return point.Commits })
		gaps = append(gaps, gap[:claim+1]...)
	}
	return gaps
}

// FirstLasting returns the first point that a kill cannot undo, or nil.
func (p *Path) FirstLasting() *Point {
	if i := slices.IndexFunc(p.Points, (*Point).isLasting); i >= 0 {
		return p.Points[i]
	}
	return nil
}

// HasLastingBefore reports whether the event has left anything lasting when it comes to a point.
func (p *Path) HasLastingBefore(point *Point) bool {
	return slices.ContainsFunc(p.Points[:slices.Index(p.Points, point)], (*Point).isLasting)
}

// IsAfterAnswer reports whether the answer to Sursa needs nothing of a dependency that the event uses.
func (p *Path) IsAfterAnswer(in string) bool {
	points := p.In(in)
	return len(points) > 0 && points[0].AfterAnswer
}

// Before returns the point before one on its connection, or nil.
func (p *Path) Before(point *Point) *Point {
	for _, earlier := range slices.Backward(p.Points[:slices.Index(p.Points, point)]) {
		if earlier.Connection == point.Connection && earlier.recognised != afterwards && (earlier.Commits || !earlier.isFraming()) {
			return earlier
		}
	}
	return nil
}

// Signature is the same for two points, of any paths, at which the same code is most likely running.
func (p *Path) Signature(point *Point) string {
	if earlier := p.Before(point); earlier != nil && (point.Call || point.isFraming() || point.Opaque) {
		return p.Signature(earlier) + "\n" + point.key
	}
	return point.key
}
