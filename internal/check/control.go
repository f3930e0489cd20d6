package check

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/play"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// experimentsFor bounds the experiments on a receiver that refuses slowly.
const experimentsFor = 10 * time.Second

// playControl plays the control and, if it fails, finds out why.
func (c *checkup) playControl(ctx context.Context, sc *scenarios.Scenario, all []*scenarios.Scenario) (*play.Trial, error) {
	up, err := c.player.Ready(ctx)
	if err != nil {
		return nil, err
	}
	if !up {
		t := c.player.LeaveOut(sc, record.Progress{Stage: record.Unstarted})
		return t, c.explain(ctx, t)
	}
	// Its type may call no service, so it is not waited for long until other types have been tried.
	brief := len(c.player.Subject.Outbound) > 0 && c.player.Subject.Handled == nil
	t, err := c.playRound(ctx, play.Round{Scenarios: []*scenarios.Scenario{sc}, Brief: brief})
	// Its port may have opened long before its app was loaded.
	if r := &c.suite.judge().Receiver; err == nil && r.Started > 0 && !r.Ready() {
		if err = c.player.AwaitReady(ctx); err == nil && c.suite.judge().Receiver.Ready() {
			t, err = c.playAlone(ctx, sc)
		}
	}
	// We declined TLS on its way to a database, which a client that insists on it does not survive.
	if fellBack := c.player.Subject.TLSFellBack; err == nil && !c.suite.judge().Passes(t.Number) && fellBack != nil && fellBack() {
		t, err = c.playAlone(ctx, sc)
	}
	if err == nil && c.player.Thin && c.suite.judge().Problem(sc.ID) == diagnosis.TurnedAway {
		t, err = c.tryFullPayload(ctx, t)
	}
	if err == nil && !c.suite.judge().WasRefused(t.Number) && c.suite.judge().Receiver.JustServed() {
		shown, changed := c.suite.judge().Passes(t.Number), false
		if changed, err = c.learnWork(ctx, shown); changed {
			err = c.reread(all)
		}
		if err == nil && (changed || brief && !shown) {
			t, err = c.playAlone(ctx, sc)
		}
	}
	if err == nil && !c.suite.judge().Passes(t.Number) {
		err = c.explain(ctx, t)
	}
	return t, err
}

func (c *checkup) playAlone(ctx context.Context, sc *scenarios.Scenario) (*play.Trial, error) {
	return c.playRound(ctx, play.Round{Scenarios: []*scenarios.Scenario{sc}})
}

// playRound plays a round of one probe.
func (c *checkup) playRound(ctx context.Context, round play.Round) (*play.Trial, error) {
	trials, err := c.player.Play(ctx, round)
	if errors.Is(err, play.ErrHalted) {
		// A request that was refused is better explained by its own answer.
		if !c.suite.judge().WasRefused(trials[0].Number) {
			c.player.Blame(trials[0], record.Suspected)
		}
		err = nil
	}
	if err != nil {
		return nil, err
	}
	return trials[0], nil
}

// tryFullPayload plays the control again with its data. If only thin payloads fail,
// that is for the probe of thin payloads to say.
func (c *checkup) tryFullPayload(ctx context.Context, thin *play.Trial) (*play.Trial, error) {
	c.player.Thin = false
	full, err := c.playAlone(ctx, thin.Scenario)
	if err != nil || !c.suite.judge().Passes(full.Number) {
		c.player.Thin = true
		return thin, err
	}
	c.note("The receiver refused a thin delivery, so the other probes used full payloads.")
	return full, nil
}

// explain records the best cause that experiments can find for a control that failed.
func (c *checkup) explain(ctx context.Context, t *play.Trial) (err error) {
	result := c.suite.resultOf(t)
	first := result.Findings[0]
	advice, output := diagnosis.Advice{Cause: result.Cause, Fix: result.Fix}, result.Output
	switch diagnosis.Problem(first.Problem) {
	case diagnosis.NotStarted:
		if diagnosis.MentionsSecret(output) {
			advice, err = c.tryStandardSecret(ctx, advice)
		}
	case diagnosis.TurnedAway, diagnosis.Hangs, diagnosis.Gone:
		output = c.player.Output(ctx, time.Time{})
		advice, err = c.diagnose(ctx, first.Attempt, output)
		if service := c.calledService(); service != "" && first.Attempt.Status/100 == 5 {
			advice = advice.Then(diagnosis.OrTheStandIn(service))
		}
	case diagnosis.Lost:
		output = c.player.Output(ctx, time.Time{}) // a worker that cannot work says so as it starts
	}
	c.player.Emit(&record.Diagnosis{Trial: t.Number, Cause: advice.Cause, Fix: advice.Fix, Output: output})
	return err
}

// calledService returns an outbound service that has answered a call for one of our events, or "".
func (c *checkup) calledService() string {
	silent := c.suite.judge().Silent()
	for _, service := range c.player.Subject.Outbound {
		if !slices.Contains(silent, service.Name()) {
			return service.Name()
		}
	}
	return ""
}

// diagnose finds out why a genuine request was refused, by copying one mistake at a
// time until the receiver accepts.
func (c *checkup) diagnose(ctx context.Context, refused *record.Attempt, output string) (diagnosis.Advice, error) {
	d := diagnosis.OfAnswer(refused)
	if diagnosis.RefusedBase64(output) {
		return diagnosis.UnreadSecret().Advice(), nil
	}
	if refused.Error != "" || refused.Status < http.StatusBadRequest || refused.Status == http.StatusGone || refused.Status == http.StatusTooManyRequests {
		return d.Advice(), nil
	}
	// The mistake is the cause only if a genuine delivery is still refused.
	if _, a, err := c.player.Control(ctx, play.Experiment{}); err != nil || a.Accepted() {
		return diagnosis.Advice{
			Cause: fmt.Sprintf("The receiver answered the first delivery with %s, and accepted a later one like it.", refused.Answer()),
			Fix:   "If it was still starting, have it listen only once it is ready. Otherwise look in its log for what failed.",
		}, err
	}
	began := time.Now()
	for _, x := range diagnosis.Experiments(c.player.Secret, &refused.Request) {
		_, a, err := c.player.Control(ctx, play.Experiment{Name: "experiment: " + x.Name, Tamper: x.Tamper})
		switch {
		case err != nil, a.Error != "", sender.NamesTime(a), time.Since(began) > experimentsFor:
			return d.Advice(), err
		case a.Accepted():
			return x.Explain(refused).Advice(), nil
		}
	}
	if !d.Open {
		return d.Advice(), nil
	}
	return c.tryStandardSecret(ctx, diagnosis.Unexplained(d, c.player.Secret).Advice())
}

// tryStandardSecret starts the receiver with the secret as stock libraries need it.
// If that mends it, the cause is certain; if not, it returns otherwise.
func (c *checkup) tryStandardSecret(ctx context.Context, otherwise diagnosis.Advice) (diagnosis.Advice, error) {
	if c.player.Subject.Processes == nil || c.player.Secret.Standard() == c.player.Secret.Reveal() {
		return otherwise, nil
	}
	if up, err := c.player.RestartWith(ctx, c.player.Secret.Standard()); err != nil || !up {
		return otherwise, context.Cause(ctx) // it fails this way too, which adds nothing
	}
	_, a, err := c.player.Control(ctx, play.Experiment{Name: "experiment: standard-secret"})
	if err != nil || !a.Accepted() {
		return otherwise, err
	}
	certain := diagnosis.UnreadSecret().Advice()
	certain.Cause += " Started with the same secret in standard base64, the receiver accepts the delivery."
	return certain, nil
}
