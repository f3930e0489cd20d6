package scenarios

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// suspects is how many probes before a crash are tried again to find its cause.
	suspects = 4
	// comeBackWithin is how long a supervisor is given to start a receiver again.
	comeBackWithin = 2 * time.Second

	receiverGone = "The receiver stayed down. With --exec it would be started again."
)

// revive makes sure that the receiver serves, or sets gone.
func (c *checkup) revive(ctx context.Context) error {
	c.crashedAt, c.taken = len(c.batch), nil
	why := receiverGone
	if c.Process != nil {
		why = "The receiver died, and did not come up again."
		if _, err := c.newTrial(&Scenario{}).restart(ctx, nil, c.Secret); err != nil && !errors.Is(err, ErrSurvived) {
			return err
		}
	}
	for began := time.Now(); time.Since(began) < comeBackWithin; {
		a, err := c.ping(ctx)
		if err != nil || a != nil && !c.refuses(a) {
			return err
		}
		if a != nil {
			why = "The receiver has begun to refuse even ordinary deliveries (" + a.Answer() + ")."
		}
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
	c.gone = why
	return nil
}

// investigate sees whether the receiver has died, and if so of which probe: one
// that it answers first may take until the next to kill it.
func (c *checkup) investigate(ctx context.Context) error {
	last := len(c.batch) - 1
	current := c.batch[last]
	if a, err := c.ping(ctx); err != nil || a != nil && !c.refuses(a) {
		return err
	} else if a != nil {
		return c.stuck(ctx, a)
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
	for i := last; c.Process != nil && c.gone == "" && !certain && i >= max(last-suspects, 0); i-- {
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
		if err := c.replay(ctx, last); err != nil {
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
	if !t.sc.counterfeits() {
		f.fix, f.cost = own.fix+" "+f.fix, "Each of its nine attempts takes the receiver down again, and the queue waits behind it for 65 hours."
	}
	t.findings = slices.Insert(slices.Delete(t.findings, i, i+1), 0, f)
	t.lastWords, t.looks = output, nil
}
