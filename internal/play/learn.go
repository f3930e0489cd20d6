package play

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// stepBudget is how long a slow receiver may work on the events of one step of a
	// focused scenario. It is sent fewer, but never under leastCount cards.
	stepBudget = 10 * time.Second
	leastCount = 4
	// paceEvents is how many events it takes to measure the pace.
	paceEvents = 5
)

// Sample sends an ordinary event of a fixture. If that is about a card, a control event opens the card first.
func (p *Player) Sample(ctx context.Context, name string) error {
	control, err := p.ControlTemplate()
	template, unknown := cmp.Or(p.Catalog, fixtures.Builtin()).Get(name)
	if err != nil || unknown != nil {
		return err // a scenario may make up a type, of which there is no ordinary event
	}
	x := Experiment{Card: fixtures.NewObjectID(template.ObjectType()), hasty: true}
	if template.ObjectType() == control.ObjectType() && template.Type() != control.Type() {
		x.CreatedAt = p.calendar.take(2, time.Now().Add(-time.Second))
		if _, _, err := p.Control(ctx, x); err != nil {
			return err
		}
		x.CreatedAt = x.CreatedAt.Add(time.Second)
	}
	x.Template = template
	_, _, err = p.Control(ctx, x)
	return err
}

// LearnWork gives each source of work the time to show an ordinary event. If one
// does not show a control event soon, it is tried with the other fixtures too.
func (p *Player) LearnWork(ctx context.Context, others []string) error {
	allShow := func() bool { return len(p.Judge().Silent()) == 0 }
	if allShow() {
		return nil
	}
	if _, _, err := p.Control(ctx, Experiment{}); err != nil {
		return err
	}
	if err := p.readUntil(ctx, min(doubt, p.settle(false)/4), allShow); err != nil || allShow() {
		return err
	}
	for _, name := range others {
		if err := p.Sample(ctx, name); err != nil {
			return err
		}
	}
	began, waiting := time.Now(), p.newNotice()
	defer waiting.end()
	defer p.Announce(record.Learned)
	return p.readUntil(ctx, p.settle(false), func() bool {
		news := p.lastNews(began)
		isThrough := p.Judge().Progress() > 0 && time.Since(news) > longestPause+news.Sub(began)
		left := p.settle(false) - time.Since(began) // it shrinks once the workers have stirred
		waiting.say("an ordinary event to show in "+strings.Join(p.Judge().Silent(), " and "), "none has so far", left)
		return allShow() || p.hasDied() || isThrough && !p.isAnySilenceSuspect() || left < 0
	})
}

// isAnySilenceSuspect reports whether a source shows nothing that surely should, or a variable
// may be mistyped. Any other service may well be one that the app calls for other things.
func (p *Player) isAnySilenceSuspect() bool {
	mayBeMistyped := func(s subject.Outbound) bool { return s.Unset() && p.Judge().Uncalled(s.Name()) }
	return slices.Contains(p.Judge().Silent(), record.SourceHandled) || slices.ContainsFunc(p.Subject.Outbound, mayBeMistyped)
}

// measurePace learns, once, how long the receiver takes for each event of a queue,
// if a focused scenario is about to send it many.
func (p *Player) measurePace(ctx context.Context, all []*scenarios.Scenario) error {
	sendsMany := slices.ContainsFunc(all, func(sc *scenarios.Scenario) bool {
		return sc.Focused && slices.ContainsFunc(sc.Steps, isScalable)
	})
	if !sendsMany || p.watch.pace > 0 || !p.Judge().Has(scenarios.NeedHandled) && p.watch.state == nil {
		return nil
	}
	p.watch.pace = time.Nanosecond
	var ids []string
	for range paceEvents {
		id, a, err := p.Control(ctx, Experiment{hasty: true})
		if err != nil || !a.Accepted() {
			return err
		}
		ids = append(ids, id)
	}
	// The time until the first shows says nothing: a queue that is polled may be fast all the same.
	var shown []time.Time
	began := time.Now()
	for _, id := range ids {
		// Earlier events may be ahead of it in the queue.
		isOver := func() bool { return p.Judge().Shown(id) || time.Since(p.lastNews(began)) > p.settle(false) }
		if err := p.readUntil(ctx, p.settle(true), isOver); err != nil || !p.Judge().Shown(id) {
			return err
		}
		shown = append(shown, time.Now())
	}
	var longest time.Duration
	for i := range paceEvents - 1 {
		longest = max(longest, shown[i+1].Sub(shown[i]))
	}
	// The longest gap is left out too, since the events may have straddled one poll.
	p.watch.pace += (shown[paceEvents-1].Sub(shown[0]) - longest) / (paceEvents - 2)
	return nil
}

func isScalable(step *scenarios.Step) bool { return step.Count > 5 && !step.Lost && step.Fault == nil }

// countOf returns for how many cards a step's events are sent.
func (p *Player) countOf(step activeStep) int {
	if !step.trial.Scenario.Focused || !isScalable(step.Step) || p.watch.pace == 0 {
		return step.Count
	}
	count := max(int(stepBudget/p.watch.pace)/longestStory(step.Step), leastCount)
	if count >= step.Count {
		return step.Count
	}
	pace := simtime.Format(p.watch.pace.Round(100 * time.Millisecond))
	p.Emit(&record.Note{Text: "The receiver takes about " + pace + " for each event, so the probes that send many sent fewer."})
	return count
}
