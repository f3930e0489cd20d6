package play

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/simtime"
)

const (
	// quietFor is how long after its last message an event's handling is taken to be over.
	quietFor = 30 * time.Millisecond
	// mostPoints bounds those of one dependency, since under TLS every message counts.
	mostPoints = 40
	// latestTimedKill is how far past its answer an event is followed, where no message shows its work.
	latestTimedKill = 200 * time.Millisecond
	// restartBudget is how long a check may spend on starts before it leaves kills out.
	restartBudget = 45 * time.Second
)

// survey is how the receiver handles an event that meets no fault.
type survey struct {
	points  map[string][]subject.Point
	traffic map[string]int
	// background holds the services that the event had not reached when it was answered.
	background map[string]bool
	// latency is the time until its answer, and took until its work showed.
	latency, took time.Duration
}

// learnPoints sends a control event, once in a run, and watches what it causes until
// it is handled, or for limit.
func (p *Player) learnPoints(ctx context.Context, limit time.Duration) error {
	if p.survey != nil {
		return nil
	}
	traces := map[string]subject.Trace{}
	endTraces := func() {
		for _, trace := range traces {
			trace.End()
		}
	}
	defer endTraces()
	var began time.Time
	follow := Experiment{before: func(e *event) {
		endTraces()
		for _, d := range p.services() {
			traces[d.Name()] = d.Trace(subject.Aim{Words: e.words()})
		}
		began = time.Now()
	}}
	var id string
	answers, err := p.askPastProxies(ctx, func() (answers []*record.Attempt, err error) {
		answers = make([]*record.Attempt, 1)
		id, answers[0], err = p.Control(ctx, follow)
		return answers, err
	})
	if err != nil || !answers[0].Accepted() {
		return err
	}
	s := &survey{points: map[string][]subject.Point{}, traffic: map[string]int{}, latency: time.Since(began)}
	s.background = map[string]bool{}
	for name, trace := range traces {
		s.background[name] = !slices.ContainsFunc(trace.Points(), func(point subject.Point) bool { return point.Reply })
	}
	if err := p.awaitHandled(ctx, id, limit, p.hasDied); err != nil {
		return err
	}
	s.took = min(time.Since(began), 2*time.Second)
	for before, now := -1, 0; before != now && len(traces) > 0 && now < mostPoints; {
		if err := sleep(ctx, quietFor); err != nil {
			return err
		}
		before, now = now, 0
		for name, trace := range traces {
			s.points[name], s.traffic[name] = trace.Points(), trace.Traffic()
			now += len(s.points[name])
		}
	}
	p.survey = s
	return nil
}

func (e *event) words() []string {
	if e.mark == "" {
		return []string{e.ID}
	}
	return []string{e.ID, e.mark}
}

// faultCase is one fault at one point.
type faultCase struct {
	do, in, at string
	target     breakable
}

// sweep plays a send with a fault: a fresh event for each of its cases.
func (m move) sweep(ctx context.Context) error {
	if m.Fault.At != scenarios.AtAnswer && !m.receiver.unrecovered {
		limit := m.settle(false)
		if len(m.services()) == 0 && m.Fault.At != scenarios.AtStart {
			limit = latestTimedKill
		}
		if err := m.learnPoints(ctx, limit); err != nil {
			return err
		}
	}
	cases, err := m.cases()
	if err != nil {
		return err
	}
	cases = slices.Repeat(cases, m.Count)
	for i, c := range cases {
		fault := record.Fault{Scenario: m.trial.Scenario.ID, Do: c.do, In: c.in, At: c.at, Case: i + 1, Cases: len(cases)}
		if c.do == scenarios.FaultKill && m.Probing && i > 0 && m.receiver.starts > restartBudget {
			fault.Case, fault.Cases = 0, len(cases)-i
			m.emitFault(fault, record.LeftOut)
			return nil
		}
		if goOn, err := m.playCase(ctx, c, fault); err != nil || !goOn {
			return err
		}
	}
	return nil
}

// cases lists what the step's fault stands for, the most telling first.
func (m move) cases() ([]faultCase, error) {
	f := m.Fault
	var cases []faultCase
	for _, do := range f.Do {
		_, isNumber := messageNumber(f.At)
		if do == scenarios.FaultKill && f.At != scenarios.AtEvery && !isNumber {
			cases = append(cases, faultCase{do: do, at: f.At})
			continue
		}
		targets, err := m.targets(do)
		if err != nil {
			return nil, err
		}
		var ofDo []faultCase
		for _, target := range targets {
			for _, at := range m.pointsOf(target, do) {
				ofDo = append(ofDo, faultCase{do: do, in: target.Name(), at: at, target: target})
			}
		}
		if do == scenarios.FaultKill && f.At == scenarios.AtEvery && f.In == "" && len(m.Subject.Dependencies) == 0 {
			ofDo = append(ofDo, m.timedKills()...)
		}
		cases = append(cases, ofDo...)
	}
	return cases, nil
}

// targets returns where a fault is done.
func (m move) targets(do string) ([]breakable, error) {
	if m.Fault.In != "" {
		target, err := m.find(m.Fault.In)
		return []breakable{target}, err
	}
	services := m.Subject.Dependencies
	switch {
	case m.Fault.Outbound():
		services = m.services()[len(services):]
	case do == scenarios.FaultKill:
		services = m.services()
	}
	var targets []breakable
	for _, d := range services {
		targets = append(targets, proxied{d})
	}
	if m.Fault.At == scenarios.AtStart && m.Subject.Hooks[hookBreak] != nil {
		targets = append(targets, hookPair{m.Player})
	}
	return targets, nil
}

// pointsOf returns the points at which the step's fault is done to a target, and
// records why if there are none.
func (m move) pointsOf(target breakable, do string) []string {
	_, isProxied := target.(proxied)
	name, s := target.Name(), m.survey
	if !isProxied || s == nil {
		if m.Fault.At == scenarios.AtEvery {
			return []string{scenarios.AtStart} // to show why the receiver takes no event
		}
		return []string{m.Fault.At}
	}
	points := s.points[name]
	note := record.Fault{Scenario: m.trial.Scenario.ID, Do: do, In: name}
	switch {
	case s.traffic[name] == 0:
		m.emitFault(note, record.Unused)
		return nil
	case len(points) == 0 && m.Fault.At != scenarios.AtStart:
		m.emitFault(note, record.Pointless)
		return nil
	case m.Fault.At != scenarios.AtEvery:
		return []string{m.Fault.At}
	case points[0].Encrypted:
		m.emitFault(note, record.Encrypted)
	}
	// A withheld reply tells most: the write has happened, and the receiver cannot know.
	var replies, commands []string
	for i, point := range points[:min(len(points), mostPoints)] {
		switch {
		case opensTransaction(point):
		case point.Reply:
			replies = append(replies, strconv.Itoa(i+1))
		default:
			commands = append(commands, strconv.Itoa(i+1))
		}
	}
	if do == scenarios.FaultKill {
		return append(replies, commands...)
	}
	return append(commands, replies...)
}

// opensTransaction reports whether a point is only a BEGIN, at which nothing has
// happened that the point before it does not show.
func opensTransaction(point subject.Point) bool {
	command := point.Before
	if point.Reply {
		command = point.After
	}
	return strings.EqualFold(command, "begin")
}

// timedKills spreads kills over an event's handling, for want of messages to aim at.
func (m move) timedKills() []faultCase {
	s := cmp.Or(m.survey, &survey{})
	var cases []faultCase
	for _, after := range []time.Duration{s.latency / 2, s.latency * 4 / 5, s.latency + min(s.took-s.latency, latestTimedKill)/2} {
		cases = append(cases, faultCase{do: scenarios.FaultKill, at: simtime.Format(max(after.Round(time.Millisecond), time.Millisecond))})
	}
	return slices.Compact(cases)
}

func messageNumber(at string) (int, bool) {
	n, err := strconv.Atoi(at)
	return n, err == nil
}

// playCase sends a fresh event into a fault, mends that, and retries as Sursa would.
// It reports whether another case could still show anything.
func (m move) playCase(ctx context.Context, c faultCase, fault record.Fault) (goOn bool, err error) {
	events, err := m.makeEvents(ctx, 1)
	if err != nil {
		return false, err
	}
	e := events[0]
	fault.EventID = e.ID
	t, err := m.arm(ctx, e, c, fault)
	if err != nil {
		return false, err
	}
	defer m.disarm()
	if err := m.publish(events); err != nil {
		return false, err
	}
	if err := m.drain(ctx); err != nil {
		return false, err
	}
	a := m.latestAttempt()
	delivered := a != nil && a.EventID == e.ID && a.Accepted()
	if delivered {
		if goOn, err = m.awaitFiring(ctx, t); err != nil {
			return false, err
		}
	}
	t.release()
	if !t.hasFired() {
		m.emitFault(fault, record.Missed)
	}
	if err := m.springBack(ctx); err != nil || !goOn || t.outOfReach || m.isHalting() {
		return false, err
	}
	// To lose it to the next kill would be the same finding as to lose it to this one.
	if c.in == "" && a.Attempt == 1 {
		return true, nil
	}
	return true, m.awaitTurn(ctx, e.ID)
}

// awaitTurn waits until the receiver has had its turn at an event, so that the next
// case's fault cannot be taken for this one's. The event may be lost, or put off, so
// a later one that is handled does as well.
func (m move) awaitTurn(ctx context.Context, eventID string) error {
	handled := func() bool { return m.Judge().Handled(eventID) }
	if err := m.awaitHandled(ctx, eventID, m.workTime(), m.isHalting); err != nil || handled() {
		return err
	}
	later, err := m.AwaitServing(ctx, 0)
	if err != nil || later == "" {
		return err
	}
	// A connection that the fault left dead may cost that one too, so it is not waited for long.
	return m.awaitHandled(ctx, later, min(m.settle(false)/4, 20*m.workTime()), func() bool { return handled() || m.isHalting() })
}

// isHalting reports whether a process has died that no fault explains.
func (p *Player) isHalting() bool { return p.hasDied() && !p.receiver.faulted }

// workTime is a little more than an event's handling usually takes.
func (p *Player) workTime() time.Duration {
	return cmp.Or(p.survey, &survey{}).took*5/4 + noticeCrash
}

// awaitFiring waits until a worker comes to the trap's point, or has handled the
// event without. It reports false if neither happened.
func (m move) awaitFiring(ctx context.Context, t *trap) (bool, error) {
	began := time.Now()
	limit := m.settle(m.receiver.faulted || t.do == scenarios.FaultKill)
	over := func() bool { return t.hasFired() || m.isHalting() }
	if err := m.awaitHandled(ctx, t.event.ID, limit, over); err != nil {
		return false, err
	}
	if !t.hasFired() && time.Since(began) >= limit {
		m.watch.inVain = limit
		return false, nil
	}
	// The last messages, such as COMMIT's reply, come after the work has shown.
	linger := quietFor + t.delay
	if len(m.judge.Sources) == 0 {
		linger += m.workTime()
	}
	select {
	case <-t.fired:
	case <-time.After(linger):
	case <-ctx.Done():
	}
	return true, context.Cause(ctx)
}
