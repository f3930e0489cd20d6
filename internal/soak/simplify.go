package soak

import (
	"cmp"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/shrink"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Counts and sleeps shrink to these values. They lie between the round numbers that
// limits tend to be, since a file at the very edge of one would fail only on some days.
var (
	counts = []int{1, 2, 3, 6, 12, 25, 60, 120, 250, 400, 600, 1200, 1600, 2500, 3500, mostBacklog}
	sleeps = []time.Duration{
		150 * time.Millisecond, 600 * time.Millisecond, 1500 * time.Millisecond,
		4 * time.Second, 6 * time.Second, 12 * time.Second, 25 * time.Second, 40 * time.Second,
	}
)

// simplify tries plainer forms of each move, and then its least count or sleep. It
// ends at the first move that has become plainer, since others may then be left out.
func (m *minimiser) simplify(fails shrink.Test[history]) error {
	h := m.found.history
	failsWith := func(i int, others ...move) (bool, error) { return fails(slices.Concat(h[:i], others, h[i+1:])) }
	before := m.found.text()
	for i, mv := range h {
		for _, plainer := range []history{asRestart(mv), m.asSleep(mv), asEvents(mv), m.asControl(mv)} {
			if plainer == nil {
				continue
			}
			if _, err := failsWith(i, plainer...); err != nil || m.found.text() != before {
				return err
			}
		}
	}
	for i, mv := range h {
		err := shrinkNumbers(mv, func(smaller move) (bool, error) { return failsWith(i, smaller) })
		if err != nil || m.found.text() != before {
			return err
		}
	}
	return nil
}

// asRestart takes what ends the receiver for no more than a restart.
func asRestart(mv move) history {
	ends := func(s scenarios.Step) bool {
		return s.Action == scenarios.Restart || s.Fault != nil && slices.Contains(s.Fault.Do, scenarios.FaultKill)
	}
	if !slices.ContainsFunc(mv.steps, ends) {
		return nil
	}
	return history{{story: "a restart", steps: []scenarios.Step{{Action: scenarios.Restart}}}}
}

// asSleep takes a backlog for no more than the time that it lasts.
func (m *minimiser) asSleep(mv move) history {
	long, _ := slices.BinarySearch(sleeps, m.cost)
	if mv.steps[0].Count < largeBurst || m.cost < cheap || long == len(sleeps) || !slices.Contains(passing, m.problem) {
		return nil
	}
	return history{{story: "a pause", steps: []scenarios.Step{{Action: scenarios.Sleep, Length: sleeps[long]}}}}
}

// asEvents takes a move for no more than its events. Each is delivered in the ordinary
// way, or only made if the move kept it from the receiver.
func asEvents(mv move) history {
	var plain history
	for _, s := range mv.steps {
		if s.Action != scenarios.Send || mv.story == "" {
			continue
		}
		step := scenarios.Step{Action: scenarios.Send, Events: s.Events, As: s.As, Card: cmp.Or(s.Card, scenarios.NewCard), Count: s.Count}
		if len(s.Expect) > 0 && s.Expect[0].Delivery == record.Exhausted {
			step.Action = scenarios.Create
		}
		plain = append(plain, move{steps: []scenarios.Step{step}, counted: mv.counted})
	}
	return plain
}

// asControl gives an event the control's type. That needs no open card, so the opening can then go.
func (m *minimiser) asControl(mv move) history {
	fair := slices.Contains(m.life, m.control) && (m.counted[m.control] || !m.sees.handled)
	if !fair || len(mv.steps) > 1 || len(mv.steps[0].Events) != 1 {
		return nil
	}
	return history{mv.with(0, func(s *scenarios.Step) { s.Events = []string{m.control} })}
}

func shrinkNumbers(mv move, failsWith shrink.Test[move]) error {
	for i, step := range mv.steps {
		count, err := shrink.Least(counts, step.Count, func(n int) (bool, error) {
			return failsWith(mv.with(i, func(s *scenarios.Step) { s.Count = n }))
		})
		mv = mv.with(i, func(s *scenarios.Step) { s.Count = count })
		if err == nil && step.Action == scenarios.Sleep {
			_, err = shrink.Least(sleeps, step.Length, func(d time.Duration) (bool, error) {
				return failsWith(mv.with(i, func(s *scenarios.Step) { s.Length = d }))
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// with returns a copy in which one step is changed.
func (m move) with(index int, change func(*scenarios.Step)) move {
	m.steps = slices.Clone(m.steps)
	change(&m.steps[index])
	return m
}
