package play

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/path"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// slowCall is how much longer than an answer usually takes a call is held.
const slowCall = time.Second

// holds has the fault hold for each value of "meanwhile".
var holds map[string]fault

func init() {
	holds = map[string]fault{
		"":                       {(*path.Path).BeforeWrites, "{} was slow", holding((*Player).holdAlone), spreads},
		scenarios.MeanwhileCopy:  {(*path.Path).ForRaces, "a copy came while the event was held in {}", holding((*Player).holdForCopy), spreads},
		scenarios.MeanwhileNewer: {(*path.Path).ForLateRaces, "a newer event came while the event was held in {}", holding((*Player).holdForNewer), spreads},
	}
}

// holding keeps the operation waiting for as long as meanwhile runs.
func holding(meanwhile func(*Player, context.Context, *trap) error) func(*Player, context.Context, *trap) error {
	return func(p *Player, ctx context.Context, t *trap) error {
		t.record.Harmless = !t.moment.Call || t.record.Meanwhile != ""
		p.emitFault(t.record, record.Fired)
		began := time.Now()
		err := meanwhile(p, ctx, t)
		p.traffic.with(func() {
			t.record.Answered = t.first.isAccepted()
			p.noteSerial(t, began)
		})
		p.release(t, subject.Pass)
		if t.awaitRival != nil {
			err = cmp.Or(t.awaitRival(), err)
		}
		if t.record.Harmless {
			p.awaitEnd(ctx, t, func() time.Duration { return p.patienceIn(t) })
			p.traffic.with(func() { t.record.Race = t.interleaving() })
		}
		p.emitFault(t.record, record.Mended)
		return err
	}
}

// noteSerial learns that a worker does not poll while it is held. Only a slow poll is
// worth that, and only with a slow one is it not a busy machine's doing.
func (p *Player) noteSerial(t *trap, began time.Time) {
	const slowPoll = time.Second / 2
	isNewPoll := func(op *path.Operation) bool {
		return op.Began.After(began) && slices.ContainsFunc(t.path.Polls(), func(poll *path.Point) bool { return poll.IsSamePoll(op) })
	}
	polled := slices.ContainsFunc(t.polls, isNewPoll) ||
		slices.ContainsFunc(t.log, func(l logged) bool { return l.op.Began.After(began) && l.point != nil && l.point.AfterAnswer })
	isSlow := len(t.path.Polls()) > 0 && t.path.LongestPause > slowPoll
	if isSlow && !polled && t.moment.AfterAnswer && time.Since(began) >= patience(t.path.LongestPause) {
		p.paths.serial[t.moment.Scope] = true
	}
}

// holdAlone lets the rest of the receiver run as far as it can: the answer, a worker
// that has been told of the event, or a second worker.
func (p *Player) holdAlone(ctx context.Context, t *trap) error {
	if t.moment.Call {
		p.traffic.awaitUpTo(ctx, slowCall+2*t.path.Latency(), t.first.isAnswered)
		return nil
	}
	if t.path.HasLastingBefore(t.moment.Point) {
		p.awaitPause(ctx, t, func() time.Duration { return p.patienceIn(t) })
		return nil
	}
	if t.moment.Point != t.path.FirstLasting() {
		return nil // until that one, nothing else can know of the event
	}
	p.letAnswerOut(ctx, t)
	p.traffic.awaitUpTo(ctx, shortPause, t.first.isAnswered)
	if p.Subject.Processes == nil || !p.traffic.holds(t.first.isAccepted) {
		return nil
	}
	// The event may be safe in a store that we cannot see. A kill shows whether it is.
	t.record.Harmless = false
	t.record.Words += ", and the receiver was killed once it had answered 2xx"
	return p.killAndRestart(ctx, t, t.process())
}

// holdForCopy sends the event again, as Sursa does when an answer is late.
func (p *Player) holdForCopy(ctx context.Context, t *trap) error {
	webhookID := t.step.webhooks[0]
	d := t.event.numbers[webhookID]
	anyButGone := sender.Want{Words: "any answer but 410", Met: func(a *record.Attempt) bool {
		return a.Error == "" && a.Status != http.StatusGone
	}}
	probe := sender.Probe{Name: sender.Duplicate, Event: t.event.Event, Sequence: d.Sequence, DeliveryID: d.ID, Attempt: 2, Want: anyButGone, Once: true}
	rival := p.addRival(t, t.event, record.RaceCopy)
	ended := make(chan error, 1)
	go func() {
		_, err := p.engine.Probe(ctx, webhookID, probe)
		ended <- err
	}()
	t.awaitRival = func() error { return <-ended }
	first := t.path.FirstLasting()
	storesBeforeAnswer := first != nil && !first.Call && !first.AfterAnswer
	p.awaitRival(ctx, t, func() bool { return storesBeforeAnswer && rival.isAnswered() && !rival.wrote })
	return nil
}

// holdForNewer sends a newer event for the card. Sursa does so only once the older has had its 2xx.
func (p *Player) holdForNewer(ctx context.Context, t *trap) error {
	p.letAnswerOut(ctx, t)
	p.traffic.awaitUpTo(ctx, shortPause, t.first.isAnswered)
	if !p.traffic.holds(t.first.isAccepted) {
		return nil
	}
	newer, err := t.nextEvent(ctx)
	if err != nil {
		return err
	}
	p.addRival(t, newer, record.RaceNewer)
	if err := p.publish(t.step, []*event{newer}); err != nil {
		return err
	}
	p.awaitRival(ctx, t, func() bool { return false })
	return nil
}

// awaitRival waits until the rival has finished, is blocked, or has nothing to do.
func (p *Player) awaitRival(ctx context.Context, t *trap, isSkipped func() bool) {
	p.awaitPause(ctx, t, func() time.Duration {
		switch rival := t.rival; {
		case isSkipped():
			return 0
		case rival.isAnswered() && rival.follower.Finished():
			return quietFor // for what it still does out of our sight
		case rival.follower.Waits():
			return shortPause
		}
		return p.patienceIn(t)
	})
}

// awaitPause waits until nothing has happened for as long as pause says.
func (p *Player) awaitPause(ctx context.Context, t *trap, pause func() time.Duration) {
	began := time.Now()
	p.traffic.await(ctx, func() time.Duration {
		quiet := min(time.Since(t.lastWork), time.Since(began))
		return min(pause()-quiet, max(pause(), longestPause+shortPause)-time.Since(began))
	})
}
