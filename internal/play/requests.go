package play

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// gatherFor is the longest that a copy waits for the others to connect: a
	// server that takes one connection at a time would never let them.
	gatherFor = 50 * time.Millisecond
	// smallBacklog is how many connections Python's http.server lets wait. One more
	// is dropped and takes a second to be tried again, so in a focused scenario the further
	// copies follow as answers make room, or after makeRoom.
	smallBacklog = 6
	makeRoom     = 20 * time.Millisecond
	// refill lets a rate limiter get over the control event that it let through.
	refill = 50 * time.Millisecond
)

// request sends a step's events outside the queue.
func (p *Player) request(ctx context.Context, step activeStep) (err error) {
	events := step.trial.named[step.Of]
	if step.Of == "" {
		if events, err = p.makeEvents(ctx, step, p.countOf(step)); err != nil {
			return err
		}
	}
	if step.EveryOrder {
		if err := p.number(step, events); err != nil {
			return err
		}
		events = inEveryOrder(events)
	}
	shown := false
	for _, e := range events {
		for _, id := range step.webhooks {
			output := time.Now()
			wrong, err := p.requestOne(ctx, step, e, id)
			if err != nil {
				return err
			}
			if wrong == nil {
				continue
			}
			p.gapless = p.gapless || p.focused() && step.Gap > 0 && wrong.Error == ""
			if !shown && (wrong.Status/100 == 5 || wrong.Error != "") {
				shown = true
				p.recordOutput(ctx, output)
			}
			// More of the same would only wait for the same silence, or the same limiter.
			if wrong.Error != "" || wrong.Outcome == record.Unverified || sender.Throttled(wrong) {
				return nil
			}
		}
	}
	return nil
}

// requestOne sends one event to one webhook, and returns a wrong answer if there was one.
func (p *Player) requestOne(ctx context.Context, step activeStep, e *event, webhookID string) (*record.Attempt, error) {
	probe, err := p.probeFor(step, e, webhookID)
	if err != nil {
		return nil, err
	}
	sent := false
	answers, err := p.askPastProxies(ctx, func() ([]*record.Attempt, error) {
		if sent {
			p.mark(step.trial, record.Resent)
		}
		sent = true
		return p.volley(ctx, step, webhookID, probe)
	})
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(answers, func(a *record.Attempt) bool { return a.Outcome != record.Right }); i >= 0 {
		return answers[i], nil
	}
	return nil, nil
}

// askPastProxies asks until the answer is the receiver's own, and not that of a rate
// limiter or of a proxy in front of a receiver that is starting. Control events tell
// which it is.
func (p *Player) askPastProxies(ctx context.Context, ask func() ([]*record.Attempt, error)) ([]*record.Attempt, error) {
	began, pause, passed := time.Now(), refill, 0
	waiting := p.newNotice()
	defer waiting.end()
	for {
		answers, err := ask()
		if err != nil || slices.ContainsFunc(answers, func(a *record.Attempt) bool { return p.patienceFor(a) == 0 }) {
			return answers, err
		}
		_, control, err := p.Control(ctx, Experiment{})
		if err != nil {
			return nil, err
		}
		limit := p.patienceFor(control)
		if limit == 0 {
			passed++
		} else {
			passed, pause = 0, min(2*pause, time.Second)
		}
		if limit > 0 && time.Since(began) > limit {
			p.Announce(record.Throttled)
		}
		if passed > 1 || p.receiver().Throttled || time.Since(began) > 2*max(p.Wait, p.settle(false)) {
			return answers, nil
		}
		waiting.say("the receiver to accept an ordinary event", "the last one got "+control.Answer(), limit-time.Since(began))
		if err := sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

// patienceFor returns how long to wait for a better answer than a, which is zero
// unless something in front of the receiver may have given it.
func (p *Player) patienceFor(a *record.Attempt) time.Duration {
	unavailable := a.Status == http.StatusBadGateway || a.Status == http.StatusServiceUnavailable && sender.Throttled(a)
	switch {
	case p.receiver().Throttled, len(p.broken) > 0, p.receiver().Secretless:
		return 0
	case unavailable && !p.receiver().Serving() && p.Wait > 0:
		return p.Wait
	case sender.Throttled(a) && p.focused() && p.receiver().Served():
		return p.settle(false)
	}
	return 0
}

func (p *Player) probeFor(step activeStep, e *event, webhookID string) (sender.Probe, error) {
	d, err := p.numbered(e, webhookID)
	if err == nil && step.Tamper.NewDelivery {
		*d, err = p.engine.PrepareRedelivery(*d)
	}
	if err != nil {
		return sender.Probe{}, err
	}
	want := step.Tamper.RightAnswer()
	for _, x := range step.Expect {
		if x.About == step.trial.step && !x.Advised && x.Status != nil {
			want = x.Status
		}
	}
	if e.alias == "" && step.Tamper.NeedsAlias() {
		e.alias = sender.NewEventID()
		if p.marks() {
			p.index().Alias(e.alias, e.ID)
		}
	}
	probe := sender.Probe{
		Name:        record.ByStep,
		Event:       e.Event,
		Sequence:    d.Sequence,
		DeliveryID:  d.ID,
		Attempt:     cmp.Or(step.Tamper.Attempt, min(d.Attempts+1, sender.MaxAttempts)),
		Counterfeit: step.Tamper.Counterfeit(),
		Tamper:      func(r *sender.Request) { step.Tamper.Apply(r, e.alias) },
		Want:        sender.Want{Words: want.String(), Met: want.Match},
	}
	if !probe.Counterfeit {
		d.Attempts = probe.Attempt
		p.makeKnown(e)
	}
	return probe, nil
}

// volley sends the step's copies of a probe so that they arrive at the same moment,
// and returns their answers.
func (p *Player) volley(ctx context.Context, step activeStep, webhookID string, probe sender.Probe) ([]*record.Attempt, error) {
	copies := step.Tamper.Copies
	if copies <= 1 {
		a, err := p.engine.Probe(ctx, webhookID, probe)
		return []*record.Attempt{a}, err
	}
	enough := errors.New("every copy has been answered")
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	together := copies
	if p.focused() {
		together = min(copies, smallBacklog)
	}
	probe.Tamper = gathering(probe.Tamper, together)
	if !probe.Counterfeit {
		probe.Want = forOneCopy(probe.Want, copies, func() { stop(enough) })
	}
	answers, errs := make([]*record.Attempt, copies), make([]error, copies)
	room := make(chan struct{}, copies)
	var wg sync.WaitGroup
	for i := range copies {
		wg.Go(func() {
			defer func() { room <- struct{}{} }()
			if i >= together {
				select {
				case <-room:
				case <-time.After(makeRoom):
				}
			}
			answers[i], errs[i] = p.engine.Probe(ctx, webhookID, probe)
		})
	}
	wg.Wait()
	errs = slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, enough) })
	return slices.DeleteFunc(answers, func(a *record.Attempt) bool { return a == nil }), cmp.Or(errs...)
}

// gathering holds back the last byte of each request until so many have connected.
func gathering(tamper func(*sender.Request), together int) func(*sender.Request) {
	var connected atomic.Int32
	gathered := make(chan struct{})
	return func(r *sender.Request) {
		tamper(r)
		if r.Cut != nil {
			return
		}
		r.Cut = &wire.Cut{At: len(r.Body) - 1, Resume: func() {
			if int(connected.Add(1)) == together {
				close(gathered)
			}
			select {
			case <-gathered:
			case <-time.After(gatherFor):
			}
		}}
	}
}

// forOneCopy asks the right answer of only one copy. Once all have been answered
// and one rightly, it calls enough, so that none waits out a Retry-After.
func forOneCopy(want sender.Want, copies int, enough func()) sender.Want {
	var answered, right atomic.Int32
	return sender.Want{Words: want.Words + " for one copy or more, and no 410", Met: func(a *record.Attempt) bool {
		if want.Met(a) {
			right.Add(1)
		}
		if int(answered.Add(1)) >= copies && right.Load() > 0 {
			enough()
		}
		return want.Met(a) || a.Error == "" && a.Status != http.StatusGone && !sender.NamesTime(a)
	}}
}
