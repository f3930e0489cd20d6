package soak

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/shrink"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// shrinkFor leaves a little of the minute that is promised, for ending the last replay.
	shrinkFor = 55 * time.Second
	// mostTries is how often a history is replayed, since a live receiver is not deterministic.
	mostTries = 3
	// cheap is the longest replay that is worth repeating only to see if it always fails.
	cheap = 3 * time.Second
	// leastSettle is the shortest wait for a lost event while shrinking.
	leastSettle = time.Second
)

var (
	errTimeUp  = errors.New("the time for shrinking is up")
	errTooSlow = errors.New("the replay takes too long")
	errBroken  = errors.New("the receiver has stayed broken")
)

// minimiser shrinks one violation.
type minimiser struct {
	soak    *Soak
	problem diagnosis.Problem
	// replays holds, by its text, how each scenario has fared.
	replays map[string]*replays
	// tries is how often a candidate is played before it is taken to pass.
	tries int
	// cost is how long the last replay that failed took.
	cost time.Duration
	// hurried is the wait for a lost event, if that has been shortened, and fault the one that lost it.
	hurried time.Duration
	fault   string
}

type replays struct{ failed, played int }

// minimise replaces the violation with the shortest that still shows its problem.
func (s *Soak) minimise(ctx context.Context) error {
	m := &minimiser{soak: s, problem: problemOf(s.found.result), replays: map[string]*replays{}}
	whole := *s.found
	limited, cancel := context.WithDeadlineCause(ctx, s.deadline, errTimeUp)
	defer cancel()
	err := m.run(limited)
	if errors.Is(context.Cause(limited), errTimeUp) {
		err = nil
	}
	r := m.replaysOf(s.found.plan)
	switch {
	case errors.Is(err, errBroken):
		err = nil
		s.found.outcome = "The receiver did not come back to health, so this could not be shrunk any further."
		if s.player.Subject.Processes == nil {
			s.found.outcome = "This is the whole history. With --exec, which starts the receiver afresh, it could be replayed and shrunk."
		}
	case r.played == 0 && err == nil:
		*s.found = whole
		s.found.outcome = "This is the whole history: there was no time to replay it."
	case r.failed == 0 && err == nil:
		*s.found = whole
		s.found.outcome = fmt.Sprintf("This is the whole history: the fault did not come again (reproduced 0 of %d). It may depend on timing, or on the %s before it.",
			r.played, text.Count(s.progress.Histories-1, "history", "histories"))
	case r.failed == 0:
		s.found.outcome = "The soak was stopped before this could be replayed."
	default:
		s.found.outcome = fmt.Sprintf("Shrunk in %s; reproduced %d of %d.", text.Count(s.progress.Replays, "replay", "replays"), r.failed, r.played)
		if m.hurried > 0 {
			s.found.outcome += " The replays waited only " + simtime.Format(m.hurried) + " for the event; the first failure had the whole wait."
		}
	}
	return err
}

func (m *minimiser) run(ctx context.Context) error {
	// A limiter that has not been restarted is still drained, and would refuse any history.
	if m.problem == diagnosis.Limiter && m.soak.player.Subject.Processes == nil {
		return errBroken
	}
	if err := m.checkHealth(ctx); err != nil {
		return err
	}
	if err := m.searchInHaste(ctx); err != nil && !errors.Is(err, errTimeUp) {
		return err
	}
	if m.hurried > 0 {
		return nil
	}
	for r := m.replaysOf(m.soak.found.plan); r.played == 0 || r.played < mostTries && m.hasTime(1); {
		if _, err := m.replay(ctx, m.soak.found.plan); err != nil {
			return err
		}
	}
	return nil
}

// searchInHaste searches with a short wait for a lost event, since --settle would leave time
// for only a few candidates. If the whole wait fits once, it keeps that time for a last replay.
func (m *minimiser) searchInHaste(ctx context.Context) error {
	s := m.soak
	took := time.Duration(s.found.result.DurationMS * float64(time.Millisecond))
	wait := max(leastSettle, 4*s.usual).Round(time.Second)
	if m.fault = s.found.result.Findings[0].Fault; m.fault == "" {
		wait = max(wait, 2*s.slowest).Round(time.Second) // nothing else tells a lease from the loss
	}
	if took < s.player.Patience() || took < 2*wait || s.found.part == pausePart {
		return m.search(ctx)
	}
	settle, deadline := s.player.Settle, s.deadline
	s.player.Settle, m.hurried = wait, wait
	confirms := took < s.forShrinking/2
	if confirms {
		s.deadline = deadline.Add(-took)
	}
	err := m.search(ctx)
	s.player.Settle, s.deadline = settle, deadline
	if confirms {
		m.hurried = 0
		clear(m.replays)
	}
	return err
}

// search shrinks segments, and then what is in them, until neither changes anything.
func (m *minimiser) search(ctx context.Context) error {
	again, err := m.reproduce(ctx)
	if err != nil || !again {
		return err
	}
	// A file that expects less is shorter, and needs fewer flags.
	narrow := m.soak.found.plan
	narrow.sees = sight{handled: narrow.sees.handled && m.problem != diagnosis.WrongState, state: narrow.sees.state && m.problem == diagnosis.WrongState}
	if _, err := m.fails(ctx, narrow); err != nil {
		return err
	}
	fails := func(h history) (bool, error) { return m.fails(ctx, m.soak.found.with(h)) }
	for before := ""; before != m.soak.found.text(); {
		before = m.soak.found.text()
		if _, err := shrink.List(m.soak.found.history, func(segments []segment) (bool, error) { return fails(segments) }); err != nil {
			return err
		}
		if err := m.simplify(fails); err != nil {
			return err
		}
	}
	return nil
}

// reproduce replays the whole history, and learns whether it fails every time. A leak
// may have needed the earlier histories too, so as many events are then sent first.
func (m *minimiser) reproduce(ctx context.Context) (bool, error) {
	candidates := []plan{m.soak.found.plan}
	// Most losses need no more than their own fault, and each replay of one is slow.
	if part := m.soak.found.failedPart(); m.hurried > 0 && part.sendsEvents() {
		candidates = slices.Insert(candidates, 0, m.soak.found.with(part))
	}
	if m.soak.found.earlier > 0 && m.soak.player.Subject.Processes != nil {
		enough, _ := slices.BinarySearch(counts, min(m.soak.found.earlier, mostBacklog))
		warmUp := segment{steps: []scenarios.Step{m.soak.fresh(counts[enough])}}
		candidates = append(candidates, m.soak.found.with(slices.Concat(history{warmUp}, m.soak.found.history)))
	}
	for _, p := range candidates {
		r := m.replaysOf(p)
		for r.played < mostTries && (r.failed == 0 || m.cost < cheap && r.played < 2) {
			if !m.hasTime(1) {
				return false, errTimeUp
			}
			if _, err := m.replay(ctx, p); err != nil {
				return false, err
			}
		}
		m.tries = 1
		if r.failed < r.played {
			m.tries = mostTries
		}
		if r.failed > 0 {
			return true, nil
		}
	}
	return false, nil
}

// fails reports whether a candidate shows the problem. If so, it is now the violation.
func (m *minimiser) fails(ctx context.Context, candidate plan) (bool, error) {
	candidate.history = candidate.history.tidy(m.soak.control)
	if !candidate.history.sendsEvents() {
		return false, nil
	}
	if candidate.text() == m.soak.found.text() {
		return true, nil
	}
	for r := m.replaysOf(candidate); r.played < m.tries; {
		// One replay is for this candidate, and one to confirm the last.
		if !m.hasTime(2) {
			return false, errTimeUp
		}
		// A shorter history that takes far longer is waiting out --settle, and is no better.
		limited, cancel := context.WithTimeoutCause(ctx, min(3*m.cost+cheap, time.Until(m.soak.deadline)), errTooSlow)
		failed, err := m.replay(limited, candidate)
		cancel()
		if err != nil && errors.Is(context.Cause(limited), errTooSlow) {
			r.played = m.tries
			return failed, nil
		}
		if err != nil || failed {
			return failed, err
		}
	}
	return false, nil
}

func (m *minimiser) hasTime(replays time.Duration) bool {
	return time.Until(m.soak.deadline) > replays*m.cost
}

// with returns the same plan for another history.
func (p plan) with(h history) plan {
	p.history = h
	return p
}

func (p plan) text() string { return string(p.scenario().YAML()) }

func (m *minimiser) replaysOf(p plan) *replays {
	key := p.text()
	if m.replays[key] == nil {
		m.replays[key] = &replays{}
	}
	return m.replays[key]
}

// replay plays a history on a fresh start, and makes it the violation if it shows the problem.
func (m *minimiser) replay(ctx context.Context, p plan) (bool, error) {
	began := time.Now()
	sc, result, err := m.tryAfresh(ctx, p)
	if err != nil {
		return false, err
	}
	defer m.soak.report()
	m.soak.progress.Replays++
	r := m.replaysOf(p)
	r.played++
	failed := result.Status == record.Fail && problemOf(result) == m.problem
	// In a hurry, an event that waits for a lease after another fault looks lost too.
	if failed && m.hurried > 0 {
		failed = result.Findings[0].Fault == m.fault
	}
	if failed {
		r.failed++
		m.soak.found.plan, m.soak.found.played, m.soak.found.result = p, sc, result
		m.cost, m.soak.progress.Steps = time.Since(began), p.history.length()
		err = m.checkHealth(ctx)
	}
	return failed, err
}

// checkHealth makes sure that the violation has not left the receiver broken, as an
// event that kills its worker at each start does. Any history would then fail.
func (m *minimiser) checkHealth(ctx context.Context) error {
	if slices.Contains(passing, m.problem) || m.soak.found.part == calmPart {
		return nil
	}
	_, result, err := m.tryAfresh(ctx, m.soak.plan(calmPart, m.soak.awaited("first")))
	if err == nil && result.Status != record.Pass && result.Status != record.Warn {
		return errBroken
	}
	return err
}

func (m *minimiser) tryAfresh(ctx context.Context, p plan) (*scenarios.Scenario, *record.Result, error) {
	up, err := m.soak.player.Restart(ctx)
	if err != nil || !up {
		return nil, nil, cmp.Or(err, errBroken)
	}
	return m.soak.try(ctx, p)
}
