package soak

import (
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/play"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// kind is a sort of segment that a history may have.
type kind struct {
	// name is for the summary, if the run lacks what it needs.
	name string
	need scenarios.Need
	// weight makes it rarer, if below 1.
	weight        float64
	needsNewCards bool
	// after, if set, is a part that must have passed, since not every correct receiver passes it.
	after part
	draw  func(*drawer)
}

var kinds = []kind{
	{name: "duplicates", weight: 1, draw: func(d *drawer) { d.injected("a duplicate", sender.Duplicate) }},
	{name: "lost answers", weight: 0.5, draw: func(d *drawer) { d.injected("a lost answer", sender.LostAnswer) }},
	{name: "stale requests", weight: 0.5, draw: func(d *drawer) { d.injected("a stale request", sender.Stale) }},
	{name: "forged requests", weight: 0.5, draw: (*drawer).forgery},
	{name: "redeliveries", weight: 1, draw: func(d *drawer) { d.repeat(pick(d, d.sent...)) }},
	{name: "late events", weight: 1.3, draw: (*drawer).holdBack},
	{name: "reordered events", weight: 0.5, draw: (*drawer).reorder},
	{name: "bursts", weight: 0.4, draw: func(d *drawer) { d.add("", d.fresh(pick(d, d.burst/10, d.burst/4, d.burst))) }},
	{name: "outages", weight: 0.5, draw: (*drawer).outage},
	{name: "long outages", weight: 0.3, draw: (*drawer).longOutage},
	{name: "paused webhooks", weight: 0.4, draw: (*drawer).pause},
	{name: "real pauses", weight: 0.1, draw: (*drawer).sleep},
	{name: "rotations", weight: 0.2, draw: (*drawer).rotate},
	{name: "restarts", need: scenarios.NeedExec, weight: 0.9, draw: (*drawer).restart},
	{name: "rolling restarts", need: scenarios.NeedInstances, weight: 0.5, draw: (*drawer).roll},
	{name: "kills in mid-work", need: scenarios.NeedExec, weight: 0.2, draw: (*drawer).kill},
	{name: "failing dependencies", need: scenarios.NeedBreakable, weight: 0.7, draw: (*drawer).failDependency},
	{name: "slow writes and races", need: scenarios.NeedService, weight: 0.6, draw: (*drawer).hold},
	{name: "skipped days", need: scenarios.NeedBreakable, after: daysPart, weight: 0.5, draw: (*drawer).skipDay},
	{name: "refused calls", need: scenarios.NeedOutbound, after: refusedPart, weight: 0.3, draw: (*drawer).refuseCall},
	{name: "failing services", need: scenarios.NeedOutbound, weight: 0.4, draw: (*drawer).failService},
	{name: "reconciliations", need: scenarios.NeedReconcile, weight: 0.25, needsNewCards: true, draw: (*drawer).reconcile},
}

func (d *drawer) forgery() {
	if d.IntN(2) == 0 {
		d.injected("a forged request", sender.Forged)
		return
	}
	step := d.fresh(1)
	step.Action, step.Tamper = scenarios.Request, scenarios.Tamper{Standard: "forged", Legacy: "forged"}
	d.add("a forged request", step)
}

// holdBack makes an event, lets a newer one of its card overtake it, and leaves it for later.
func (d *drawer) holdBack() {
	if len(d.late) > 0 && d.IntN(3) == 0 {
		d.history, d.late = append(d.history, d.late[0]), d.late[1:]
		return
	}
	if len(d.cards) == 0 {
		return
	}
	older := d.older()
	older.Action, older.As = scenarios.Create, d.label("event-")
	d.add("", older)
	if slices.Contains(d.life, archiveType) && d.IntN(3) == 0 {
		d.addSend("", d.archive(older.Card))
	} else {
		d.addSend("", d.nextOf(older.Card))
	}
	d.late = append(d.late, segment{story: "a late event", steps: []scenarios.Step{{Action: scenarios.Request, Of: older.As}}})
}

// older is next for an event that a newer one of its card is to follow.
func (d *drawer) older() scenarios.Step {
	step := d.fresh(1)
	if len(d.cards) > 0 {
		step.Card = pick(d, d.cards...)
		if name := pick(d, d.life...); name != archiveType {
			step.Events = []string{name}
		}
	}
	return step
}

func (d *drawer) reorder() {
	if len(d.cards) == 0 {
		return
	}
	step := d.older()
	step.Events = append(step.Events, d.nextOf(step.Card).Events...)
	step.Inject = sender.Injections{sender.Reorder: 1}
	d.add("two events out of order", step)
}

func (d *drawer) outage() {
	if d.IntN(2) == 0 {
		d.add("an outage", scenarios.Step{Action: scenarios.Outage, Length: pick(d, time.Minute, 20*time.Minute)}, d.next())
		return
	}
	answers := []sender.Answer{{Status: 502}, {Status: 504}}
	d.add("errors of a proxy", scenarios.Step{Action: scenarios.Answers, Answers: answers}, d.next())
}

// longOutage exhausts one event and pauses the webhook on the next. The first comes late, by hand.
func (d *drawer) longOutage() {
	const length = 4 * simtime.Day
	exhausted := d.older()
	exhausted.As = d.label("event-")
	expectation(&exhausted).Delivery = record.Exhausted
	waiting := d.nextOf(exhausted.Card)
	expectation(&waiting).Webhook = record.Paused
	resume := scenarios.Step{Action: scenarios.Resume}
	expectation(&resume).Delivery = record.Succeeded
	d.add("a long outage",
		scenarios.Step{Action: scenarios.Outage, Length: length},
		exhausted,
		waiting,
		scenarios.Step{Action: scenarios.Advance, Length: length},
		resume,
	)
	d.late = append(d.late, segment{story: "a late event", steps: []scenarios.Step{{Action: scenarios.Redeliver, Of: exhausted.As}}})
}

func (d *drawer) pause() {
	steps := []scenarios.Step{{Action: scenarios.Pause}}
	for range 1 + d.IntN(3) {
		steps = append(steps, queued(d.next()))
	}
	d.add("a paused webhook", append(steps, scenarios.Step{Action: scenarios.Resume})...)
}

func queued(step scenarios.Step) scenarios.Step {
	step.NoWait = true
	return step
}

func (d *drawer) sleep() {
	d.add("a pause", scenarios.Step{Action: scenarios.Sleep, Length: pick(d, 20*time.Millisecond, 200*time.Millisecond)})
}

// rotate deploys a new secret by a restart. A receiver that we cannot restart keeps
// its own, so that is rotated back to.
func (d *drawer) rotate() {
	deploy := scenarios.Step{Action: scenarios.Restart, Gently: true}
	if !d.restarts {
		deploy = scenarios.Step{Action: scenarios.Rotate, Length: sender.DefaultOverlap, ToReceiver: true}
	}
	d.add("a rotation",
		scenarios.Step{Action: scenarios.Rotate, Length: sender.DefaultOverlap},
		d.fresh(1),
		deploy,
		d.fresh(1),
		scenarios.Step{Action: scenarios.Revoke},
	)
}

func (d *drawer) restart() {
	restart := scenarios.Step{Action: scenarios.Restart, Gently: d.IntN(4) == 0}
	if d.workers > 0 && d.IntN(3) == 0 {
		restart.Worker = 1 + d.IntN(d.workers)
	}
	if d.IntN(4) == 0 {
		d.add("a restart with events in hand", d.fresh(5), restart)
		return
	}
	for range pick(d, 1, 1, 2) {
		d.add("a restart", restart)
	}
}

func (d *drawer) roll() {
	d.add("a rolling restart", d.fresh(pick(d, 1, 5)), scenarios.Step{Action: scenarios.Restart, Rolling: true})
}

// skipDay comes at most twice in a history, which so stays within Sursa's retries.
func (d *drawer) skipDay() {
	d.add("a day", scenarios.Step{Action: scenarios.Elapse, Length: simtime.Day})
}

// faulted returns a step that sends an event into a fault.
func (r *repertoire) faulted(fault scenarios.Fault) scenarios.Step {
	step := r.fresh(1)
	step.Card, step.Fault = "", &fault
	return step
}

// atPoint sends an event into a fault at a point where that can matter, and reports whether there is one.
func (d *drawer) atPoint(story, do, meanwhile string) bool {
	var steps []scenarios.Step
	for _, learnt := range d.paths {
		fault := scenarios.Fault{Do: []string{do}, Meanwhile: meanwhile}
		for _, m := range play.Moments(fault, learnt.path) {
			fault.In, fault.At = m.In, m.Name
			step := d.faulted(fault)
			step.After = learnt.after
			steps = append(steps, step)
		}
	}
	if len(steps) > 0 {
		d.add(story, pick(d, steps...))
	}
	return len(steps) > 0
}

func (d *drawer) kill() {
	if d.IntN(2) == 0 || !d.atPoint("a kill in mid-work", scenarios.FaultKill, "") {
		d.add("a kill after an answer", d.faulted(scenarios.Fault{Do: []string{scenarios.FaultKill}, At: scenarios.AtAnswer}))
	}
}

func (d *drawer) hold() {
	switch d.IntN(3) {
	case 0:
		d.atPoint("a slow write", scenarios.FaultHold, "")
	case 1:
		d.atPoint("a copy that overlaps", scenarios.FaultHold, scenarios.MeanwhileCopy)
	default:
		d.atPoint("a newer event that overlaps", scenarios.FaultHold, scenarios.MeanwhileNewer)
	}
}

func (d *drawer) refuseCall() { d.history = append(d.history, d.refusal()...) }

// refusal is the history in which one event's calls are refused for good.
func (r *repertoire) refusal() history {
	step := r.faulted(scenarios.Fault{Do: []string{scenarios.FaultReject}})
	return history{{story: "a refused call", steps: []scenarios.Step{step}}}
}

func (d *drawer) failDependency() {
	switch d.IntN(3) {
	case 0:
		if d.atPoint("a failed connection", pick(d, scenarios.FaultCut, scenarios.FaultDown), "") {
			return
		}
	case 1:
		if d.atPoint("a refused write", scenarios.FaultError, "") {
			return
		}
	}
	d.breakAndMend("a dependency that was down", pick(d, d.breakable...))
}

func (d *drawer) failService() {
	name := pick(d, d.services...)
	if d.IntN(3) == 0 {
		d.breakAndMend("a service that was down", name)
		return
	}
	d.add("a failed call", d.faulted(scenarios.Fault{Do: []string{pick(d, "503", "429:1s", scenarios.FaultClose)}, In: name}))
}

// breakAndMend uses new cards, since an event that waits for a retry leaves its card behind.
func (d *drawer) breakAndMend(story, name string) {
	mended := scenarios.Step{Action: scenarios.Drain}
	expectation(&mended).Delivery = record.Succeeded
	d.add(story,
		scenarios.Step{Action: scenarios.Break, Name: name},
		queued(d.fresh(pick(d, 1, 3))),
		scenarios.Step{Action: scenarios.Mend, Name: name},
		mended,
	)
}

func (d *drawer) reconcile() { d.history = append(d.history, d.missed(pick(d, 1, 5))...) }
