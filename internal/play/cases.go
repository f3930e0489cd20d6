package play

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// faultCase is one fault at one point.
type faultCase struct {
	do, in, at string
	target     breakable
	// share is how far through the request a kill by time is meant to come, and
	// aims how many more times it may be aimed there.
	share float64
	aims  int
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
	kill := faultCase{do: scenarios.FaultKill, aims: mostAims}
	cases := []faultCase{
		kill.aimedInto(s.latency, 0.5),
		kill.aimedInto(s.latency, 0.8),
		{do: scenarios.FaultKill, at: wholeMilliseconds(s.latency + min(s.took-s.latency, latestTimedKill)/2)},
	}
	return slices.CompactFunc(cases, func(a, b faultCase) bool { return a.at == b.at })
}

// aimedInto returns the case timed for a share of a request that takes latency.
func (c faultCase) aimedInto(latency time.Duration, share float64) faultCase {
	c.at = wholeMilliseconds(time.Duration(float64(latency) * share))
	c.share = share
	c.aims--
	return c
}

func wholeMilliseconds(d time.Duration) string {
	return simtime.Format(max(d.Round(time.Millisecond), time.Millisecond))
}

func messageNumber(at string) (int, bool) {
	n, err := strconv.Atoi(at)
	return n, err == nil
}
