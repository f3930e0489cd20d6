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

// simplify tries plainer forms of each segment, and then its least count or sleep. It
// ends at the first segment that has become plainer, since others may then be left out.
func (m *minimiser) simplify(fails shrink.Test[history]) error {
	h := m.soak.found.history
	failsWith := func(i int, others ...segment) (bool, error) { return fails(slices.Concat(h[:i], others, h[i+1:])) }
	before := m.soak.found.text()
	for i, seg := range h {
		for _, plainer := range []history{asRestart(seg), m.asSleep(seg), asEvents(seg), m.asControl(seg), onNewCard(seg)} {
			if plainer == nil {
				continue
			}
			if _, err := failsWith(i, plainer...); err != nil || m.soak.found.text() != before {
				return err
			}
		}
	}
	for i, seg := range h {
		err := shrinkNumbers(seg, func(smaller segment) (bool, error) { return failsWith(i, smaller) })
		if err != nil || m.soak.found.text() != before {
			return err
		}
	}
	return nil
}

// asRestart takes what ends the receiver for no more than a restart.
func asRestart(seg segment) history {
	ends := func(s scenarios.Step) bool {
		return s.Action == scenarios.Restart || s.Fault != nil && slices.Contains(s.Fault.Do, scenarios.FaultKill)
	}
	if !slices.ContainsFunc(seg.steps, ends) {
		return nil
	}
	return history{{story: "a restart", steps: []scenarios.Step{{Action: scenarios.Restart}}}}
}

// asSleep takes a backlog for no more than the time that it lasts.
func (m *minimiser) asSleep(seg segment) history {
	long, _ := slices.BinarySearch(sleeps, m.cost)
	if seg.steps[0].Count < largeBurst || m.cost < cheap || long == len(sleeps) || !slices.Contains(passing, m.problem) {
		return nil
	}
	return history{{story: "a pause", steps: []scenarios.Step{{Action: scenarios.Sleep, Length: sleeps[long]}}}}
}

// asEvents takes a segment for no more than its events. Each is delivered in the ordinary
// way, or only made if the segment kept it from the receiver.
func asEvents(seg segment) history {
	var plain history
	for _, s := range seg.steps {
		if s.Action != scenarios.Send || seg.story == "" {
			continue
		}
		step := scenarios.Step{Action: scenarios.Send, Events: s.Events, As: s.As, Card: cmp.Or(s.Card, scenarios.NewCard), Count: s.Count}
		if len(s.Expect) > 0 && s.Expect[0].Delivery == record.Exhausted {
			step.Action = scenarios.Create
		}
		plain = append(plain, segment{steps: []scenarios.Step{step}, counted: seg.counted})
	}
	return plain
}

// asControl gives an event the control's type. That needs no open card, so the opening can then go.
func (m *minimiser) asControl(seg segment) history {
	fair := slices.Contains(m.soak.life, m.soak.control) && (m.soak.counted[m.soak.control] || !m.soak.sees.handled)
	if !fair || len(seg.steps) > 1 || len(seg.steps[0].Events) != 1 {
		return nil
	}
	return history{seg.with(0, func(s *scenarios.Step) { s.Events = []string{m.soak.control} })}
}

// onNewCard does a fault to an event whose card no other has opened.
func onNewCard(seg segment) history {
	if seg.steps[0].After == "" {
		return nil
	}
	return history{seg.with(0, func(s *scenarios.Step) { s.After = "" })}
}

func shrinkNumbers(seg segment, failsWith shrink.Test[segment]) error {
	for i, step := range seg.steps {
		count, err := shrink.Least(counts, step.Count, func(n int) (bool, error) {
			return failsWith(seg.with(i, func(s *scenarios.Step) { s.Count = n }))
		})
		seg = seg.with(i, func(s *scenarios.Step) { s.Count = count })
		if err == nil && step.Action == scenarios.Sleep {
			_, err = shrink.Least(sleeps, step.Length, func(d time.Duration) (bool, error) {
				return failsWith(seg.with(i, func(s *scenarios.Step) { s.Length = d }))
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// with returns a copy in which one step is changed.
func (m segment) with(index int, change func(*scenarios.Step)) segment {
	m.steps = slices.Clone(m.steps)
	change(&m.steps[index])
	return m
}
