package play

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// A crowd is so many events, sent over so many connections at a time.
	crowdEvents, crowdConnections = 12, 4
	// A kill may miss a short gap, on a busy machine every other time. So a crowd is
	// killed as often as crowdTime allows, within these bounds.
	leastCrowdKills, mostCrowdKills = 3, 12
	crowdTime                       = 10 * time.Second
	// quickStart is the longest start that makes it worth repeating a kill for luck.
	quickStart = 2 * time.Second
)

func (p *Player) strikeKill(ctx context.Context, t *trap) error {
	p.letAnswerOut(ctx, t)
	if t.moment.Point == nil {
		t.record.HandOver = p.traffic.holds(t.isAtHandOver)
	}
	p.emitFault(t.record, record.Fired)
	err := p.killAndRestart(ctx, t, t.process())
	p.emitFault(t.record, record.Mended)
	return err
}

// killAndRestart kills one process, or subject.All, and starts it again.
func (p *Player) killAndRestart(ctx context.Context, t *trap, process string) error {
	p.Subject.Processes.Strike(process)
	p.release(t, subject.Cut)
	t.outOfReach = !p.stop(ctx, process, false)
	_, err := p.start(ctx, p.launch())
	return err
}

// killAtAnswer kills the receiver as soon as the event has its 2xx.
func (p *Player) killAtAnswer(ctx context.Context, t *trap) error {
	t.record.Words = "killed right after its answer"
	p.traffic.with(func() {
		t.onAccepted = func() { p.Subject.Processes.Strike(subject.All) }
	})
	if err := p.publish(t.step, []*event{t.event}); err != nil {
		return err
	}
	if err := p.drain(ctx); err != nil || !p.traffic.holds(t.first.isAccepted) {
		return err
	}
	return p.strikeKill(ctx, t)
}

// killAfterDelay kills the receiver at a time after the request began.
func (p *Player) killAfterDelay(ctx context.Context, t *trap) error {
	t.record.Words = "killed " + t.record.At + " after the request began"
	if err := p.publish(t.step, []*event{t.event}); err != nil {
		return err
	}
	if err := sleep(ctx, t.step.Fault.Delay()); err != nil {
		return err
	}
	return p.strikeKill(ctx, t)
}

// killInCrowd is for a receiver whose writes we cannot see. It keeps several requests
// under way, each at another stage, so that one kill meets them all over their path.
func (p *Player) killInCrowd(ctx context.Context, t *trap) error {
	t.record.Words = "killed in the midst of several requests"
	queue := make(chan sender.Probe, crowdEvents)
	var crowd []*event
	for range crowdEvents {
		e, err := p.newCard(t.step, t.story[len(t.story)-1:])(ctx)
		if err != nil {
			return err
		}
		d, err := p.numbered(e, t.step.webhooks[0])
		if err != nil {
			return err
		}
		p.makeKnown(e)
		crowd = append(crowd, e)
		queue <- sender.Probe{Name: record.ByStep, Event: e.Event, Sequence: d.Sequence, DeliveryID: d.ID, Want: anyOutcome, Once: true}
	}
	close(queue)
	answers, err := p.sendUntilKilled(ctx, t, queue)
	if err != nil {
		return err
	}
	for _, a := range answers {
		t.record.Crowd = append(t.record.Crowd, a.EventID)
	}
	if err := p.strikeKill(ctx, t); err != nil {
		return err
	}
	// Sursa would send again what has had no 2xx.
	crowd = slices.DeleteFunc(crowd, func(e *event) bool {
		return slices.ContainsFunc(answers, func(a *record.Attempt) bool { return a.EventID == e.ID && a.Accepted() })
	})
	return p.publish(t.step, append(crowd, t.event))
}

func (p *Player) crowdKills() int {
	each := max(p.slowestStart+crowdEvents*p.watch.pace, time.Millisecond)
	return p.killsForLuck(min(max(int(crowdTime/each), leastCrowdKills), mostCrowdKills))
}

// anyOutcome is right for a request that a kill may cut short.
var anyOutcome = sender.Want{Words: "any outcome", Met: func(*record.Attempt) bool { return true }}

// sendUntilKilled sends probes over several connections, and strikes once each has had an answer.
func (p *Player) sendUntilKilled(ctx context.Context, t *trap, queue <-chan sender.Probe) (answers []*record.Attempt, err error) {
	var senders sync.WaitGroup
	killed := false
	for i := range crowdConnections {
		senders.Go(func() {
			// Requests that begin together would stay in step.
			time.Sleep(t.path.Latency() * time.Duration(i) / crowdConnections)
			for probe := range queue {
				if p.traffic.holds(func() bool { return killed }) {
					return
				}
				a, failed := p.engine.Probe(ctx, t.step.webhooks[0], probe)
				p.traffic.with(func() {
					if err = cmp.Or(err, failed); failed == nil {
						answers = append(answers, a)
					}
				})
			}
		})
	}
	var between time.Duration
	p.traffic.awaitUpTo(ctx, p.settle(false), func() bool {
		if len(answers) < crowdConnections {
			return err != nil
		}
		// The first answers after a start are slow, and the whole crowd could pass in half of one.
		quickest := slices.MinFunc(answers, func(a, b *record.Attempt) int { return cmp.Compare(a.DurationMS, b.DurationMS) })
		between = min(time.Duration(quickest.DurationMS*float64(time.Millisecond)), t.path.Latency()) * time.Duration(1+t.record.Case%3) / 4
		return true
	})
	time.Sleep(between)
	p.traffic.with(func() { killed = true })
	p.Subject.Processes.Strike(subject.All)
	senders.Wait()
	return answers, err
}
