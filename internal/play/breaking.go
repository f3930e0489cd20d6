package play

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// breakable is something behind the receiver that can be taken away and given back.
type breakable interface {
	Name() string
	takeDown(context.Context) error
	bringUp(context.Context) error
}

type proxied struct{ subject.Dependency }

func (d proxied) takeDown(context.Context) error { d.Break(); return nil }
func (d proxied) bringUp(context.Context) error  { d.Mend(); return nil }

type file struct{ *subject.File }

func (f file) Name() string                   { return f.File.Name }
func (f file) takeDown(context.Context) error { return f.Break() }
func (f file) bringUp(context.Context) error  { f.Mend(); return nil }

// everyService is all the outbound services at once.
type everyService []subject.Outbound

func (everyService) Name() string { return scenarios.EveryService }

func (all everyService) takeDown(context.Context) error {
	for _, service := range all {
		service.Break()
	}
	return nil
}

func (all everyService) bringUp(context.Context) error {
	for _, service := range all {
		service.Mend()
	}
	return nil
}

// backends returns all that the receiver keeps events in: servers, files, and what the hooks act on.
func (p *Player) backends() []breakable {
	var all []breakable
	for _, d := range p.Subject.Dependencies {
		all = append(all, proxied{d})
	}
	for _, f := range p.Subject.Files {
		all = append(all, file{f})
	}
	if p.Subject.Hooks[scenarios.HookBreak] != nil {
		all = append(all, hookPair{p})
	}
	return all
}

// Backends names what a step can break, apart from the outbound services.
func (p *Player) Backends() []string {
	var names []string
	for _, b := range p.backends() {
		names = append(names, b.Name())
	}
	return names
}

// isServiceDown reports whether an outbound service is broken, alone or with all the others.
func (p *Player) isServiceDown() bool {
	isDown := func(service subject.Outbound) bool { return p.broken[service.Name()] != nil }
	return p.broken[scenarios.EveryService] != nil || slices.ContainsFunc(p.Subject.Outbound, isDown)
}

// services returns the dependencies, and then the outbound services.
func (p *Player) services() []subject.Dependency {
	all := slices.Clone(p.Subject.Dependencies)
	for _, service := range p.Subject.Outbound {
		all = append(all, service)
	}
	return all
}

// find returns what a step calls name.
func (p *Player) find(step activeStep, name string) (breakable, error) {
	targets := p.backends()
	for _, service := range p.Subject.Outbound {
		targets = append(targets, proxied{service})
	}
	if len(p.Subject.Outbound) > 0 {
		targets = append(targets, everyService(p.Subject.Outbound))
	}
	var names []string
	for _, target := range targets {
		if strings.EqualFold(target.Name(), name) {
			return target, nil
		}
		names = append(names, target.Name())
	}
	return nil, step.mistake("%s; give it with --dependency or --outbound", text.Unknown("service", name, names))
}

func (p *Player) breakNamed(ctx context.Context, step activeStep) error {
	target, err := p.find(step, step.Name)
	if err != nil {
		return err
	}
	return p.breakTarget(ctx, step, target)
}

func (p *Player) breakTarget(ctx context.Context, step activeStep, target breakable) error {
	fault := record.Fault{Scenario: step.trial.Scenario.ID, Do: scenarios.FaultDown, In: target.Name(), Words: nameOf(target.Name()) + " was down"}
	return p.takeDown(ctx, target, fault)
}

// takeDown breaks a target, and notes how to mend it.
func (p *Player) takeDown(ctx context.Context, target breakable, fault record.Fault) error {
	if p.broken[target.Name()] != nil {
		return nil
	}
	p.broken[target.Name()] = func(ctx context.Context) error {
		err := target.bringUp(ctx)
		p.emitFault(fault, record.Mended)
		return err
	}
	p.emitFault(fault, record.Fired)
	return target.takeDown(ctx)
}

func (p *Player) mendNamed(ctx context.Context, step activeStep) error {
	target, err := p.find(step, step.Name)
	if err != nil {
		return err
	}
	return p.mend(ctx, target.Name())
}

func (p *Player) mend(ctx context.Context, name string) error {
	remedy := p.broken[name]
	if remedy == nil {
		return nil
	}
	delete(p.broken, name)
	// Ctrl-C must not cut short what gives the user their database back.
	if err := remedy(context.WithoutCancel(ctx)); err != nil || ctx.Err() != nil {
		return err
	}
	return p.reviveAfterFault(ctx)
}

func (p *Player) mendAll(ctx context.Context) (err error) {
	for _, name := range slices.Sorted(maps.Keys(p.broken)) {
		err = errors.Join(err, p.mend(ctx, name))
	}
	return err
}

func (p *Player) emitFault(fault record.Fault, change record.FaultChange) {
	if change == record.Fired {
		p.revivals = 0
	}
	fault.Change, fault.ElapsedS = change, p.engine.Now().Seconds()
	p.Emit(&fault)
}

func nameOf(target string) string {
	switch target {
	case scenarios.InHooks:
		return "what the hook break stops"
	case scenarios.EveryService:
		return "every outside service"
	}
	return target
}
