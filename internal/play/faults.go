package play

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/path"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// An outage at a point lasts until the attempt has ended, within these bounds.
const shortestOutage, longestOutage = 20 * time.Millisecond, 300 * time.Millisecond

// fault is what can be done to an event at a point of its path.
type fault struct {
	// moments lists where it can matter, which is what "at: every" stands for.
	moments func(*path.Path) []path.Moment
	// words say what it does, with the dependency or service in the place of {}.
	words string
	// strike runs while the trap holds the operation. It lets that go, and returns
	// once all is mended. It has to emit the records Fired and Mended.
	strike func(p *Player, ctx context.Context, t *trap) error
	// contained is set if it meets only its own event. That one's retry can then
	// do no harm to the next case, and is not waited for.
	contained bool
}

const contained, spreads = true, false

// faultOf is the table of faults. How each may be written is in scenarios/fault.go.
func faultOf(do, meanwhile string) fault {
	switch do {
	case scenarios.FaultCut:
		return fault{(*path.Path).ForCuts, "the connection to {} was cut", ruling(subject.Cut), contained}
	case scenarios.FaultDown:
		return fault{(*path.Path).ForOutages, "{} went down", (*Player).strikeDown, spreads}
	case scenarios.FaultError:
		return fault{(*path.Path).BeforeWrites, "{} answered with an error", ruling(subject.Refuse), contained}
	case scenarios.FaultKill:
		return fault{(*path.Path).ForKills, "killed", (*Player).strikeKill, spreads}
	case scenarios.FaultHold:
		return holds[meanwhile]
	case scenarios.FaultClose:
		return fault{(*path.Path).BeforeCalls, "{} closed the connection", answering(sender.Answer{}), contained}
	case scenarios.FaultReject:
		return fault{(*path.Path).BeforeCalls, "{} kept answering 400 Bad Request", (*Player).strikeReject, spreads}
	}
	answer, _ := sender.ParseAnswer(do) // the scenario's parser has checked it
	return fault{(*path.Path).BeforeCalls, fmt.Sprint("{} answered ", answer.Status, " ", http.StatusText(answer.Status)), answering(answer), contained}
}

// Moments lists where on a path a fault can matter.
func Moments(f scenarios.Fault, on *path.Path) []path.Moment {
	return faultOf(f.Do[0], f.Meanwhile).moments(on)
}

// ruling is a fault that the proxy does by itself, in an instant.
func ruling(r subject.Ruling) func(*Player, context.Context, *trap) error {
	return func(p *Player, ctx context.Context, t *trap) error {
		p.letAnswerOut(ctx, t)
		p.emitFault(t.record, record.Fired)
		p.release(t, r)
		p.emitFault(t.record, record.Mended)
		return nil
	}
}

// answering gives the held call another answer than 200.
func answering(answer sender.Answer) func(*Player, context.Context, *trap) error {
	return func(p *Player, ctx context.Context, t *trap) error {
		p.traffic.with(func() { t.nextAnswer = &answer })
		return ruling(subject.Pass)(p, ctx, t)
	}
}

// letAnswerOut waits for an answer that does not depend on the held operation, so
// that the fault always finds the event acknowledged.
func (p *Player) letAnswerOut(ctx context.Context, t *trap) {
	limit := 15 * time.Millisecond
	if t.moment.Point == nil {
		return
	}
	if t.moment.AfterAnswer {
		limit = patience(t.path.LongestPause) + t.path.Latency()
	}
	p.traffic.awaitUpTo(ctx, limit, t.first.isAnswered)
}

func (p *Player) strikeDown(ctx context.Context, t *trap) error {
	p.letAnswerOut(ctx, t)
	err := p.takeDown(ctx, t.target, t.record)
	p.release(t, subject.Cut)
	if err != nil {
		return err
	}
	if err := sleep(ctx, shortestOutage); err != nil {
		return err
	}
	p.traffic.awaitUpTo(ctx, longestOutage, t.first.isAnswered)
	return p.mend(ctx, t.target.Name())
}

// strikeReject refuses all of the event's calls, and sees meanwhile whether Sursa gets
// its 2xx and a later event is handled.
func (p *Player) strikeReject(ctx context.Context, t *trap) error {
	const attempts = 3
	p.traffic.with(func() { t.nextAnswer, t.keepsAnswer = &sender.Answer{Status: http.StatusBadRequest}, true })
	defer p.traffic.with(func() { t.nextAnswer = nil })
	p.emitFault(t.record, record.Fired)
	p.release(t, subject.Pass)
	for range attempts {
		if err := p.engine.Settle(ctx); err != nil {
			return err
		}
		if p.traffic.holds(t.first.isAccepted) {
			break
		}
		p.engine.Skip()
	}
	later, err := p.AwaitServing(ctx, 0)
	if err == nil && later != "" {
		err = p.awaitHandled(ctx, later, p.settle(false), p.isHalting)
	}
	t.record.Later = later
	p.emitFault(t.record, record.Mended)
	return err
}

// describe says in the user's terms what a fault does at a moment.
func (c faultCase) describe() string {
	m := c.moment
	words := c.fault.words
	if c.do == scenarios.FaultError && m.Opaque {
		words = faultOf(scenarios.FaultCut, "").words // we cannot speak its protocol
	}
	words = strings.ReplaceAll(words, "{}", m.In)
	quoted := "`" + m.Text() + "`"
	if m.Opaque {
		quoted = fmt.Sprintf("request %d of the event to %s", slices.Index(c.path.In(m.In), m.Point)+1, m.In)
	}
	earlier := c.path.Before(m.Point)
	switch {
	case m.Replied:
		return words + " after " + quoted + " had run, before its reply"
	case earlier != nil && !m.Opaque && earlier.Text() != m.Text():
		return words + " at " + quoted + ", after `" + earlier.Text() + "`"
	}
	return words + " at " + quoted
}
