package scenarios

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/wire"
)

const (
	// probeName is the "injected" of a single request of a scenario.
	probeName = "probe"
	// gatherFor is the longest that a copy waits for the others to connect: a
	// server that takes one connection at a time would never let them.
	gatherFor = 50 * time.Millisecond
	// smallBacklog is how many connections Python's http.server lets wait. One more
	// is dropped and takes a second to be tried again, so in a check the further
	// copies follow as answers make room, or after makeRoom.
	smallBacklog = 6
	makeRoom     = 20 * time.Millisecond
)

// request sends a step's events outside the queue.
func (t *trial) request(ctx context.Context, s *step, webhookIDs []string) (err error) {
	if s.of != "" {
		t.eventsOf[s] = t.eventsOf[t.named[s.of]]
	} else if _, err = t.makeEvents(s, webhookIDs); err != nil {
		return err
	}
	for _, e := range t.eventsOf[s] {
		for _, id := range webhookIDs {
			p, err := t.probeFor(s, e, id)
			if err != nil {
				return err
			}
			answers, err := t.patientVolley(ctx, s, id, p)
			if err != nil {
				return err
			}
			t.requestsOf[s] = append(t.requestsOf[s], answers...)
			for _, a := range answers {
				if a.Accepted() && !p.Counterfeit && !e.accepted {
					if e.accepted = true; t.checking {
						t.taken = append(t.taken, e)
					}
				}
				if !a.Accepted() && !p.Counterfeit && a.Outcome == record.Wrong && a.Error == "" {
					t.turnedAway = true
				}
				if a.Refused() && p.Counterfeit {
					e.refusal = &look{trial: t, step: s, line: s.line, events: []*event{e}, refusal: a, optional: true}
				}
				if a.Error != "" && !p.Want.Met(a) {
					t.broke, t.over = a, true
				}
			}
			if t.over {
				return nil
			}
		}
	}
	return nil
}

func (t *trial) probeFor(s *step, e *event, webhookID string) (sender.Probe, error) {
	d, err := t.numbered(e, webhookID)
	if err == nil && s.tamper.newDelivery {
		*d, err = t.engine.PrepareRedelivery(*d)
	}
	if err != nil {
		return sender.Probe{}, err
	}
	want := s.tamper.rightAnswer()
	for _, x := range s.expects {
		if x.about == s && !x.advised && x.status != nil {
			want = x.status
		}
	}
	if e.alias == "" && slices.ContainsFunc(s.tamper.headers, func(h record.Header) bool { return h.Value == newID }) {
		e.alias = sender.NewEventID()
	}
	p := sender.Probe{
		Name: probeName, Event: e.Event, Sequence: d.Sequence, DeliveryID: d.ID,
		Attempt:     cmp.Or(s.tamper.attempt, min(d.Attempts+1, sender.MaxAttempts)),
		Counterfeit: s.tamper.counterfeit(),
		Tamper:      func(r *sender.Request) { s.tamper.apply(r, e.alias) },
		Want:        sender.Want{Words: want.String(), Met: want.match},
	}
	if p.Counterfeit {
		return p, nil
	}
	d.Attempts, e.genuine = p.Attempt, true
	return p, t.makeKnown(e)
}

// volley sends copies of a probe so that they arrive at the same moment, and
// returns their answers.
func (t *trial) volley(ctx context.Context, webhookID string, p sender.Probe, copies int) ([]*record.Attempt, error) {
	if copies == 1 {
		a, err := t.engine.Probe(ctx, webhookID, p)
		return []*record.Attempt{a}, err
	}
	// Once one copy has the right answer, one that was told to wait need not.
	enough := errors.New("every copy has been answered")
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	together, room := copies, make(chan struct{}, copies)
	if t.checking {
		together = min(copies, smallBacklog)
	}
	var connected, answered, right atomic.Int32
	gathered, tamper, want := make(chan struct{}), p.Tamper, p.Want
	p.Tamper = func(r *sender.Request) {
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
	p.Want = sender.Want{Words: want.Words + " for one copy or more, and no 410", Met: func(a *record.Attempt) bool {
		if want.Met(a) {
			right.Add(1)
		}
		if int(answered.Add(1)) >= copies && right.Load() > 0 {
			stop(enough)
		}
		return want.Met(a) || harmless(a) && !namesTime(a)
	}}
	answers, errs := make([]*record.Attempt, copies), make([]error, copies)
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
			if answers[i], errs[i] = t.engine.Probe(ctx, webhookID, p); errors.Is(errs[i], enough) {
				errs[i] = nil
			}
		})
	}
	wg.Wait()
	return slices.DeleteFunc(answers, func(a *record.Attempt) bool { return a == nil }), cmp.Or(errs...)
}
