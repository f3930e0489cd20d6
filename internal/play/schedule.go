package play

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/judge"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Trial is one playing of a scenario.
type Trial struct {
	Number   int
	Scenario *scenarios.Scenario
	// Took is the real time of its steps.
	Took time.Duration
	// Open is set if its round has left its last wait to the next.
	Open bool
}

// trial is a Trial under way.
type trial struct {
	*Trial
	// step is the next to be played.
	step  int
	ended bool
	// webhooks holds ids by name.
	webhooks map[string]string
	trialEvents
	// trusted counts the steps in a row before which nothing had to be waited for.
	trusted   int
	rotations int
	// tried holds the points at which each fault has been done.
	tried map[string]bool
	brief bool
}

// Round is some scenarios that share their waits.
type Round struct {
	Scenarios []*scenarios.Scenario
	// Admit, if set, is asked just before each scenario whether to play it.
	Admit func(*scenarios.Scenario) bool
	// Rehearsal only makes the requests, and waits for no source.
	Rehearsal bool
	// Brief shortens the waits, for scenarios whose losses have been waited for once already.
	Brief bool
	// MayLeaveOpen lets the round end without the events that a kill has stranded. They
	// may need minutes, which the next round can share by taking their trials as Earlier.
	MayLeaveOpen bool
	Earlier      []*Trial
	// Ended, if set, is given the trials so far whenever more of them may have their verdict.
	Ended func([]*Trial)
}

// Play plays a round, and returns the trials that it began. After ErrHalted some
// of them have not been played, or observed, to their end.
func (p *Player) Play(ctx context.Context, round Round) (begun []*Trial, err error) {
	var trials []*trial
	defer func() {
		for _, t := range trials {
			err = cmp.Or(err, p.retireAll(t))
		}
		// A receiver that we leave broken would be blamed for it, now or by its next user.
		err = cmp.Or(p.mendAll(ctx), err, p.engine.Err())
		p.watch.inVain = 0
		p.Announce(record.RoundEnded)
	}()
	if !round.Rehearsal {
		if err := p.measurePace(ctx, round.Scenarios); err != nil {
			return begun, err
		}
	}
	for _, sc := range round.Scenarios {
		if p.watch.inVain > 0 {
			break // the worker has most likely stopped, which the round's last wait will show
		}
		alone := p.gapless || sc.Disturbs()
		if alone {
			if err := p.finishSteps(ctx, trials); err != nil {
				return begun, err
			}
		}
		if round.Admit != nil && !round.Admit(sc) {
			continue
		}
		t, err := p.begin(ctx, sc)
		if err != nil {
			return begun, err
		}
		trials, begun, t.brief = append(trials, t), append(begun, t.Trial), round.Brief
		if err := p.proceed(ctx, t, !round.Rehearsal); err != nil {
			return begun, err
		}
		if alone {
			if err := p.finishSteps(ctx, trials); err != nil {
				return begun, err
			}
		}
		if round.Ended != nil {
			round.Ended(begun)
		}
	}
	if err := p.finishSteps(ctx, trials); err != nil || len(trials)+len(round.Earlier) == 0 {
		return begun, err
	}
	if round.Rehearsal {
		return begun, p.awaitQueue(ctx, trials[len(trials)-1])
	}
	var earlier []*trial
	for _, t := range round.Earlier {
		earlier = append(earlier, &trial{Trial: t, step: len(t.Scenario.Steps), ended: true})
	}
	last := ending{mayPutOff: round.MayLeaveOpen}
	if round.Ended != nil {
		last.concluded = func() { round.Ended(slices.Concat(round.Earlier, begun)) }
	}
	return begun, p.observe(ctx, slices.Concat(earlier, trials), last)
}

// finishSteps takes trials that are waiting through the rest of their steps.
func (p *Player) finishSteps(ctx context.Context, trials []*trial) error {
	for {
		waiting := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.ended })
		if len(waiting) == 0 {
			return nil
		}
		if err := p.observe(ctx, waiting, ending{}); err != nil {
			return err
		}
		for _, t := range waiting {
			if !p.Judge().Over(t.Number) {
				if err := p.playStep(ctx, t); err != nil {
					return err
				}
			}
			if err := p.proceed(ctx, t, true); err != nil {
				return err
			}
		}
	}
}

// proceed plays a trial's steps until it has to wait for a source, or they end.
func (p *Player) proceed(ctx context.Context, t *trial, waits bool) error {
	for t.step < len(t.Scenario.Steps) && !p.Judge().Over(t.Number) {
		if waits && p.Judge().WaitState(judge.Wait{Trial: t.Number, Step: t.step}).Reads() {
			return nil
		}
		if err := p.playStep(ctx, t); err != nil {
			return err
		}
	}
	return p.end(ctx, t)
}

// newTrial records the scenario of the next trial.
func (p *Player) newTrial(sc *scenarios.Scenario) *Trial {
	p.trials++
	p.Emit(&record.Scenario{Trial: p.trials, ID: sc.ID, File: sc.File, Name: sc.Name, Known: p.Known[sc], YAML: sc.Source, Parsed: sc})
	return &Trial{Number: p.trials, Scenario: sc}
}

// LeaveOut records a trial that is not played, with the stage and the reason in why.
func (p *Player) LeaveOut(sc *scenarios.Scenario, why record.Progress) *Trial {
	t := p.newTrial(sc)
	why.Trial, why.Scenario = t.Number, sc.ID
	p.Emit(&why)
	return t
}

func (p *Player) begin(ctx context.Context, sc *scenarios.Scenario) (*trial, error) {
	t := &trial{Trial: p.newTrial(sc), webhooks: map[string]string{}, tried: map[string]bool{}}
	p.Emit(&record.Step{Scenario: sc.ID})
	p.mark(t, record.Began)
	t.trialEvents, p.current = p.newTrialEvents(sc), t
	p.discountTitles(ctx, sc)
	for _, spec := range sc.Webhooks {
		id, err := p.addWebhook(sc.ID, spec)
		if err != nil {
			return nil, err
		}
		t.webhooks[spec.Name] = id
	}
	return t, nil
}

// mark records how far a trial has come.
func (p *Player) mark(t *trial, stage record.Stage) {
	p.Emit(&record.Progress{Trial: t.Number, Scenario: t.Scenario.ID, Stage: stage, Step: t.step})
}

// Blame records that the last halt is a trial's doing: proven, or only suspected.
func (p *Player) Blame(t *Trial, stage record.Stage) {
	p.Emit(&record.Progress{Trial: t.Number, Scenario: t.Scenario.ID, Stage: stage})
}

// playStep plays a trial's next step, and makes sure that a wrong answer was its own.
func (p *Player) playStep(ctx context.Context, t *trial) error {
	began := time.Now()
	defer func() {
		t.step++
		t.Took += time.Since(began)
	}()
	p.current = t
	step := t.Scenario.Steps[t.step]
	switch {
	case len(p.Judge().Lacks(step.Needs)) > 0, step.Fault != nil && p.watch.inVain > 0:
		return nil
	case len(p.Judge().Lacks(step.ActionNeeds())) > 0:
		p.mark(t, record.Lacked)
		return nil
	case p.refusesToStart(ctx) && step.Action != scenarios.Restart:
		return nil
	}
	if err := p.act(ctx, t, step); err != nil {
		return err
	}
	p.mark(t, record.Played)
	if p.Judge().Doubts(t.Number) || p.hasDied() {
		_, err := p.confirm(ctx, t)
		return err
	}
	return nil
}

func (p *Player) end(ctx context.Context, t *trial) error {
	owes := slices.ContainsFunc(t.Scenario.Steps, func(s *scenarios.Step) bool { return s.NoWait })
	if owes && !p.Judge().Over(t.Number) {
		if err := p.drain(ctx); err != nil {
			return err
		}
	}
	// An error that no call has met yet must not be left for another trial's.
	if t.Scenario.Has(scenarios.API) {
		if err := p.awaitAPIErrors(ctx, t); err != nil {
			return err
		}
	}
	t.step, t.ended = len(t.Scenario.Steps), true
	p.mark(t, record.Ended)
	err := errors.Join(p.retireAll(t), p.mendAll(ctx))
	if err == nil && p.receiver().Secretless {
		_, err = p.Restart(ctx)
	}
	return err
}

// Tell plays a story. Its failures are scripted, so nothing is judged, and its
// webhooks stay, for whoever watches to play with.
func (p *Player) Tell(ctx context.Context, story *scenarios.Scenario) error {
	t, err := p.begin(ctx, story)
	for ; err == nil && t.step < len(story.Steps); t.step++ {
		err = p.act(ctx, t, story.Steps[t.step])
		// A call belongs under the caption that speaks of it.
		if a := p.receiver().Delivery; err == nil && a != nil && a.Accepted() && len(p.Subject.Outbound) > 0 {
			err = p.awaitHandled(ctx, a.EventID, 2*noticeCrash, p.hasDied)
		}
	}
	return err
}

// Review plays only those steps of a scenario that expect something of the run so far.
func (p *Player) Review(ctx context.Context, sc *scenarios.Scenario) (*Trial, error) {
	t, err := p.begin(ctx, sc)
	if err != nil {
		return nil, err
	}
	for ; t.step < len(sc.Steps); t.step++ {
		if sc.Steps[t.step].Action == "" {
			p.mark(t, record.Played)
		}
	}
	p.mark(t, record.Ended)
	return t.Trial, p.retireAll(t)
}
