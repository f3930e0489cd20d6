package scenarios

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/scenarios/diagnosis"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	checkGrace = 30 * time.Millisecond
	// suspects is how many probes before a crash are tried again to find its cause.
	suspects = 4
	// comeBackWithin is how long a supervisor is given to start a receiver again.
	comeBackWithin = 2 * time.Second
)

// checkup is a check under way. Probes go one at a time, as deliveries do, and
// wait in a batch for one look at the sources.
type checkup struct {
	*Runner
	batch []*trial
	// crashedAt is how many of the batch ran before the receiver last crashed.
	crashedAt int
	// gone is set when the receiver is down for good.
	gone bool
}

// Check runs probes. The control goes first, whether or not it is among them.
func (r *Runner) Check(ctx context.Context, engine *sender.Engine, probes []*Scenario) error {
	r.engine, r.minGrace = engine, checkGrace
	control, err := r.Probe(Control)
	if err != nil {
		return err
	}
	chosen := len(probes) > 0 && probes[0].ID == Control
	if chosen {
		control, probes = probes[0], probes[1:]
	}
	seconds := 2 * control.seconds
	for _, sc := range probes {
		seconds += sc.seconds
	}
	r.createdAt = time.Now().Add(-time.Duration(seconds) * time.Second)
	if !r.Secret.URLSafe() {
		r.notes = append(r.notes, diagnosis.PlainSecret)
	}

	t, ok, err := r.control(ctx, control)
	if err != nil {
		return err
	}
	if chosen || !ok {
		r.report(t)
	}
	if !ok {
		r.blind = true
		r.skipAll(probes, "A genuine delivery must get through first, or a receiver that refuses everything would pass.")
		return engine.Err()
	}
	return (&checkup{Runner: r}).run(ctx, probes)
}

// control plays the control, and reports whether the other probes can run.
func (r *Runner) control(ctx context.Context, sc *Scenario) (t *trial, ok bool, err error) {
	if r.Process != nil {
		t = r.newTrial(sc)
		if up, err := t.restart(ctx, nil, r.Secret); err != nil {
			return nil, false, err
		} else if !up {
			return t, false, r.diagnose(ctx, t)
		}
	}
	if t, err = r.play(ctx, sc); err != nil {
		return nil, false, err
	}
	if t.failed() && t.broke == nil && r.thin {
		// If only thin payloads fail, that is for body/thin to say.
		r.thin = false
		if full, err := r.play(ctx, sc); err != nil {
			return nil, false, err
		} else if r.thin = full.failed(); !r.thin {
			t, r.notes = full, append(r.notes, "The receiver refused a thin delivery, so the other probes used full payloads.")
		}
	}
	if t.failed() {
		return t, false, r.diagnose(ctx, t)
	}
	if r.first, r.slowest = t.events[0], t.took; !r.first.accepted {
		return t, false, nil
	}
	err = r.observe(ctx, t)
	if t.failed() && r.Process != nil {
		t.lastWords = r.output()
	}
	return t, !t.failed(), err
}

// disturbs reports whether a scenario may lose what the receiver has in hand.
func (sc *Scenario) disturbs() bool {
	return sc.has(doRestart, doReconcile) || slices.ContainsFunc(sc.steps, func(s *step) bool { return s.tamper.body == bodyHalf })
}

func (c *checkup) run(ctx context.Context, probes []*Scenario) error {
	for i, sc := range probes {
		if sc.disturbs() {
			if err := c.conclude(ctx); err != nil {
				return err
			}
		}
		if c.gone {
			if err := c.conclude(ctx); err != nil {
				return err
			}
			c.skipAll(probes[i:], receiverGone)
			return c.engine.Err()
		}
		t, err := c.play(ctx, sc)
		if err != nil {
			return err
		}
		c.batch = append(c.batch, t)
		switch {
		case t.down && i == len(probes)-1:
			c.gone = true
		case t.down:
			err = c.revive(ctx)
		case t.broke != nil:
			err = c.investigate(ctx)
		}
		if err != nil {
			return err
		}
	}
	return c.conclude(ctx)
}

const receiverGone = "The receiver stayed down. With --exec it would be started again."

// conclude observes the batch and reports it.
func (c *checkup) conclude(ctx context.Context) error {
	if len(c.batch) == 0 {
		return nil
	}
	// The last probe may have been answered by a receiver that then died.
	if !c.gone {
		if err := c.investigate(ctx); err != nil {
			return err
		}
	}
	// A crash may have cost what earlier probes were to show, through no fault of theirs.
	for i, t := range c.batch[:c.crashedAt] {
		if c.gone || t.failed() || !slices.ContainsFunc(t.looks, func(l *look) bool { return l.refusal == nil }) {
			continue
		}
		var err error
		if c.batch[i], err = c.play(ctx, t.sc); err == nil && c.batch[i].broke != nil {
			err = c.revive(ctx)
		}
		if err != nil {
			return err
		}
	}
	if err := c.look(ctx); err != nil {
		return err
	}
	for _, t := range c.batch {
		c.report(t)
	}
	c.batch, c.crashedAt = nil, 0
	return c.engine.Err()
}

func (c *checkup) look(ctx context.Context) error {
	if c.gone {
		for _, t := range c.batch {
			for _, l := range t.looks {
				l.giveUp(advice{"The receiver went down before it could show what it had handled.", "Mend the crash, or run with --exec."})
			}
		}
		return nil
	}
	if err := c.observe(ctx, c.batch...); err != nil {
		return err
	}
	// Forging one signature is as risky as forging both, which has been tried.
	i := slices.IndexFunc(c.batch, func(t *trial) bool { return t.sc.ID == "signature/wrong-secret" })
	if i < 0 || c.batch[i].broke != nil {
		return nil
	}
	if err := c.findFormat(ctx); err != nil || c.verifies != "" {
		return err
	}
	return c.revive(ctx)
}

// revive makes sure that the receiver serves, or sets gone.
func (c *checkup) revive(ctx context.Context) error {
	if c.Process != nil {
		up, err := c.newTrial(&Scenario{}).restart(ctx, nil, c.Secret)
		if errors.Is(err, ErrSurvived) {
			up, err = c.alive(ctx)
		}
		c.gone, c.crashedAt = !up, len(c.batch)
		return err
	}
	c.crashedAt = len(c.batch)
	for began := time.Now(); time.Since(began) < comeBackWithin; {
		if alive, err := c.alive(ctx); err != nil || alive {
			return err
		}
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
	c.gone = true
	return nil
}

// investigate sees whether the receiver has died, and if so of which probe: one
// that it answers first may take until the next to kill it.
func (c *checkup) investigate(ctx context.Context) error {
	last := len(c.batch) - 1
	current := c.batch[last]
	if alive, err := c.alive(ctx); err != nil || alive {
		return err
	}
	output, err := c.lastOutput(ctx)
	if err != nil {
		return err
	}
	if err := c.revive(ctx); err != nil {
		return err
	}
	if current.broke != nil && current.broke.Error == record.ErrTimeout {
		return nil
	}
	culprit, certain := last, false
	if current.broke != nil && current.broke.Error == record.ErrRefused && len(current.requestsOf) == 1 && last > 0 {
		culprit-- // it never got to send
	}
	for i := last; c.Process != nil && !c.gone && !certain && i >= max(last-suspects, 0); i-- {
		again, err := c.play(ctx, c.batch[i].sc)
		if err == nil {
			err = sleep(ctx, 2*noticeCrash)
		}
		if err != nil {
			return err
		}
		alive, err := c.alive(ctx)
		if certain = !alive; certain && err == nil {
			culprit, err = i, c.revive(ctx)
		}
		if err != nil {
			return err
		}
		if certain || i == last && again.broke == nil && last > 0 {
			c.batch[i] = again
		}
	}
	if culprit != last && c.batch[last] == current {
		if c.gone {
			current.findings, current.looks, current.skipped = nil, nil, receiverGone
		} else if c.batch[last], err = c.play(ctx, current.sc); err != nil {
			return err
		}
	}
	c.batch[culprit].crashed(output, certain)
	return nil
}

// lastOutput gives a dying receiver a moment to finish its stack trace.
func (c *checkup) lastOutput(ctx context.Context) (string, error) {
	if c.Process == nil {
		return "", nil
	}
	err := sleep(ctx, noticeCrash)
	return c.output(), err
}

// crashed blames the trial for the receiver's death.
func (t *trial) crashed(output string, certain bool) {
	cause := "The receiver died of this probe."
	if !certain {
		cause = "The receiver died during this probe, or just after answering the one before."
	}
	own := t.sc.advice
	i := slices.IndexFunc(t.findings, func(f finding) bool { return f.Attempt != nil && f.Attempt == t.broke })
	if i < 0 {
		t.findings = append(t.findings, finding{Finding: record.Finding{Expected: "a receiver that goes on serving", Actual: "it answered, and then died"}})
		i = len(t.findings) - 1
	}
	f := t.findings[i]
	f.Status, f.cause = record.Fail, cause
	f.fix = "Catch every exception in the handler and in the work after it, and answer 400 when the verification throws. Node ends on an uncaught one."
	f.cost = "Anyone can take the receiver down with one request."
	if !slices.ContainsFunc(t.sc.steps, func(s *step) bool { return s.tamper.counterfeit() }) {
		f.fix, f.cost = own.fix+" "+f.fix, "Each of its nine attempts takes the receiver down again, and the queue waits behind it for 65 hours."
	}
	t.findings = slices.Insert(slices.Delete(t.findings, i, i+1), 0, f)
	t.lastWords, t.looks = output, nil
}
