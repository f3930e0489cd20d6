package soak

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/shrink"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// shrinkFor leaves a little of the minute that is promised, for a replay that runs long.
	shrinkFor = 55 * time.Second
	// mostTries is how often a history is replayed, since a live receiver is not deterministic.
	mostTries = 3
	// cheap is the longest replay that is worth repeating only to see if it always fails.
	cheap = 3 * time.Second
	// leastSettle is the shortest wait for a lost event while shrinking.
	leastSettle = time.Second
)

// Counts and sleeps shrink to round values. These read well, and stay clear of the
// very edge of a limit, where the saved file would fail only on some days.
var (
	counts = []int{1, 2, 3, 5, 10, 20, 50, 100, 200, 300, 500, 1000, 1500, 2000, 3000, mostBacklog}
	sleeps = []time.Duration{
		100 * time.Millisecond, 500 * time.Millisecond, 1500 * time.Millisecond,
		4 * time.Second, 6 * time.Second, 12 * time.Second, 20 * time.Second, 40 * time.Second,
	}
)

var (
	errTimeUp = errors.New("the time for shrinking is up")
	errBroken = errors.New("the receiver has stayed broken")
)

// minimiser shrinks one violation.
type minimiser struct {
	*Soak
	problem diagnosis.Problem
	// replays holds, by its text, how each scenario has fared.
	replays map[string]*replays
	// tries is how often a candidate is played before it is taken to pass.
	tries int
	// cost is how long the last replay that failed took.
	cost time.Duration
}

type replays struct{ failed, played int }

// minimise replaces the violation with the shortest that still shows its problem.
func (s *Soak) minimise(ctx context.Context) error {
	m := &minimiser{Soak: s, problem: problemOf(s.found.result), replays: map[string]*replays{}}
	whole := *s.found
	s.progress.Steps = whole.history.length()
	err := m.run(ctx)
	r := m.replaysOf(s.found.history)
	switch {
	case errors.Is(err, errBroken):
		err = nil
		s.found.outcome = "The receiver did not come back to health, so this could not be shrunk any further."
		if s.suite.Subject.Processes == nil {
			s.found.outcome = "This is the whole history. With --exec, which starts the receiver afresh, it could be replayed and shrunk."
		}
	case r.failed == 0 && err == nil:
		*s.found = whole
		s.found.outcome = fmt.Sprintf("This is the whole history: the fault did not come again (reproduced 0 of %d). It may depend on timing, or on the %s before it.",
			r.played, text.Count(s.progress.Histories-1, "history", "histories"))
	case r.failed == 0:
		s.found.outcome = "The soak was stopped before this could be replayed."
	default:
		s.found.outcome = fmt.Sprintf("Shrunk from %d steps to %d; reproduced %d of %d.", whole.history.length(), s.found.history.length(), r.failed, r.played)
	}
	return err
}

func (m *minimiser) run(ctx context.Context) error {
	// A limiter that has not been restarted is still drained, and would refuse any history.
	if m.problem == diagnosis.Limiter && m.suite.Subject.Processes == nil {
		return errBroken
	}
	if err := m.checkHealth(ctx); err != nil {
		return err
	}
	// To wait out --settle for each lost event would leave time for only a few
	// candidates. What is found with a shorter wait is confirmed with the whole one.
	settle, patience := m.suite.Settle, m.suite.Patience()
	hurried := max(leastSettle, 2*m.slowest)
	hurries := hurried < patience && m.found.result.DurationMS >= float64(patience.Milliseconds()) && m.found.part != pausePart
	if hurries {
		m.suite.Settle = hurried
	}
	err := m.search(ctx)
	m.suite.Settle = settle
	if err != nil && !errors.Is(err, errTimeUp) {
		return err
	}
	if hurries {
		clear(m.replays)
	}
	for r := m.replaysOf(m.found.history); r.played == 0 || r.played < mostTries && m.hasTime(1); {
		if _, err := m.replay(ctx, m.found.history); err != nil {
			return err
		}
	}
	return nil
}

// search shrinks moves, and then what is in them, until neither changes anything.
func (m *minimiser) search(ctx context.Context) error {
	again, err := m.reproduce(ctx)
	if err != nil || !again {
		return err
	}
	fails := func(h history) (bool, error) { return m.fails(ctx, h) }
	for before := ""; before != m.key(m.found.history); {
		before = m.key(m.found.history)
		if _, err := shrink.List(m.found.history, func(moves []move) (bool, error) { return fails(moves) }); err != nil {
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
	candidates := []history{m.found.history}
	if m.found.earlier > 0 && m.suite.Subject.Processes != nil {
		enough, _ := slices.BinarySearch(counts, min(m.found.earlier, mostBacklog))
		warmUp := move{steps: []scenarios.Step{m.fresh(counts[enough])}}
		candidates = append(candidates, slices.Concat(history{warmUp}, m.found.history))
	}
	for _, h := range candidates {
		r := m.replaysOf(h)
		for r.played < mostTries && (r.failed == 0 || m.cost < cheap && r.played < 2) {
			if !m.hasTime(1) {
				return false, errTimeUp
			}
			if _, err := m.replay(ctx, h); err != nil {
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

// simplify tries a plainer form of each step.
func (m *minimiser) simplify(fails shrink.Test[history]) error {
	h := m.found.history
	for i := range h {
		for j, step := range h[i].steps {
			failsWith := func(change func(*scenarios.Step)) (bool, error) {
				candidate := h.with(i, j, change)
				failed, err := fails(candidate)
				if failed {
					h = candidate
				}
				return failed, err
			}
			if err := m.simplifyStep(step, failsWith); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *minimiser) simplifyStep(step scenarios.Step, failsWith func(func(*scenarios.Step)) (bool, error)) error {
	var changes []func(*scenarios.Step)
	if len(step.Inject) > 0 {
		changes = append(changes, func(s *scenarios.Step) { s.Inject = nil })
	}
	// The control's type needs no card that is open, so the opening can then go.
	if len(step.Events) == 1 && slices.Contains(m.life, m.control) && (m.counted[m.control] || !m.sees.handled) {
		changes = append(changes, func(s *scenarios.Step) { s.Events = []string{m.control} })
	}
	for _, change := range changes {
		if _, err := failsWith(change); err != nil {
			return err
		}
	}
	_, err := shrink.Least(counts, step.Count, func(n int) (bool, error) {
		return failsWith(func(s *scenarios.Step) { s.Count = n })
	})
	if err == nil && step.Action == scenarios.Sleep {
		_, err = shrink.Least(sleeps, step.Length, func(d time.Duration) (bool, error) {
			return failsWith(func(s *scenarios.Step) { s.Length = d })
		})
	}
	return err
}

// fails reports whether a candidate shows the problem. If so, it is now the violation.
func (m *minimiser) fails(ctx context.Context, candidate history) (bool, error) {
	candidate = candidate.tidy(m.control)
	if !candidate.sendsEvents() {
		return false, nil
	}
	if m.key(candidate) == m.key(m.found.history) {
		return true, nil
	}
	for r := m.replaysOf(candidate); r.played < m.tries; {
		// One replay is for this candidate, and one to confirm the last.
		if !m.hasTime(2) {
			return false, errTimeUp
		}
		if failed, err := m.replay(ctx, candidate); err != nil || failed {
			return failed, err
		}
	}
	return false, nil
}

func (m *minimiser) hasTime(replays time.Duration) bool {
	return time.Until(m.deadline) > replays*m.cost
}

func (m *minimiser) key(h history) string { return string(m.write(m.found.part, h).YAML()) }

func (m *minimiser) replaysOf(h history) *replays {
	key := m.key(h)
	if m.replays[key] == nil {
		m.replays[key] = &replays{}
	}
	return m.replays[key]
}

// replay plays a history on a fresh start, and makes it the violation if it shows the problem.
func (m *minimiser) replay(ctx context.Context, h history) (bool, error) {
	began := time.Now()
	sc, result, err := m.tryAfresh(ctx, m.found.part, h)
	if err != nil {
		return false, err
	}
	defer m.report()
	m.progress.Replays++
	r := m.replaysOf(h)
	r.played++
	failed := result.Status == record.Fail && problemOf(result) == m.problem
	if failed {
		r.failed++
		m.found.history, m.found.played, m.found.result = h, sc, result
		m.cost, m.progress.Steps = time.Since(began), h.length()
		err = m.checkHealth(ctx)
	}
	return failed, err
}

// checkHealth makes sure that the violation has not left the receiver broken, as an
// event that kills its worker at each start does. Any history would then fail.
func (m *minimiser) checkHealth(ctx context.Context) error {
	if slices.Contains(passing, m.problem) || m.found.part == calmPart {
		return nil
	}
	_, result, err := m.tryAfresh(ctx, calmPart, m.awaited("first"))
	if err == nil && result.Status != record.Pass && result.Status != record.Warn {
		return errBroken
	}
	return err
}

func (m *minimiser) tryAfresh(ctx context.Context, p part, h history) (*scenarios.Scenario, *record.Result, error) {
	if m.suite.Subject.Processes != nil {
		up, err := m.suite.Restart(ctx)
		if err != nil {
			return nil, nil, err
		}
		if !up {
			return nil, nil, errBroken
		}
	}
	m.suite.Judge().Unstall()
	return m.try(ctx, p, h)
}
