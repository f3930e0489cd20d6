package scenarios

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/wire"
)

const (
	// comeBackWithin is how long a supervisor is given to start a receiver again.
	comeBackWithin = 2 * time.Second

	receiverGone = "The receiver stayed down. With --exec it would be started again."
	crashLoop    = "The receiver dies again whenever it is started, as if of an event that it has stored."
)

// errDied ends a wait for a receiver that no longer listens.
var errDied = errors.New("the receiver died")

// death is the finding of a receiver that had answered everything.
var death = record.Finding{Status: record.Fail, Expected: "a receiver that goes on serving", Actual: "it answered, and then died"}

// listening reports whether the receiver still takes connections. Unlike a
// ping, it gives the receiver no work.
func (r *Runner) listening(ctx context.Context) bool {
	deadline := time.Now().Add(aliveWithin)
	conn, err := new(wire.Config).Dial(ctx, r.Target, deadline)
	if err == nil {
		_ = conn.Close() // nothing was written
	}
	return err == nil || ctx.Err() != nil || !time.Now().Before(deadline)
}

// survive makes errDied the trial's failure, and returns any other error.
func (t *trial) survive(err error) error {
	if !errors.Is(err, errDied) {
		return err
	}
	if t.died, t.over = true, true; !t.failed() {
		t.found(finding{Finding: death, advice: advice{"The receiver died after it had answered.", "Catch every exception in the work that follows the answer."}})
	}
	return nil
}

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
// that it answers first may kill it much later, from its queue.
func (c *checkup) investigate(ctx context.Context) error {
	last := len(c.batch) - 1
	for last > 0 && c.batch[last].skipped != "" {
		last--
	}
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
	culprit, certain, err := c.findCulprit(ctx, last)
	if err != nil {
		return err
	}
	if !certain && last > 0 && current.broke != nil && current.broke.Error == record.ErrRefused && len(current.requestsOf) == 1 {
		culprit-- // it never got to send
	}
	if culprit != last && (current.broke != nil || current.died) {
		if err := c.replay(ctx, last); err != nil {
			return err
		}
	}
	// An advised probe excuses a death only if it is plainly the cause, and a restart mends it.
	c.batch[culprit].crashed(output, certain, c.gone == crashLoop || !certain && current.broke == nil)
	return nil
}

// findCulprit repeats probes until it has the one that kills the receiver: the
// last, or else one of a half of the others. If none does, it returns the last.
func (c *checkup) findCulprit(ctx context.Context, last int) (culprit int, certain bool, err error) {
	if c.Process == nil {
		return last, false, nil
	}
	defer func() { c.taken = nil }()
	if again, err := c.kills(ctx, nil); err != nil || again {
		c.gone = crashLoop
		return last, false, err
	}
	if certain, err = c.kills(ctx, c.batch[last:]); err != nil || certain {
		return last, certain, err
	}
	suspects := slices.DeleteFunc(slices.Clone(c.batch[:last]), func(t *trial) bool { return t.died || t.broke != nil || t.skipped != "" })
	for len(suspects) > 0 {
		half := (len(suspects) + 1) / 2
		killed, err := c.kills(ctx, suspects[len(suspects)-half:])
		switch {
		case err != nil:
			return last, false, err
		case !killed:
			suspects = suspects[:len(suspects)-half]
		case half == 1:
			return slices.Index(c.batch, suspects[len(suspects)-1]), true, nil
		default:
			suspects = suspects[len(suspects)-half:]
		}
	}
	return last, false, nil
}

// kills plays trials again, gives the receiver time for the work, and reports
// whether it died. If so it is revived.
func (c *checkup) kills(ctx context.Context, trials []*trial) (bool, error) {
	if c.gone != "" {
		return false, nil
	}
	for _, t := range trials {
		if _, err := c.play(ctx, t.sc); err != nil {
			return false, err
		}
	}
	if err := c.awaitWork(ctx); err != nil {
		return false, err
	}
	if alive, err := c.alive(ctx); err != nil || alive {
		return false, err
	}
	return true, c.revive(ctx)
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
func (t *trial) crashed(output string, certain, grave bool) {
	cause := "The receiver died of this probe."
	if !certain {
		cause = "The receiver died during this probe, or of its work on an earlier one."
	}
	i := slices.IndexFunc(t.findings, func(f finding) bool { return f.Attempt != nil && f.Attempt == t.broke || f.Actual == death.Actual })
	if i < 0 {
		t.findings = append(t.findings, finding{Finding: death})
		i = len(t.findings) - 1
	}
	f := t.findings[i]
	f.Status, f.cause, f.grave = record.Fail, cause, grave
	f.fix = "Catch every exception in the handler and in the work after it, and answer 400 when the verification throws. Node ends on an uncaught one."
	f.cost = "Anyone can take the receiver down with one request."
	if !t.sc.counterfeits() {
		if certain {
			f.fix = strings.TrimSpace(t.sc.advice.fix + " " + f.fix)
		}
		f.cost = "Each of its nine attempts takes the receiver down again, and the queue waits behind it for 65 hours."
	}
	t.findings = slices.Insert(slices.Delete(t.findings, i, i+1), 0, f)
	t.lastWords, t.looks, t.died = output, nil, true
}

// awaitWork lets the receiver get through its queue, or die of it.
func (c *checkup) awaitWork(ctx context.Context) error {
	if c.Handled != nil && c.stalled == nil {
		sentinel, a, err := c.sendControl(ctx, controlRequest{})
		if err == nil && a.Accepted() {
			_, err = c.poll(ctx, true, false, func(v *view) (bool, int) { return v.showings(sentinel) > 0, len(v.handled.ids) })
		}
		if err != nil && !errors.Is(err, errDied) {
			return err
		}
	}
	return sleep(ctx, 2*noticeCrash+min(c.lag, maxGrace))
}
