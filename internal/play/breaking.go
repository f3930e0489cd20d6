package play

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// The hooks that have a meaning of their own.
const (
	hookBreak = "break"
	hookMend  = "mend"
	hookHurry = "hurry"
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

// hookPair is whatever the hooks break and mend act on.
type hookPair struct{ *Player }

func (hookPair) Name() string                         { return scenarios.InHooks }
func (h hookPair) takeDown(ctx context.Context) error { return h.runHook(ctx, hookBreak) }
func (h hookPair) bringUp(ctx context.Context) error  { return h.runHook(ctx, hookMend) }

// services returns the dependencies, and then the outbound services.
func (p *Player) services() []subject.Dependency {
	all := slices.Clone(p.Subject.Dependencies)
	for _, service := range p.Subject.Outbound {
		all = append(all, service)
	}
	return all
}

// find returns what a step calls name.
func (m move) find(name string) (breakable, error) {
	var names []string
	for _, d := range m.services() {
		if strings.EqualFold(d.Name(), name) {
			return proxied{d}, nil
		}
		names = append(names, d.Name())
	}
	if name == scenarios.InHooks && m.Subject.Hooks[hookBreak] != nil {
		return hookPair{m.Player}, nil
	}
	return nil, m.mistake("%s; give it with --dependency or --outbound", text.Unknown("service", name, names))
}

func (m move) breakNamed(ctx context.Context) error {
	target, err := m.find(m.Name)
	if err != nil {
		return err
	}
	return m.breakTarget(ctx, target)
}

func (m move) breakTarget(ctx context.Context, target breakable) error {
	fault := record.Fault{Scenario: m.trial.Scenario.ID, Do: scenarios.FaultDown, In: target.Name(), Words: nameOf(target.Name()) + " was down"}
	return m.takeDown(ctx, target, fault)
}

// takeDown breaks a target, and notes how to mend it.
func (p *Player) takeDown(ctx context.Context, target breakable, fault record.Fault) error {
	if p.broken[target.Name()] != nil {
		return nil
	}
	p.receiver.faulted, p.receiver.revivals = true, 0
	p.broken[target.Name()] = func(ctx context.Context) error {
		err := target.bringUp(ctx)
		p.emitFault(fault, record.Mended)
		return err
	}
	p.emitFault(fault, record.Fired)
	return target.takeDown(ctx)
}

func (m move) mendNamed(ctx context.Context) error {
	target, err := m.find(m.Name)
	if err != nil {
		return err
	}
	return m.mend(ctx, target.Name())
}

func (p *Player) mend(ctx context.Context, name string) error {
	remedy := p.broken[name]
	if remedy == nil {
		return nil
	}
	delete(p.broken, name)
	p.receiver.recovering = time.Now()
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
	fault.Change, fault.ElapsedS = change, p.engine.Now().Seconds()
	p.Emit(&fault)
}

// runHook runs a hook. Its failure is the user's set-up, and no fault of the receiver.
func (p *Player) runHook(ctx context.Context, name string) error {
	ended, err := p.Subject.Hooks[name](ctx)
	if err != nil {
		return err
	}
	p.emitProcess(ended)
	if ended.Change == record.Failed {
		return fmt.Errorf("the hook %s failed: %s", name, strings.TrimSpace(ended.How+"\n"+ended.Output))
	}
	return nil
}

// hurry makes the receiver's timers fall due, if the user has said how.
func (p *Player) hurry(ctx context.Context) error {
	if p.Subject.Hooks[hookHurry] == nil {
		return nil
	}
	return p.runHook(ctx, hookHurry)
}

func nameOf(target string) string {
	if target == scenarios.InHooks {
		return "what the hook break stops"
	}
	return target
}
