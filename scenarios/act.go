package scenarios

import (
	"context"
	"errors"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/signature"
)

// act does what a step says.
func (t *trial) act(ctx context.Context, s *step) error {
	engine, ids := t.engine, t.webhookIDs(s.to)
	each := func(do func(id string) error) error {
		for _, id := range ids {
			if err := do(id); err != nil {
				return err
			}
		}
		return nil
	}
	var err error
	switch s.action {
	case doSend:
		err = t.send(s, ids)
	case doRedeliver:
		err = t.redeliver(s, ids)
	case doResume:
		err = each(engine.Resume)
	case doCreate:
		return t.create(s, ids)
	case doRequest, doTest:
		return t.request(ctx, s, ids)
	case doOutage:
		return each(func(id string) error { return engine.Outage(id, s.length) })
	case doAnswers:
		if t.Script != nil {
			t.Script(s.answers)
			return nil
		}
		return each(func(id string) error { return engine.Script(id, s.answers) })
	case doAdvance:
		return engine.Wait(ctx, s.length)
	case doDrain:
		return engine.Drain(ctx)
	case doPause:
		return each(engine.Pause)
	case doRotate:
		secret := signature.Generate()
		if s.toReceiver {
			secret = t.secrets[0]
		}
		return each(func(id string) error { return engine.Rotate(id, secret, s.length) })
	case doRevoke:
		return each(engine.Revoke)
	case doRestart:
		return t.restartStep(ctx, s, ids[0])
	case doReconcile:
		return t.reconcile(ctx, s)
	default:
		return nil
	}
	switch {
	case err != nil:
		return err
	case s.noWait:
		return engine.Settle(ctx)
	}
	return engine.Drain(ctx)
}

func (t *trial) send(s *step, ids []string) error {
	events, err := t.makeEvents(s, ids)
	if err != nil {
		return err
	}
	plain, byEvent := make([]*sender.Event, len(events)), map[*sender.Event]*event{}
	for i, e := range events {
		plain[i], byEvent[e.Event] = e.Event, e
		e.genuine, e.known, e.inFeed = true, true, true
	}
	if t.Feed != nil {
		err = t.Feed.AddToFeed(slices.DeleteFunc(slices.Clone(plain), func(e *sender.Event) bool { return e.Test }))
	}
	if err != nil || s.lost {
		return err
	}
	deliveries := t.engine.Prepare(plain, s.inject, ids...)
	for _, d := range deliveries {
		t.track(s, byEvent[d.Event], d)
	}
	return t.engine.Enqueue(deliveries...)
}

func (t *trial) track(s *step, e *event, d sender.Delivery) *delivery {
	tracked := &delivery{Delivery: d, event: e, step: s, state: record.Pending}
	t.byID[d.ID], t.deliveriesOf[s] = tracked, append(t.deliveriesOf[s], tracked)
	e.deliveries = append(e.deliveries, tracked)
	if e.numbers[d.WebhookID] == nil {
		e.numbers[d.WebhookID] = &d
	}
	return tracked
}

// redeliver also makes the new deliveries those that the events' name stands for.
func (t *trial) redeliver(s *step, ids []string) error {
	of := t.named[s.of]
	t.eventsOf[s] = t.eventsOf[of]
	var again []sender.Delivery
	for i, earlier := range t.deliveriesOf[of] {
		if !slices.Contains(ids, earlier.WebhookID) {
			continue
		}
		d, err := t.engine.PrepareRedelivery(earlier.Delivery)
		if errors.Is(err, sender.ErrDisabled) {
			continue
		}
		if err != nil {
			return err
		}
		t.deliveriesOf[of][i], again = t.track(s, earlier.event, d), append(again, d)
	}
	return t.engine.Enqueue(again...)
}

// create numbers events now, for requests to send later.
func (t *trial) create(s *step, ids []string) error {
	events, err := t.makeEvents(s, ids)
	for _, e := range events {
		for _, id := range ids {
			if err == nil {
				_, err = t.numbered(e, id)
			}
		}
		err = errors.Join(err, t.makeKnown(e))
	}
	return err
}

// restartStep kills the receiver and starts it with a webhook's live secrets,
// as a deployment during a rotation would.
func (t *trial) restartStep(ctx context.Context, s *step, webhookID string) error {
	if t.Process == nil {
		t.cannotSee(s.line, "a restart of the receiver", flagExec)
		t.over = true
		return nil
	}
	w, ok := t.engine.Webhook(webhookID)
	if !ok {
		return sender.ErrNoWebhook
	}
	_, err := t.restart(ctx, s, w.Secrets(t.engine.Now())...)
	return err
}

// restart kills the receiver, if it runs, and reports whether it came up again.
func (t *trial) restart(ctx context.Context, s *step, secrets ...*signature.Secret) (bool, error) {
	at := record.Finding{Status: record.Fail, Expected: "a receiver that starts"}
	if s != nil {
		at.Line = s.line
	}
	if err := t.Process.Kill(); errors.Is(err, ErrSurvived) && s != nil {
		at.Status, at.Expected, at.Actual = record.Unverified, "a restart of the receiver", err.Error()
		t.found(finding{Finding: at, advice: advice{"The receiver runs outside the process group of --exec, as a container or a daemon does, so it cannot be crashed.", "Have the command run the receiver itself, in the foreground."}})
		t.over = true
		return true, nil
	} else if err != nil {
		return false, err
	}
	t.countBeforeRestart(ctx)
	t.secrets = secrets
	texts := make([]string, len(secrets))
	for i, secret := range secrets {
		texts[i] = secret.Reveal()
	}
	err := t.Process.Start(ctx, texts...)
	if died := new(Died); errors.As(err, &died) {
		at.Actual, t.lastWords = died.How, t.hide(died.Output)
		t.found(finding{Finding: at, advice: adviceOf(diagnosis.OfStart(died.How, died.Output))})
		t.over, t.down = true, true
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, t.countAfterRestart(ctx)
}

func (t *trial) reconcile(ctx context.Context, s *step) error {
	if t.Reconcile == nil {
		t.cannotSee(s.line, "a reconciliation", flagReconcile)
		t.over = true
		return nil
	}
	err := t.Reconcile(ctx)
	if died := new(Died); errors.As(err, &died) {
		t.found(finding{
			Finding: record.Finding{Status: record.Fail, Line: s.line, Expected: "a reconciliation that succeeds", Actual: died.How},
			advice:  advice{"The command of --reconcile failed: " + died.How + ".", "Read its output. It finds the feed at $SURSA_API_URL/v1/webhook-events, with the bearer key $SURSA_API_KEY."},
		})
		t.over, t.lastWords = true, t.hide(died.Output)
		return nil
	}
	for _, e := range t.events {
		e.accepted = e.accepted || e.inFeed
	}
	return err
}
