package play

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/backlog"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// move is a step being played.
type move struct {
	*Player
	*scenarios.Step
	trial *trial
	// ids are those of the webhooks that it concerns.
	ids []string
}

type action struct {
	do func(move, context.Context) error
	// disturbs is set if other trials under way could suffer from it.
	disturbs bool
}

// actions says what each action of a step does.
var actions map[scenarios.Action]action

func init() {
	actions = map[scenarios.Action]action{
		scenarios.Send:      {do: move.send},
		scenarios.Redeliver: {do: move.redeliver},
		scenarios.Request:   {do: move.request},
		scenarios.Test:      {do: move.request},
		scenarios.Create:    {do: move.create},
		scenarios.Outage:    {do: move.outage},
		scenarios.Answers:   {do: move.answers},
		scenarios.Advance:   {do: move.advance},
		scenarios.Drain:     {do: move.drain},
		scenarios.Pause:     {do: move.pause},
		scenarios.Resume:    {do: move.resume},
		scenarios.Rotate:    {do: move.rotate},
		scenarios.Revoke:    {do: move.revoke},
		scenarios.Delete:    {do: move.delete},
		scenarios.Sleep:     {do: move.sleep},
		scenarios.Restart:   {do: move.restart, disturbs: true},
		scenarios.Reconcile: {do: move.reconcile, disturbs: true},
		scenarios.Break:     {do: move.breakNamed, disturbs: true},
		scenarios.Mend:      {do: move.mendNamed, disturbs: true},
		scenarios.Hook:      {do: move.hook, disturbs: true},
		scenarios.API:       {do: move.api, disturbs: true},
	}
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
		if err := actions[step.Action].do(move{p, step, t, t.webhookIDs(step.To)}, ctx); err != nil {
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

func (m move) eachWebhook(do func(id string) error) error {
	for _, id := range m.ids {
		if err := do(id); err != nil {
			return err
		}
	}
	return nil
}

func (m move) send(ctx context.Context) error {
	if m.Fault != nil {
		return m.sweep(ctx)
	}
	events, err := m.makeEvents(ctx, m.Count)
	if err != nil {
		return err
	}
	if err := m.publish(events); err != nil || m.Lost {
		return err
	}
	if len(events) >= backlog.Least && !m.Probing {
		if err := m.sendBacklog(ctx); err != nil {
			return err
		}
	}
	return m.deliver(ctx)
}

// publish puts events in the feed and, unless they are to be lost, in the queues.
func (m move) publish(events []*event) error {
	plain := make([]*sender.Event, len(events))
	byPlain := map[*sender.Event]*event{}
	for i, e := range events {
		plain[i], byPlain[e.Event] = e.Event, e
		e.known = true
	}
	if m.API != nil {
		if err := m.API.AddToFeed(plain); err != nil {
			return err
		}
	}
	if m.Lost {
		return nil
	}
	deliveries := m.engine.Prepare(plain, m.Inject, m.ids...)
	for i, d := range deliveries {
		byPlain[d.Event].numbers[d.WebhookID] = new(d)
		if m.As != "" {
			m.trial.deliveries[m.As] = append(m.trial.deliveries[m.As], deliveries[i])
		}
	}
	return m.engine.Enqueue(deliveries...)
}

// deliver sends what is due and, unless the step says not to wait, all that follows.
func (m move) deliver(ctx context.Context) error {
	if m.NoWait {
		return m.engine.Settle(ctx)
	}
	return m.drain(ctx)
}

func (m move) redeliver(ctx context.Context) error {
	earlier := m.trial.deliveries[m.Of]
	var again []sender.Delivery
	for i := range earlier {
		if !slices.Contains(m.ids, earlier[i].WebhookID) {
			continue
		}
		d, err := m.engine.PrepareRedelivery(earlier[i])
		if errors.Is(err, sender.ErrDisabled) {
			continue
		}
		if err != nil {
			return err
		}
		earlier[i], again = d, append(again, d)
	}
	if err := m.engine.Enqueue(again...); err != nil {
		return err
	}
	return m.deliver(ctx)
}

// create numbers events now, for requests to send later.
func (m move) create(ctx context.Context) error {
	events, err := m.makeEvents(ctx, m.Count)
	if err != nil {
		return err
	}
	return m.number(events)
}

func (m move) outage(context.Context) error {
	return m.eachWebhook(func(id string) error { return m.engine.Outage(id, m.Length) })
}

func (m move) answers(context.Context) error {
	if m.Script != nil {
		m.Script(m.Answers)
		return nil
	}
	return m.eachWebhook(func(id string) error { return m.engine.Script(id, m.Answers) })
}

func (m move) advance(ctx context.Context) error { return m.engine.Wait(ctx, m.Length) }
func (m move) drain(ctx context.Context) error   { return m.Player.drain(ctx) }
func (m move) sleep(ctx context.Context) error   { return sleep(ctx, m.Length) }
func (m move) pause(context.Context) error       { return m.eachWebhook(m.engine.Pause) }
func (m move) revoke(context.Context) error      { return m.eachWebhook(m.engine.Revoke) }

func (m move) resume(ctx context.Context) error {
	if err := m.eachWebhook(m.engine.Resume); err != nil {
		return err
	}
	return m.deliver(ctx)
}

func (m move) rotate(context.Context) error {
	secret := m.rotatedSecret()
	if m.ToReceiver {
		secret = m.receiver.secrets[0]
	}
	return m.eachWebhook(func(id string) error { return m.engine.Rotate(id, secret, m.Length) })
}

func (m move) reconcile(ctx context.Context) error {
	ended, err := m.Subject.Reconcile(ctx)
	if err == nil {
		m.emitProcess(ended)
	}
	return err
}

func (m move) delete(context.Context) error {
	if m.API == nil {
		return m.noAPI()
	}
	for _, e := range m.trial.named[m.Of] {
		m.API.DeleteObject(e.Object.Type, e.Object.ID)
	}
	return nil
}

func (m move) api(context.Context) error {
	if m.API == nil {
		return m.noAPI()
	}
	m.scriptAPI(m.Answers)
	if m.Page > 0 {
		m.API.SetFeedPage(m.Page)
	}
	return nil
}

func (m move) noAPI() error {
	return m.mistake("the step %s needs Sursa's API, which only the command serves", m.Action)
}

// mistake is the error of a step that does not fit the run's flags.
func (m move) mistake(format string, args ...any) error {
	sc := m.trial.Scenario
	where := sc.ID
	if sc.File != "" {
		where = fmt.Sprintf("%s:%d", sc.File, m.Line)
	}
	return fmt.Errorf("%s: %s", where, fmt.Sprintf(format, args...))
}

func (m move) hook(ctx context.Context) error {
	name := strings.ToLower(m.Name)
	switch {
	case m.Subject.Hooks[name] == nil:
		return m.mistake("there is no hook %q: give it with --hook %s=COMMAND", name, name)
	case name == hookBreak:
		return m.breakTarget(ctx, hookPair{m.Player})
	case name == hookMend && m.broken[scenarios.InHooks] != nil:
		return m.mend(ctx, scenarios.InHooks)
	}
	m.receiver.recovering = time.Now()
	return m.runHook(ctx, name)
}
