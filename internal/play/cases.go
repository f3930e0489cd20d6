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
func (p *Player) cases(step activeStep) ([]faultCase, error) {
	f := step.Fault
	var cases []faultCase
	for _, do := range f.Do {
		_, isNumber := messageNumber(f.At)
		if do == scenarios.FaultKill && f.At != scenarios.AtEvery && !isNumber {
			cases = append(cases, faultCase{do: do, at: f.At})
			continue
		}
		targets, err := p.targets(step, do)
		if err != nil {
			return nil, err
		}
		var ofDo []faultCase
		for _, target := range targets {
			for _, at := range p.pointsOf(step, target, do) {
				ofDo = append(ofDo, faultCase{do: do, in: target.Name(), at: at, target: target})
			}
		}
		if do == scenarios.FaultKill && f.At == scenarios.AtEvery && f.In == "" && len(p.Subject.Dependencies) == 0 {
			ofDo = append(ofDo, p.timedKills(step)...)
		}
		cases = append(cases, ofDo...)
	}
	return cases, nil
}

// targets returns where a fault is done.
func (p *Player) targets(step activeStep, do string) ([]breakable, error) {
	if step.Fault.In != "" {
		target, err := p.find(step, step.Fault.In)
		return []breakable{target}, err
	}
	services := p.Subject.Dependencies
	switch {
	case step.Fault.Outbound():
		services = p.services()[len(services):]
	case do == scenarios.FaultKill:
		services = p.services()
	}
	var targets []breakable
	for _, d := range services {
		targets = append(targets, proxied{d})
	}
	if step.Fault.At == scenarios.AtStart && p.Subject.Hooks[scenarios.HookBreak] != nil {
		targets = append(targets, hookPair{p})
	}
	return targets, nil
}

// pointsOf returns the points at which the step's fault is done to a target, and
// records why if there are none.
func (p *Player) pointsOf(step activeStep, target breakable, do string) []string {
	_, isProxied := target.(proxied)
	name, s := target.Name(), p.baseline
	if !isProxied || s == nil {
		if step.Fault.At == scenarios.AtEvery {
			return []string{scenarios.AtStart} // to show why the receiver takes no event
		}
		return []string{step.Fault.At}
	}
	points := s.points[name]
	note := record.Fault{Scenario: step.trial.Scenario.ID, Do: do, In: name}
	switch {
	case s.traffic[name] == 0:
		p.emitFault(note, record.Unused)
		return nil
	case len(points) == 0 && step.Fault.At != scenarios.AtStart:
		p.emitFault(note, record.Pointless)
		return nil
	case step.Fault.At != scenarios.AtEvery:
		return []string{step.Fault.At}
	case points[0].Encrypted:
		p.emitFault(note, record.Encrypted)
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
func (p *Player) timedKills(step activeStep) []faultCase {
	s := cmp.Or(p.baseline, &baseline{})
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
