package play

import (
	"context"
	"fmt"
	"strings"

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
	return h.player.runHook(ctx, scenarios.HookMend)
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
