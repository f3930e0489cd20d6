package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// controlName labels the requests that the Runner makes for its own ends.
	controlName = "control"
	// aliveWithin is how long a receiver that is thought dead is waited for.
	aliveWithin = 3 * time.Second
	// experimentsFor bounds the experiments on a receiver that refuses slowly.
	experimentsFor = 10 * time.Second
)

// controlRequest is how a control event differs from a genuine one.
type controlRequest struct {
	tamper func(*sender.Request)
	// name and want describe it, if it is tampered with.
	name string
	want *sender.Want
	// once takes a Retry-After as the answer.
	once bool
}

// sendControl sends a new ordinary event about a new object.
func (r *Runner) sendControl(ctx context.Context, c controlRequest) (e *event, a *record.Attempt, err error) {
	template, err := r.Library.control()
	if err != nil {
		return nil, nil, err
	}
	// In a check, it takes its place between the probes.
	at := time.Now()
	if next := r.createdAt.Add(time.Second); !r.createdAt.IsZero() && next.Before(at) {
		at, r.createdAt = next, next
	}
	if e, err = newEvent(template.Plain(), fixtures.NewObjectID(template.ObjectType()), at, r.State != nil); err != nil {
		return nil, nil, err
	}
	// Sequences rise across the webhooks of a scenario that is under way, too.
	for _, w := range r.engine.Webhooks() {
		r.sequence = max(r.sequence, w.NextSequence)
	}
	id, err := r.addWebhook(controlName, webhookSpec{name: controlName})
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = cmp.Or(err, r.retire(id)) }()
	d, err := r.numbered(e, id)
	if err = errors.Join(err, r.makeKnown(e)); err != nil {
		return nil, nil, err
	}
	ask := func() (bool, error) {
		a, err = r.engine.Probe(ctx, id, sender.Probe{
			Name: cmp.Or(c.name, controlName), Event: e.Event, Sequence: d.Sequence, DeliveryID: d.ID,
			Tamper: c.tamper, Want: *cmp.Or(c.want, &sender.Accepted), Once: c.once,
		})
		return throttled(a), err
	}
	if still, _ := ask(); still && r.checking && !c.once {
		_, err = r.askAgain(ctx, ask)
	}
	if err == nil && a.Accepted() && c.tamper == nil {
		r.first = cmp.Or(r.first, e)
	}
	return e, a, err
}

// anyAnswer is right for a request that only asks what the receiver does.
var anyAnswer = sender.Want{Words: "any answer", Met: func(a *record.Attempt) bool { return a.Error == "" && !namesTime(a) }}

// alive reports whether the receiver answers at all.
func (r *Runner) alive(ctx context.Context) (bool, error) {
	a, err := r.ping(ctx)
	return a != nil, err
}

// ping returns the answer to a control event, or nil if the receiver is dead.
func (r *Runner) ping(ctx context.Context) (*record.Attempt, error) {
	silent := errors.New("no answer")
	ctx, cancel := context.WithTimeoutCause(ctx, aliveWithin+2*r.slowest, silent)
	defer cancel()
	_, a, err := r.sendControl(ctx, controlRequest{once: true})
	if errors.Is(err, silent) {
		return nil, nil
	}
	// A proxy in front of a dead receiver still answers.
	if err != nil || a.Error != "" || a.Status == http.StatusBadGateway {
		return nil, err
	}
	return a, nil
}

// diagnose finds out why the control was refused, by copying one mistake at a
// time until the receiver accepts.
func (r *Runner) diagnose(ctx context.Context, t *trial) error {
	f := t.worst()
	a := f.Attempt
	if a == nil {
		return r.tryStandardSecret(ctx, t)
	}
	d := diagnosis.OfAnswer(a)
	if a.Error != "" && r.Process != nil {
		if err := sleep(ctx, noticeCrash); err != nil {
			return err
		}
	}
	if f.advice, f.cost = adviceOf(d), ""; r.Process != nil {
		if t.lastWords = r.output(); diagnosis.RefusedBase64(t.lastWords) {
			f.advice = adviceOf(diagnosis.UnreadSecret())
			return nil
		}
	}
	if a.Error != "" || a.Status < http.StatusBadRequest || a.Status == http.StatusGone || a.Status == http.StatusTooManyRequests {
		return nil
	}
	began := time.Now()
	for _, x := range diagnosis.Experiments(r.Secret, &a.Request) {
		_, answer, err := r.sendControl(ctx, controlRequest{tamper: x.Tamper, name: "experiment: " + x.Name, want: &anyAnswer})
		switch {
		case err != nil:
			return err
		case answer.Error != "" || askedForTime(answer) || time.Since(began) > experimentsFor:
			return nil
		case !answer.Accepted():
			continue
		}
		// The mistake is the cause only if a genuine delivery is still refused.
		if _, answer, err = r.sendControl(ctx, controlRequest{}); err != nil {
			return err
		}
		if f.advice = adviceOf(x.Diagnosis); answer.Accepted() {
			f.advice = advice{fmt.Sprintf("The receiver answered the first delivery with %s, and accepted a later one like it.", a.Answer()),
				"If it was still starting, have it listen only once it is ready. Otherwise look in its log for what failed."}
		}
		return nil
	}
	if !d.Open {
		return nil
	}
	f.advice = adviceOf(diagnosis.Unexplained(d, r.Secret))
	return r.tryStandardSecret(ctx, t)
}

// tryStandardSecret starts the receiver with the secret as stock libraries
// need it. If that mends it, the cause is certain.
func (r *Runner) tryStandardSecret(ctx context.Context, t *trial) error {
	if r.Process == nil || r.Secret.Standard() == r.Secret.Reveal() || t.down && !diagnosis.MentionsSecret(t.lastWords) {
		return nil
	}
	if cmp.Or(r.Process.Kill(), r.Process.Start(ctx, r.Secret.Standard())) != nil {
		return context.Cause(ctx) // it fails this way too, which adds nothing
	}
	_, a, err := r.sendControl(ctx, controlRequest{name: "experiment: standard-secret", want: &anyAnswer})
	if err == nil && a.Accepted() {
		d := diagnosis.UnreadSecret()
		t.worst().advice = advice{d.Cause + " Started with the same secret in standard base64, the receiver accepts the delivery.", d.Fix}
	}
	return err
}

// findFormat learns which signatures the receiver verifies, by forging each in turn.
func (r *Runner) findFormat(ctx context.Context) error {
	var accepts [3]bool
	for i, how := range []tamper{{legacy: "forged"}, {standard: "forged"}, {standard: "forged", legacy: "forged"}} {
		if i == 2 && (!accepts[0] || !accepts[1]) {
			break
		}
		_, a, err := r.sendControl(ctx, controlRequest{tamper: func(req *sender.Request) { how.apply(req, "") }, name: "format", want: &anyAnswer})
		if err != nil || !anyAnswer.Met(a) || r.outlasted && throttled(a) {
			return err
		}
		accepts[i] = a.Accepted()
	}
	// Refusing both forgeries means nothing if it now refuses everything.
	if accepts == [3]bool{} {
		if _, a, err := r.sendControl(ctx, controlRequest{}); err != nil || !a.Accepted() {
			return err
		}
	}
	r.verifies = map[[3]bool]string{
		{true, false, false}: "standard", {false, true, false}: "legacy",
		{true, true, false}: "either", {false, false, false}: "both", {true, true, true}: "none",
	}[accepts]
	return nil
}
