package play

import (
	"context"
	"fmt"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/path"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// faultCase is one fault, done to one fresh event.
type faultCase struct {
	do    string
	fault fault
	// story is the event, after the one that opens its card if it has one.
	story []scenarios.Draft
	path  *path.Path
	// target and at are as in the record. moment is set if at names a point.
	target breakable
	at     string
	moment path.Moment
	// play sends the event into the fault, and returns once that is mended.
	play func(*Player, context.Context, *trap) error
}

// cases lists what the step's fault stands for.
func (p *Player) cases(ctx context.Context, step activeStep) ([]faultCase, error) {
	var named breakable
	if step.Fault.In != "" {
		var err error
		if named, err = p.find(step, step.Fault.In); err != nil {
			return nil, err
		}
	}
	var cases []faultCase
	for _, story := range step.Stories {
		template := story[len(story)-1].Template
		if len(step.Stories) > 1 && !p.Judge().HasWork(template.Type()) {
			continue
		}
		on := new(path.Path)
		// A kill by time needs no path, but where there is traffic its finding does.
		if timing := step.Fault.Timing(); timing != scenarios.AfterAnswer && timing != scenarios.AfterDelay || len(p.Subject.Dependencies) > 0 {
			learnt, err := p.LearnPath(ctx, template, len(story) > 1)
			if err != nil {
				return nil, err
			}
			if learnt == nil {
				// The event shows why the receiver takes none.
				return []faultCase{{story: story, path: on, play: (*Player).sendUnharmed}}, nil
			}
			on = learnt
		}
		for _, do := range step.Fault.Do {
			c := faultCase{do: do, fault: faultOf(do, step.Fault.Meanwhile), story: story, path: on, target: named, at: step.Fault.At}
			cases = append(cases, p.casesOf(step, c)...)
		}
	}
	return cases, nil
}

// casesOf returns a case for each place and point of one fault.
func (p *Player) casesOf(step activeStep, c faultCase) []faultCase {
	switch step.Fault.Timing() {
	case scenarios.AfterAnswer:
		c.play = (*Player).killAtAnswer
		return []faultCase{c}
	case scenarios.AfterDelay:
		c.play = (*Player).killAfterDelay
		return []faultCase{c}
	case scenarios.BeforeRequest:
		return p.casesAtStart(step, c)
	}
	var cases []faultCase
	for _, m := range c.moments(step.Fault) {
		// A second type, or a known card, mostly runs code that has been tried.
		tried := fmt.Sprint(c.do, step.Fault.Meanwhile, m.Replied, c.path.Signature(m.Point))
		if step.After != "" && step.trial.tried[tried] && c.at == scenarios.AtEvery && step.Fault.Meanwhile != scenarios.MeanwhileNewer {
			continue
		}
		step.trial.tried[tried] = true
		atPoint := c
		atPoint.at, atPoint.moment, atPoint.play = m.Name, m, (*Player).strikeAtMoment
		atPoint.target, _ = p.find(step, m.In) // the path has only their operations
		cases = append(cases, atPoint)
	}
	if c.at == scenarios.AtEvery && c.do == scenarios.FaultKill && c.target == nil && step.After == "" && len(c.path.In("")) == len(c.path.BeforeCalls()) {
		c.play = (*Player).killInCrowd
		cases = append(cases, slices.Repeat([]faultCase{c}, p.crowdKills())...)
	}
	p.noteUntouched(step, c)
	return cases
}

// killsForLuck returns how many of so many like kills to make.
func (p *Player) killsForLuck(wanted int) int {
	if p.slowestStart > quickStart {
		return 1
	}
	return wanted
}

// moments returns those of the path that a fault's "at" stands for.
func (c faultCase) moments(f *scenarios.Fault) []path.Moment {
	in := ""
	if c.target != nil {
		in = c.target.Name()
	}
	all := c.fault.moments(c.path)
	if f.Timing() == scenarios.AtCalls {
		all = c.path.BeforeCalls()
	}
	all = slices.DeleteFunc(all, func(m path.Moment) bool { return in != "" && m.In != in })
	if n, isNumber := f.Message(); isNumber {
		return c.path.Numbered(in, n)
	}
	if f.At == "" || f.At == scenarios.AtEvery {
		return all
	}
	point := c.path.Find(in, f.At)
	all = slices.DeleteFunc(all, func(m path.Moment) bool { return m.Point != point })
	if len(all) == 0 && point != nil {
		// The user may know better than we where a fault matters.
		all = point.Moments()
		return all[:min(len(all), 1)]
	}
	return all
}

// casesAtStart returns a case for each dependency, and for the hooks.
func (p *Player) casesAtStart(step activeStep, c faultCase) []faultCase {
	c.play = (*Player).strikeAtStart
	targets := []breakable{c.target}
	if c.target == nil {
		targets = p.backends()
	}
	var cases []faultCase
	for _, c.target = range targets {
		if !p.noteUnused(step, c.target) {
			cases = append(cases, c)
		}
	}
	return cases
}

// noteUntouched records each dependency that has no point for a fault to come at.
func (p *Player) noteUntouched(step activeStep, c faultCase) {
	if step.Fault.Timing() != scenarios.AtPoints || step.Fault.Meanwhile != "" {
		return
	}
	for _, d := range p.Subject.Dependencies {
		concerned := c.target == nil || c.target.Name() == d.Name()
		if concerned && len(c.path.In(d.Name())) == 0 && !p.noteUnused(step, proxied{d}) {
			p.emitFault(record.Fault{Scenario: step.trial.Scenario.ID, Do: c.do, In: d.Name()}, record.Pointless)
		}
	}
}

// noteUnused records, and reports, that the receiver goes round our proxy.
func (p *Player) noteUnused(step activeStep, target breakable) bool {
	isProxy := slices.ContainsFunc(p.Subject.Dependencies, func(d subject.Dependency) bool { return d.Name() == target.Name() })
	unused := isProxy && p.traffic.holds(func() bool { return !p.traffic.used[target.Name()] })
	if unused {
		p.emitFault(record.Fault{Scenario: step.trial.Scenario.ID, Do: step.Fault.Do[0], In: target.Name()}, record.Unused)
	}
	return unused
}
