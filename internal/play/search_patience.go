package play

import (
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/judge"
	"github.com/sursa-sim/sursa-sim/internal/subject/stores"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// What the missing events have left says how long they are worth waiting for.

const (
	// slowestTimer is how long a claimed job is waited for. A timer inside a process
	// cannot be moved, and a queue may look for dead workers' jobs every two minutes.
	slowestTimer = 150 * time.Second
	// afterLease is the time for a job that was taken back to be scheduled again, and run.
	afterLease = 30 * time.Second
)

// canBePutOff reports whether the receiver works, and only a timer could bring back what
// is missing. That must have met a kill, or a later restart could be what brings it back.
func (s *search) canBePutOff() bool {
	mayComeBack := s.wait.player.stored.studied.IsZero()
	for _, left := range s.left {
		mayComeBack = mayComeBack || !isGone(left)
	}
	if !mayComeBack || !s.isOvertaken() {
		return false
	}
	missing := s.wait.missing()
	return len(missing) > 0 && !slices.ContainsFunc(missing, func(m judge.Missing) bool { return !m.Killed })
}

// lostBy returns the events that a trial lacks, if all have had their time and are gone from the stores.
func (s *search) lostBy(t *trial) []judge.Missing {
	p := s.wait.player
	if p.Settle != 0 || len(s.left) == 0 || !s.isOvertaken() || !p.Judge().Handled(s.wait.sentinel()) || s.timeInHands() > 0 {
		return nil
	}
	missing := p.Judge().Missing(t.Number, t.step)
	for _, m := range missing {
		if left, found := s.left[m.EventID]; !found || !isGone(left) || left.Age < defaultSettle {
			return nil
		}
	}
	return missing
}

// timeInHands is how much longer a worker may have an event in hand, which has
// just left its queue or been overtaken by another.
func (s *search) timeInHands() time.Duration {
	return s.wait.player.beat() + max(defaultSettle/2-time.Since(s.moved), time.Second-time.Since(s.wait.progressed))
}

// isGone reports whether an event has left nothing from which a timer could take it up.
func isGone(left stores.Leftover) bool {
	stage := stageOf(left)
	return stage == record.LeftNothing || stage == record.LeftFinished || stage == record.LeftGivenUp && !left.InTable
}

// timeLeft says how much longer the events that met a fault are worth waiting for.
// Usual is the answer where the stores do not tell.
func (s *search) timeLeft(usual time.Duration) time.Duration {
	w, p := s.wait, s.wait.player
	if p.Settle != 0 || len(s.left) == 0 || len(s.left) < len(s.missing) || p.watch.inVain > 0 && w.hasStopped() {
		return usual
	}
	longest := s.timeInHands()
	if !s.isOvertaken() {
		longest = max(longest, usual) // a worker that has not come back yet may still do so
	}
	for _, left := range s.left {
		longest = max(longest, s.timeFor(left, usual))
	}
	return longest
}

// timeFor is timeLeft for one event, going by what it has left.
func (s *search) timeFor(left stores.Leftover, usual time.Duration) time.Duration {
	w := s.wait
	switch {
	case isGone(left):
		return defaultSettle - left.Age
	case w.player.stored.deadEnds[kindOf(left)], w.brief:
		return defaultSettle - time.Since(w.began)
	case left.Leased && stageOf(left) == record.LeftPending:
		return max(slowestTimer-time.Since(w.progressed), s.restart.timeLeft())
	}
	return max(usual, afterLease-time.Since(s.leased))
}
