package scenarios

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/signature"
)

// trial is one playing of a scenario.
type trial struct {
	*Runner
	sc    *Scenario
	took  time.Duration
	hooks map[string]string // ids by name
	cast

	// What each step made or sent.
	eventsOf     map[*step][]*event
	deliveriesOf map[*step][]*delivery
	requestsOf   map[*step][]*record.Attempt
	named        map[string]*step
	byID         map[int64]*delivery
	// owed holds the sends that did not wait, and must have succeeded by the end.
	owed map[*step]*expectation

	findings []finding
	looks    []*look
	// prompt counts the steps in a row whose events were handled by the first reading.
	prompt int
	// over is set once the steps that remain could tell nothing more.
	over bool
	// broke is the request that got no HTTP answer, if any did.
	broke *record.Attempt
	// turnedAway is set when a genuine request was refused, and limited when a
	// rate limiter never let one through.
	turnedAway, limited bool
	// down is set when the receiver could not be started, and died when it ended
	// while it was waited for.
	down, died bool
	skipped    string
	lastWords  string
}

// delivery is what has become of one delivery.
type delivery struct {
	sender.Delivery
	event    *event
	step     *step
	state    string
	attempts []*record.Attempt
}

func (r *Runner) newTrial(sc *Scenario) *trial {
	return &trial{
		Runner: r, sc: sc, hooks: map[string]string{}, named: map[string]*step{}, byID: map[int64]*delivery{},
		eventsOf: map[*step][]*event{}, deliveriesOf: map[*step][]*delivery{}, requestsOf: map[*step][]*record.Attempt{},
		owed: map[*step]*expectation{},
	}
}

// play takes a scenario through its steps. What the sources are to show at its
// end is left in the trial's looks, so that several trials can share one wait.
func (r *Runner) play(ctx context.Context, sc *Scenario) (*trial, error) {
	t, began := r.newTrial(sc), time.Now()
	defer func() { t.took = time.Since(began) }()
	switch {
	case sc.onlyWith == "thin" && !r.Thin:
		t.skipped = "It runs only with --payload thin."
		return t, nil
	case sc.onlyWith == "full" && r.thin:
		t.skipped = "It tests the data of an event, which a thin payload does not have."
		return t, nil
	case r.gapless && sc.has(doCreate):
		t.skipped, r.partial = "It leaves a gap in the sequence, which the receiver refuses: see order/gap.", true
		return t, nil
	}
	r.engine.Emit(&record.Step{Scenario: sc.ID})
	if sc.File == "" && sc.has(doReconcile) && r.Reconcile == nil {
		t.cannotSee(0, "a reconciliation", flagReconcile) // no status code has a part in it
		return t, nil
	}
	if err := t.begin(ctx); err != nil {
		return nil, err
	}
	for _, s := range sc.steps {
		if t.over && !r.telling {
			break
		}
		if err := t.survive(t.step(ctx, s)); err != nil {
			return nil, err
		}
	}
	return t, t.end(ctx)
}

func (t *trial) begin(ctx context.Context) error {
	t.cast = t.newCast(ctx)
	for _, spec := range t.sc.webhooks {
		id, err := t.addWebhook(t.sc.ID, spec)
		if err != nil {
			return err
		}
		t.hooks[spec.name] = id
	}
	return nil
}

func (r *Runner) addWebhook(scenario string, spec webhookSpec) (id string, err error) {
	w := sender.Webhook{
		Name: spec.name, Scenario: scenario, Target: r.Target, Events: spec.events, Secret: r.secrets[0],
		Thin: spec.payload == "thin" || spec.payload == "" && r.thin, NextSequence: r.sequence,
	}
	if r.gapless {
		w.NextSequence = r.afterTaken()
	}
	if spec.otherSecret {
		w.Secret = signature.Generate()
	}
	if spec.path != "" {
		if w.Target, err = r.Target.WithPath(spec.path); err != nil {
			return "", err
		}
	}
	w, err = r.engine.AddWebhook(w)
	return w.ID, err
}

// retire drops a webhook, and makes sure that later ones number after it.
func (r *Runner) retire(id string) error {
	w, _ := r.engine.Webhook(id)
	r.sequence = max(r.sequence, w.NextSequence)
	if err := r.engine.Retire(id); !errors.Is(err, sender.ErrNoWebhook) { // the receiver may have deleted it
		return err
	}
	return nil
}

func (t *trial) end(ctx context.Context) error {
	if t.telling {
		return nil
	}
	if len(t.owed) > 0 && !t.over {
		if err := t.engine.Drain(ctx); err != nil {
			return err
		}
		t.catchUp()
		for _, s := range t.sc.steps {
			if x := t.owed[s]; x != nil {
				t.judgeDeliveries(s, x)
			}
		}
	}
	t.watchRefused()
	for _, id := range t.hooks {
		if err := t.retire(id); err != nil {
			return err
		}
	}
	return nil
}

// webhookIDs returns the ids of the named webhooks, or of all.
func (t *trial) webhookIDs(names []string) []string {
	var ids []string
	for _, spec := range t.sc.webhooks {
		if len(names) == 0 || slices.Contains(names, spec.name) {
			ids = append(ids, t.hooks[spec.name])
		}
	}
	return ids
}

func (t *trial) step(ctx context.Context, s *step) error {
	if s.say != "" {
		t.engine.Emit(&record.Step{Scenario: t.sc.ID, Line: s.line, Caption: s.say})
		if err := t.dwell(ctx, s.say); err != nil {
			return err
		}
	}
	if err := t.lookBefore(ctx, s); err != nil || t.over && !t.telling {
		return err
	}
	if s.as != "" {
		t.named[s.as] = s
	}
	if err := t.act(ctx, s); err != nil {
		return err
	}
	switch s.action {
	case doSend, doRequest, doRedeliver:
		t.stir(t.eventsOf[s])
	case doRestart, doReconcile:
		t.stir(t.events)
	}
	t.catchUp()
	if t.limited || t.over && (s.action == doRestart || s.action == doReconcile) {
		return nil
	}
	for _, x := range s.expects {
		if err := t.judge(ctx, s, x); err != nil {
			return err
		}
	}
	return nil
}

// dwell lets a caption be read, and stand for as long as the clock is held.
func (t *trial) dwell(ctx context.Context, caption string) error {
	if t.Dwell == nil {
		return nil
	}
	err := sleep(ctx, t.Dwell(caption))
	for err == nil && t.engine.Clock().Held {
		err = sleep(ctx, slowestPoll)
	}
	return err
}

// catchUp applies the records of deliveries that have come in.
func (t *trial) catchUp() {
	for _, rec := range t.collect() {
		switch rec := rec.(type) {
		case *record.Delivery:
			if d := t.byID[rec.DeliveryID]; d != nil {
				d.state = rec.State
			}
		case *record.Attempt:
			if d := t.byID[rec.DeliveryID]; d != nil && rec.Injected != probeName {
				t.attempted(d, rec)
			}
		}
	}
}

// simulated reports whether an attempt's answer is ours and not the receiver's.
func simulated(a *record.Attempt) bool {
	return a.Injected == sender.Outage || a.Injected == sender.Scripted || a.Injected == sender.LostAnswer
}

func (t *trial) attempted(d *delivery, a *record.Attempt) {
	if a.Error != "" && !simulated(a) {
		t.broke = cmp.Or(t.broke, a)
	}
	switch {
	case !a.Extra():
		d.attempts = append(d.attempts, a)
		d.event.accepted = d.event.accepted || a.Accepted() || a.Injected == sender.LostAnswer
		if a.Outcome == record.Succeeded || a.Outcome == record.Exhausted {
			d.state = a.Outcome
		}
	case a.Outcome != record.Right && a.WaitS == 0:
		status := record.Fail
		if askedForTime(a) {
			status = record.Unverified
		}
		t.found(finding{
			Finding: record.Finding{Status: status, Line: d.step.line, Sent: "a " + a.Injected + " copy of " + a.EventType, Expected: a.Expected, Actual: answerOf(a), Attempt: a},
			advice:  adviceOf(diagnosis.OfInjection(a)),
		})
	}
}
