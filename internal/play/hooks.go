package play

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// hookPair is whatever the hooks break and mend act on.
type hookPair struct{ player *Player }

func (hookPair) Name() string { return scenarios.InHooks }
func (h hookPair) takeDown(ctx context.Context) error {
	return h.player.runHook(ctx, scenarios.HookBreak)
}
func (h hookPair) bringUp(ctx context.Context) error {
	// Whatever comes of that, the user must get back what was broken.
	return errors.Join(h.player.watchBreak(ctx), h.player.runHook(ctx, scenarios.HookMend))
}

// breakWatch is how long the work of an event must stay away, to count as held up by a break.
const breakWatch = 2 * time.Second

// watchBreak gathers the evidence of whether the hook break has had any effect.
func (p *Player) watchBreak(ctx context.Context) error {
	defer p.Announce(record.Mending)
	if p.engine.Err() != nil {
		return nil
	}
	if p.focused() && p.Judge().BreakUntested() {
		if _, _, err := p.Control(ctx, Experiment{Name: record.UnderBreak, hasty: true}); err != nil {
			return err
		}
	}
	return p.readUntil(ctx, min(breakWatch+2*p.watch.pace, p.settle(false)), func() bool {
		return p.engine.Err() != nil || !p.Judge().BreakHoldsWork()
	})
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
	if p.Subject.Hooks[scenarios.HookHurry] == nil {
		return nil
	}
	return p.runHook(ctx, scenarios.HookHurry)
}
