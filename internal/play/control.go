package play

import (
	"cmp"
	"context"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// noticeCrash is how long a receiver is given to die, or to finish its stack trace.
const noticeCrash = 50 * time.Millisecond

// Experiment is how a control event differs from a genuine one. Its zero value is a plain control.
type Experiment struct {
	Name   string
	Tamper func(*sender.Request)
	// Forged is set if no receiver may act on it.
	Forged bool
	// Template, Card and CreatedAt, if set, replace the control's type, a new card, and the next free second.
	Template  *fixtures.Template
	Card      string
	CreatedAt time.Time
	// hasty takes a Retry-After as the answer.
	hasty bool
	// before is given the event before it is sent.
	before func(*event)
}

// anyAnswer is right for a request that only asks what the receiver does.
var anyAnswer = sender.Want{Words: "any answer", Met: func(a *record.Attempt) bool { return a.Error == "" && !sender.NamesTime(a) }}

// Control sends a new ordinary event about a new card, and returns its id and its attempt.
func (p *Player) Control(ctx context.Context, x Experiment) (id string, a *record.Attempt, err error) {
	template, err := p.ControlTemplate()
	if err != nil {
		return "", nil, err
	}
	template = cmp.Or(x.Template, template).Plain()
	marked, err := p.marked([]scenarios.Draft{{Template: template, TitlePath: scenarios.TitlePath(template)}})
	if err != nil {
		return "", nil, err
	}
	if x.CreatedAt.IsZero() {
		x.CreatedAt = p.calendar.take(1, time.Now())
	}
	e := newEvent(marked[0], cmp.Or(x.Card, fixtures.NewObjectID(template.ObjectType())), x.CreatedAt)
	p.announce(e, &record.Event{}, false, true)
	if x.before != nil {
		x.before(e)
	}
	spec := scenarios.Webhook{Name: record.ByControl}
	if p.current != nil {
		spec.Path = p.current.Scenario.Webhooks[0].Path // the receiver may serve no other
	}
	webhookID, err := p.addWebhook(record.ByControl, spec)
	if err != nil {
		return "", nil, err
	}
	defer func() { err = cmp.Or(err, p.retire(webhookID)) }()
	p.numberer = nil
	d, err := p.numbered(e, webhookID)
	if err != nil {
		return "", nil, err
	}
	p.makeKnown(e)
	probe := sender.Probe{
		Name: record.ByControl, Event: e.Event, Sequence: d.Sequence, DeliveryID: d.ID,
		Want: sender.Accepted, Once: x.hasty,
	}
	if x.Name != "" {
		probe.Name, probe.Want = x.Name, anyAnswer
		probe.Tamper, probe.Counterfeit = x.Tamper, x.Forged
	}
	a, err = p.engine.Probe(ctx, webhookID, probe)
	return e.ID, a, err
}

// AwaitServing sends control events until one is accepted, and returns its id, or
// "" if none was within limit.
func (p *Player) AwaitServing(ctx context.Context, limit time.Duration) (string, error) {
	began := time.Now()
	waiting := p.newNotice()
	defer waiting.end()
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		if err := p.reviveAfterFault(ctx); err != nil {
			return "", err
		}
		id, a, err := p.Control(ctx, Experiment{hasty: true})
		if err != nil || a.Accepted() {
			return id, err
		}
		if time.Since(began) > limit {
			return "", nil
		}
		waiting.say("the receiver to accept an ordinary event", "the last one got "+a.Answer(), limit-time.Since(began))
		if err := sleep(ctx, pause); err != nil {
			return "", err
		}
	}
}

// Confirm makes sure that the receiver still serves. If not, it returns ErrHalted.
func (p *Player) Confirm(ctx context.Context) error {
	_, err := p.confirm(ctx, nil)
	return err
}

// confirm sends a control event, and returns its id if it was accepted. If a receiver
// that has served no longer does, it halts the play with t in hand.
func (p *Player) confirm(ctx context.Context, t *trial) (string, error) {
	r := p.receiver()
	if len(p.broken) > 0 || r.Secretless || r.Unrecovered {
		return "", nil // nothing can be expected of it
	}
	if !r.Served() && r.Last != nil && r.Last.Error == record.ErrTimeout {
		return "", nil // it has never answered, and asking again would only cost another timeout
	}
	if err := p.reviveAfterFault(ctx); err != nil {
		return "", err
	}
	reached := r.Reached > 0
	id, a, err := p.Control(ctx, Experiment{})
	switch {
	case err != nil:
		return "", err
	case p.hasDied():
		return "", p.halt(ctx, t)
	case a.Accepted():
		return id, nil
	}
	// One refusal may be chance, so ask again. A timeout or a Retry-After has had its time already.
	limit := p.patienceFor(a)
	if p.receiver().Recovering {
		limit = p.settle(true)
	}
	if limit > 0 || a.Error != record.ErrTimeout && !sender.NamesTime(a) && r.Served() {
		if id, err = p.AwaitServing(ctx, limit); err != nil || id != "" {
			return id, err
		}
	}
	if p.receiver().Served() || p.hasDied() || reached && a.Error == record.ErrRefused {
		return "", p.halt(ctx, t)
	}
	return "", nil
}

// halt records that the receiver has stopped serving, with its last words.
func (p *Player) halt(ctx context.Context, t *trial) error {
	p.recordOutput(ctx, time.Time{})
	p.halted = t
	halted := &record.Progress{Stage: record.Halted}
	if t != nil {
		halted.Trial, halted.Scenario, halted.Step = t.Number, t.Scenario.ID, t.step
	}
	p.Emit(halted)
	return ErrHalted
}

// InHand returns the trial that was being played at the last halt, if any was.
func (p *Player) InHand() *Trial {
	if p.halted == nil {
		return nil
	}
	return p.halted.Trial
}

// checkServing gives "serving: true" its evidence.
func (p *Player) checkServing(ctx context.Context, t *trial) error {
	if err := sleep(ctx, noticeCrash); err != nil {
		return err
	}
	// Twice, since the first may be answered before the crash is through.
	for range 2 {
		if _, err := p.confirm(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// checkAlive halts the play if the receiver has gone. Unlike a control, it gives it no work.
func (p *Player) checkAlive(ctx context.Context, t *trial) error {
	if err := p.reviveAfterFault(ctx); err != nil {
		return err
	}
	if p.hasDied() || p.receiver().Served() && !subject.Listening(ctx, p.Subject.Target) {
		_, err := p.confirm(ctx, t)
		return err
	}
	return nil
}

// awaitQueue lets the receiver get through its queue, or die of it.
func (p *Player) awaitQueue(ctx context.Context, t *trial) error {
	id, err := p.confirm(ctx, t)
	if err == nil && id != "" {
		err = p.awaitHandled(ctx, id, p.settle(false), p.hasDied)
	}
	if err == nil {
		err = sleep(ctx, 3*noticeCrash)
	}
	if err == nil {
		_, err = p.confirm(ctx, t)
	}
	return err
}

// Survives is Confirm for a receiver that is first given the time to work through its queue.
func (p *Player) Survives(ctx context.Context) error { return p.awaitQueue(ctx, nil) }

// Patience is how long an event that met no fault is waited for.
func (p *Player) Patience() time.Duration { return p.settle(false) }
