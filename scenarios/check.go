package scenarios

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	checkGrace = 30 * time.Millisecond
	// controlSeconds leaves room in created_at for the control events.
	controlSeconds = 30
	// maxDeaths is how often a receiver may die during the look at one batch.
	maxDeaths = 3
)

// checkup is a check under way. Probes go one at a time, as deliveries do, and
// wait in a batch for one look at the sources.
type checkup struct {
	*Runner
	batch []*trial
	// crashedAt is how many of the batch ran before the receiver last crashed.
	crashedAt int
	// gone, once set, says why no more probes can run.
	gone string
	// hangs is set once the plainest forgery has had no answer.
	hangs bool
}

// Check runs probes. The control goes first, whether or not it is among them.
func (r *Runner) Check(ctx context.Context, engine *sender.Engine, probes []*Scenario) (err error) {
	defer func() { r.finished = err == nil }()
	r.engine, r.minGrace = engine, checkGrace
	control, err := r.Probe(Control)
	if err != nil {
		return err
	}
	chosen := len(probes) > 0 && probes[0].ID == Control
	if chosen {
		control, probes = probes[0], probes[1:]
	}
	seconds := controlSeconds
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
	r.checking = true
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
	err = t.survive(r.observe(ctx, t))
	if t.failed() && r.Process != nil {
		t.lastWords = r.output()
	}
	return t, !t.failed(), err
}

// disturbs reports whether a scenario may lose what the receiver has in hand.
func (sc *Scenario) disturbs() bool {
	return sc.has(doRestart, doReconcile) || slices.ContainsFunc(sc.steps, func(s *step) bool { return s.tamper.body == bodyHalf })
}

func (sc *Scenario) counterfeits() bool {
	return slices.ContainsFunc(sc.steps, func(s *step) bool { return s.tamper.counterfeit() })
}

func (c *checkup) run(ctx context.Context, probes []*Scenario) error {
	for i, sc := range probes {
		if sc.disturbs() {
			if err := c.conclude(ctx); err != nil {
				return err
			}
		}
		if c.gone != "" {
			if err := c.conclude(ctx); err != nil {
				return err
			}
			c.skipAll(probes[i:], c.gone)
			return c.engine.Err()
		}
		if c.hangs && !sc.disturbs() && sc.counterfeits() {
			c.skipAll([]*Scenario{sc}, "The receiver never answers a request that it refuses: see "+rootForgeries+".")
			continue
		}
		t, err := c.play(ctx, sc)
		if err != nil {
			return err
		}
		c.hangs = c.hangs || sc.ID == rootForgeries && len(t.requestsOf) == 1 && t.broke != nil && t.broke.Error == record.ErrTimeout
		c.batch = append(c.batch, t)
		switch {
		case t.down && i == len(probes)-1:
			c.gone = receiverGone
		case t.down:
			err = c.revive(ctx)
		case t.broke != nil, t.turnedAway, t.died:
			err = c.investigate(ctx)
		}
		if err != nil {
			return err
		}
	}
	return c.conclude(ctx)
}

// conclude observes the batch and reports it.
func (c *checkup) conclude(ctx context.Context) error {
	if len(c.batch) == 0 {
		return nil
	}
	for deaths := 0; ; deaths++ {
		if deaths == maxDeaths {
			c.gone = "The receiver keeps dying."
		}
		err := c.mend(ctx)
		if err == nil {
			err = c.look(ctx)
		}
		if err == nil {
			break
		} else if !errors.Is(err, errDied) {
			return err
		}
	}
	for _, t := range c.batch {
		c.report(t)
	}
	c.batch, c.taken = nil, nil
	return c.engine.Err()
}

// mend makes sure that the receiver lives, and has had the events that the batch looks for.
func (c *checkup) mend(ctx context.Context) error {
	// The last probe may have been answered by a receiver that then died.
	if c.gone == "" {
		if err := c.investigate(ctx); err != nil {
			return err
		}
	}
	// A crash may have cost what earlier probes were to show, through no fault of theirs.
	for i, t := range c.batch[:c.crashedAt] {
		if c.gone != "" || t.failed() || !slices.ContainsFunc(t.looks, func(l *look) bool { return l.refusal == nil }) {
			continue
		}
		if err := c.repeat(ctx, i); err != nil {
			return err
		}
	}
	c.crashedAt = 0
	return nil
}

// repeat plays again a probe whose answers were right. If they are not now, the
// receiver's state is to blame, and it gets one fresh start.
func (c *checkup) repeat(ctx context.Context, i int) error {
	for range 2 {
		t, err := c.play(ctx, c.batch[i].sc)
		if err != nil {
			return err
		}
		if t.broke == nil && !t.turnedAway && !t.died {
			c.batch[i] = t
			return nil
		}
		if err := c.revive(ctx); err != nil || c.gone != "" {
			return err
		}
	}
	c.batch[i].giveUp(advice{"The receiver was restarted, and then refused this probe, which it had accepted before.", "Run it again by itself."})
	return nil
}

func (c *checkup) look(ctx context.Context) error {
	if c.gone != "" {
		for _, t := range c.batch {
			t.giveUp(advice{c.gone, "Mend that, and run this again."})
		}
		return nil
	}
	if err := c.observe(ctx, c.batch...); err != nil {
		return err
	}
	// Forging one signature is as risky as forging both, which has been tried.
	i := slices.IndexFunc(c.batch, func(t *trial) bool { return t.sc.ID == rootForgeries })
	if i < 0 || c.batch[i].broke != nil {
		return nil
	}
	if err := c.findFormat(ctx); err != nil {
		return err
	}
	if a, err := c.ping(ctx); err != nil || a != nil && !c.refuses(a) {
		return err
	}
	return c.revive(ctx)
}
