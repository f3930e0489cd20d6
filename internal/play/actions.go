package play

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/backlog"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// activeStep is a step that is being played.
type activeStep struct {
	*scenarios.Step
	trial *trial
	// webhooks holds the ids of those that it concerns.
	webhooks []string
}

// actions says what each action of a step does. What it needs, and whether it
// disturbs, is in scenarios/effects.go.
var actions = map[scenarios.Action]func(*Player, context.Context, activeStep) error{
	scenarios.Send:      (*Player).send,
	scenarios.Redeliver: (*Player).redeliver,
	scenarios.Request:   (*Player).request,
	scenarios.Test:      (*Player).request,
	scenarios.Create:    (*Player).create,
	scenarios.Outage:    (*Player).outage,
	scenarios.Answers:   (*Player).answers,
	scenarios.Advance:   (*Player).advance,
	scenarios.Drain:     (*Player).drainStep,
	scenarios.Pause:     (*Player).pause,
	scenarios.Resume:    (*Player).resume,
	scenarios.Rotate:    (*Player).rotate,
	scenarios.Revoke:    (*Player).revoke,
	scenarios.Delete:    (*Player).delete,
	scenarios.Sleep:     (*Player).sleep,
	scenarios.Elapse:    (*Player).elapse,
	scenarios.Restart:   (*Player).restart,
	scenarios.Reconcile: (*Player).reconcile,
	scenarios.Break:     (*Player).breakNamed,
	scenarios.Mend:      (*Player).mendNamed,
	scenarios.Hook:      (*Player).hook,
	scenarios.API:       (*Player).api,
}

// act does what a step says.
func (p *Player) act(ctx context.Context, t *trial, step *scenarios.Step) error {
	if step.Say != "" {
		p.Emit(&record.Step{Scenario: t.Scenario.ID, Line: step.Line, Caption: step.Say})
		if err := p.dwell(ctx, step.Say); err != nil {
			return err
		}
	}
	if step.Action != "" {
		if err := actions[step.Action](p, ctx, activeStep{step, t, t.webhookIDs(step.To)}); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(step.Expect, func(x *scenarios.Expectation) bool { return x.Serving }) {
		return p.checkServing(ctx, t)
	}
	return nil
}

// dwell lets a caption be read, and stand for as long as the clock is held.
func (p *Player) dwell(ctx context.Context, caption string) error {
	if p.Dwell == nil {
		return nil
	}
	err := sleep(ctx, p.Dwell(caption))
	for err == nil && p.engine.Clock().Held {
		err = sleep(ctx, slowestPoll)
	}
	return err
}

func (step activeStep) eachWebhook(do func(id string) error) error {
	for _, id := range step.webhooks {
		if err := do(id); err != nil {
			return err
		}
	}
	return nil
}

func (p *Player) send(ctx context.Context, step activeStep) error {
	if step.Fault != nil {
		return p.sweep(ctx, step)
	}
	events, err := p.makeEvents(ctx, step, p.countOf(step))
	if err != nil {
		return err
	}
	if err := p.publish(step, events); err != nil || step.Lost {
		return err
	}
	if len(events) >= backlog.Least {
		if err := p.sendBacklog(ctx); err != nil {
			return err
		}
	}
	return p.deliver(ctx, step)
}

// publish puts events in the feed and, unless they are to be lost, in the queues.
func (p *Player) publish(step activeStep, events []*event) error {
	plain := make([]*sender.Event, len(events))
	byPlain := map[*sender.Event]*event{}
	for i, e := range events {
		plain[i], byPlain[e.Event] = e.Event, e
		e.known = true
	}
	if p.API != nil {
		if err := p.API.AddToFeed(plain); err != nil {
			return err
		}
	}
	if step.Lost {
		return nil
	}
	deliveries := p.engine.Prepare(plain, step.Inject, step.webhooks...)
	for i, d := range deliveries {
		byPlain[d.Event].numbers[d.WebhookID] = new(d)
		if step.As != "" {
			step.trial.deliveries[step.As] = append(step.trial.deliveries[step.As], deliveries[i])
		}
	}
	return p.engine.Enqueue(deliveries...)
}

// deliver sends what is due and, unless the step says not to wait, all that follows.
func (p *Player) deliver(ctx context.Context, step activeStep) error {
	if step.NoWait {
		return p.engine.Settle(ctx)
	}
	return p.drain(ctx)
}

func (p *Player) redeliver(ctx context.Context, step activeStep) error {
	earlier := step.trial.deliveries[step.Of]
	var again []sender.Delivery
	for i := range earlier {
		if !slices.Contains(step.webhooks, earlier[i].WebhookID) {
			continue
		}
		d, err := p.engine.PrepareRedelivery(earlier[i])
		if errors.Is(err, sender.ErrDisabled) {
			continue
		}
		if err != nil {
			return err
		}
		earlier[i], again = d, append(again, d)
	}
	if err := p.engine.Enqueue(again...); err != nil {
		return err
	}
	return p.deliver(ctx, step)
}

// create numbers events now, for requests to send later.
func (p *Player) create(ctx context.Context, step activeStep) error {
	events, err := p.makeEvents(ctx, step, step.Count)
	if err != nil {
		return err
	}
	return p.number(step, events)
}

func (p *Player) outage(_ context.Context, step activeStep) error {
	return step.eachWebhook(func(id string) error { return p.engine.Outage(id, step.Length) })
}

func (p *Player) answers(_ context.Context, step activeStep) error {
	if p.Script != nil {
		p.Script(step.Answers)
		return nil
	}
	return step.eachWebhook(func(id string) error { return p.engine.Script(id, step.Answers) })
}

func (p *Player) advance(ctx context.Context, step activeStep) error {
	return p.engine.Wait(ctx, step.Length)
}
func (p *Player) drainStep(ctx context.Context, _ activeStep) error { return p.drain(ctx) }
func (p *Player) sleep(ctx context.Context, step activeStep) error  { return sleep(ctx, step.Length) }
func (p *Player) pause(_ context.Context, step activeStep) error {
	return step.eachWebhook(p.engine.Pause)
}
func (p *Player) revoke(_ context.Context, step activeStep) error {
	return step.eachWebhook(p.engine.Revoke)
}

func (p *Player) resume(ctx context.Context, step activeStep) error {
	if err := step.eachWebhook(p.engine.Resume); err != nil {
		return err
	}
	return p.deliver(ctx, step)
}

func (p *Player) rotate(_ context.Context, step activeStep) error {
	secret := p.rotatedSecret(step)
	if step.ToReceiver {
		secret = p.secrets[0]
	}
	return step.eachWebhook(func(id string) error { return p.engine.Rotate(id, secret, step.Length) })
}

func (p *Player) reconcile(ctx context.Context, _ activeStep) error {
	ended, err := p.Subject.Reconcile(ctx)
	if err == nil {
		p.emitProcess(ended)
	}
	return err
}

func (p *Player) delete(_ context.Context, step activeStep) error {
	if p.API == nil {
		return step.noAPI()
	}
	for _, e := range step.trial.named[step.Of] {
		p.API.DeleteObject(e.Object.Type, e.Object.ID)
	}
	return nil
}

func (p *Player) api(ctx context.Context, step activeStep) error {
	if p.API == nil {
		return step.noAPI()
	}
	if err := p.awaitScriptedCalls(ctx, step.trial); err != nil {
		return err
	}
	p.scriptAPI(step.Answers)
	if step.Page > 0 {
		p.API.SetFeedPage(step.Page)
	}
	return nil
}

func (step activeStep) noAPI() error {
	return step.mistake("the step %s needs Sursa's API, which only the command serves", step.Action)
}

// mistake is the error of a step that does not fit the run's flags.
func (step activeStep) mistake(format string, args ...any) error {
	sc := step.trial.Scenario
	where := sc.ID
	if sc.File != "" {
		where = fmt.Sprintf("%s:%d", sc.File, step.Line)
	}
	return fmt.Errorf("%s: %s", where, fmt.Sprintf(format, args...))
}

func (p *Player) hook(ctx context.Context, step activeStep) error {
	name := strings.ToLower(step.Name)
	switch {
	case p.Subject.Hooks[name] == nil:
		return step.mistake("there is no hook %q: give it with --hook %s=COMMAND", name, name)
	case name == scenarios.HookBreak:
		return p.breakTarget(ctx, step, hookPair{p})
	case name == scenarios.HookMend && p.broken[scenarios.InHooks] != nil:
		return p.mend(ctx, scenarios.InHooks)
	}
	return p.runHook(ctx, name)
}
