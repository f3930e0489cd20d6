package scenarios

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// A check has to tell a probe's own answer from that of a receiver which refuses
// everything just then: one that is rate limited, wants its sequence back, is
// wedged, or has banned us.

const (
	// limiterPauses is into how many waits for a rate limiter --settle is cut.
	limiterPauses = 10
	// limiterRefill lets a limiter get over the control event that it let through.
	limiterRefill = 50 * time.Millisecond
)

// refusals is what a check has learnt of those.
type refusals struct {
	// limiterNamed is set once a probe has warned of the limiter, and outlasted
	// once that has stayed shut for all of --settle.
	limiterNamed, outlasted bool
	// gapless is set for a receiver that takes no sequence but the next.
	gapless bool
}

func namesTime(a *record.Attempt) bool {
	_, asks := sender.RetryAfter(a.Response, time.Now())
	return asks
}

// throttled reports whether an answer may be that of a rate limiter that names no time.
func throttled(a *record.Attempt) bool {
	return a != nil && (a.Status == http.StatusTooManyRequests || a.Status == http.StatusServiceUnavailable) && !namesTime(a)
}

// refuses reports whether the answer to a ping is a refusal, and not a plea for time.
func (r *Runner) refuses(a *record.Attempt) bool {
	return !a.Accepted() && !namesTime(a) && (r.outlasted || !throttled(a))
}

// askAgain repeats a request that was throttled, until ask reports another
// answer or control events show that this one is the request's own. It reports
// whether they were throttled too, to the end.
func (r *Runner) askAgain(ctx context.Context, ask func() (stillThrottled bool, err error)) (shut bool, err error) {
	for pauses, passed := 0, 0; ; {
		a, err := r.ping(ctx)
		if err != nil {
			return false, err
		}
		pause := limiterRefill
		if !throttled(a) {
			if passed++; passed > 1 {
				return false, nil
			}
		} else {
			if r.outlasted = r.outlasted || pauses == limiterPauses; r.outlasted {
				return true, nil
			}
			pause, pauses, passed = r.Settle/limiterPauses, pauses+1, 0
		}
		if err := sleep(ctx, pause); err != nil {
			return false, err
		}
		if still, err := ask(); err != nil || !still {
			return false, err
		}
	}
}

// patientVolley is a volley that, in a check, waits for a rate limiter. It
// returns no answers if that stayed shut.
func (t *trial) patientVolley(ctx context.Context, s *step, webhookID string, p sender.Probe) (answers []*record.Attempt, err error) {
	ask := func() (bool, error) {
		answers, err = t.volley(ctx, webhookID, p, max(s.tamper.copies, 1))
		return err == nil && !slices.ContainsFunc(answers, func(a *record.Attempt) bool { return !throttled(a) }), err
	}
	if still, err := ask(); !still || !t.checking {
		return answers, err
	}
	first := answers[0]
	shut, err := t.askAgain(ctx, ask)
	if err != nil {
		return nil, err
	}
	// A 503 that lasts is a receiver that is down, which is for stuck to say.
	t.turnedAway, t.limited = t.turnedAway || shut, shut && first.Status == http.StatusTooManyRequests
	f := finding{
		Finding: record.Finding{Status: record.Warn, Line: s.line, Sent: sent(s, first), Expected: "a Retry-After", Actual: first.Answer() + " without one", Attempt: first},
		advice: advice{"A rate limiter answers " + first.Answer() + " with no Retry-After to say for how long. It is not what this probe tests.",
			"Add Retry-After, or let the webhook route through the rate limiter."},
		cost: "A backlog trips the limiter, and each refusal costs a failed attempt and a minute or more.",
	}
	if !t.limiterNamed && (t.limited || !throttled(answers[0])) {
		t.limiterNamed = true
		t.found(f)
	}
	if t.limited {
		f.Status, t.over = record.Unverified, true
		t.found(f)
		return nil, nil
	}
	return answers, nil
}

// stuck deals with a receiver that has begun to refuse even a control event.
// What it has refused since it last accepted anything proves nothing.
func (c *checkup) stuck(ctx context.Context, refusal *record.Attempt) error {
	if refusal.Status == http.StatusTooManyRequests {
		return c.revive(ctx)
	}
	last := len(c.batch) - 1
	from := last
	for from > 0 && !slices.ContainsFunc(c.batch[from-1].events, func(e *event) bool { return e.accepted }) {
		from--
	}
	if found, err := c.findGapless(ctx); err != nil {
		return err
	} else if found {
		return c.replay(ctx, from)
	}
	if err := c.revive(ctx); err != nil {
		return err
	}
	current := c.batch[last]
	began := "The receiver began to refuse even ordinary deliveries (" + refusal.Answer() + ")"
	f := finding{Finding: record.Finding{Expected: "a receiver that still accepts ordinary deliveries", Actual: answerOf(refusal), Attempt: refusal}}
	if refusal.Status < http.StatusInternalServerError && (from < last || !current.turnedAway) {
		f.Status = record.Unverified
		f.advice = advice{began + " after some forgeries, as a ban by address would, so its answers here prove nothing.", "Turn the ban off for this test."}
		if current.turnedAway {
			current.findings, current.looks = nil, nil
		}
		for _, t := range c.batch[from:] {
			t.found(f)
		}
		return nil
	}
	// The first probe to get this answer has wedged it.
	for from < last && !slices.ContainsFunc(c.batch[from].findings, func(f finding) bool { return f.Attempt != nil && f.Attempt.Status == refusal.Status }) {
		from++
	}
	culprit := c.batch[from]
	if own := culprit.worst(); own != nil && own.Status != record.Unverified {
		f = *own
		culprit.findings = nil
	}
	f.Status, f.grave, f.cost = record.Fail, true, "After one such request every delivery fails, until the receiver is restarted."
	f.advice = f.then(advice{began + " from here on.", "Roll back, and release what a request holds, on every error."})
	culprit.found(f)
	return c.replay(ctx, from+1)
}

// findGapless reports whether the receiver refuses only because a sequence is
// missing. If so, the rest of the check leaves none out.
func (c *checkup) findGapless(ctx context.Context) (bool, error) {
	if c.gapless {
		return false, nil
	}
	// The second try tells it from a refusal that has merely passed.
	for _, c.gapless = range []bool{true, false} {
		a, err := c.ping(ctx)
		if c.sequence++; err != nil || a == nil || a.Accepted() != c.gapless {
			c.gapless = false
			return false, err
		}
	}
	c.gapless = true
	return true, nil
}

// replay plays the end of the batch again, or skips it if the receiver is gone.
func (c *checkup) replay(ctx context.Context, from int) (err error) {
	for i := from; i < len(c.batch) && err == nil; i++ {
		if t := c.batch[i]; c.gone != "" {
			t.findings, t.looks, t.skipped = nil, nil, c.gone
		} else {
			c.batch[i], err = c.play(ctx, t.sc)
		}
	}
	return err
}

// afterTaken returns the sequence after the highest that the receiver accepted.
func (r *Runner) afterTaken() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.highest + 1
}
