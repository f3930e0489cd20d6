package play

import (
	"context"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/path"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// quietFor is how long after its last operation an event's handling is taken to be over.
	quietFor = 40 * time.Millisecond
	// shortPause is the time that a busy machine may put between two operations.
	shortPause = 150 * time.Millisecond
	// longestPause is the slowest poll of a worker that is waited for. It also bounds the
	// hold of a worker, which must stay below a client's timeout of three seconds.
	longestPause = 2500 * time.Millisecond
	// longestHold bounds that of a request, well below Sursa's ten seconds.
	longestHold = 6 * time.Second
)

// paths holds what has been learnt of how the receiver handles events.
type paths struct {
	learner path.Learner
	learnt  map[pathKey]*path.Path
	// serial holds the scopes in which a worker that was held let a whole poll go by. No rival can come there.
	serial map[string]bool
}

// all reports whether something holds of the paths that have points, if there are any.
func (p paths) all(holds func(*path.Path) bool) bool {
	found := false
	for _, learnt := range p.learnt {
		if len(learnt.Points) > 0 && !holds(learnt) {
			return false
		}
		found = found || len(learnt.Points) > 0
	}
	return found
}

// pathKey tells a new card from a known one, since their statements differ.
type pathKey struct {
	eventType string
	knownCard bool
}

// patience is how long an event may do nothing, and still be under way, if ordinary ones paused so long.
func patience(pause time.Duration) time.Duration { return min(pause*5/4+shortPause, longestPause) }

// workTime is a little more than an event's handling usually takes.
func workTime(on *path.Path) time.Duration {
	return min(max(on.Took(), on.LongestPause)*5/4, longestPause) + noticeCrash
}

// LearnPath returns the path of a fixture's events, for a new card or for one that an
// ordinary event has opened. The first time, it sends two such events and records
// what it has learnt. It returns nil if the receiver does not accept them.
func (p *Player) LearnPath(ctx context.Context, template *fixtures.Template, knownCard bool) (*path.Path, error) {
	key := pathKey{template.Type(), knownCard}
	if learnt := p.paths.learnt[key]; learnt != nil || p.receiver().Unrecovered {
		return learnt, nil
	}
	defer p.traffic.show(nil)
	if err := p.watchIdling(ctx); err != nil {
		return nil, err
	}
	var samples []*sampler
	for len(samples) < 2 {
		s, err := p.sample(ctx, template, knownCard)
		if err != nil || s == nil {
			return nil, err
		}
		samples = append(samples, s)
		p.finishSample(ctx, samples)
		// A second event only tells heartbeats from points, which is needless if all are known.
		if len(samples) == 1 && (len(p.services()) == 0 || p.traffic.holds(func() bool { return s.learner.Knows(s.Sample) })) {
			samples = append(samples, s)
		}
	}
	p.traffic.show(nil)
	until := p.paths.learner.Suspects(samples[0].Sample, samples[1].Sample, quietFor)
	p.idleFor(ctx, min(time.Until(until), longestPause))
	learnt := p.paths.learner.Learn(samples[0].Sample, samples[1].Sample)
	p.paths.learnt[key] = learnt
	p.Emit(&record.Path{EventType: key.eventType, KnownCard: knownCard, HandOver: learnt.HandOver() != nil, EventID: learnt.EventID, Points: learnt.Record(samples[1].answer)})
	p.noteEncryption(learnt)
	_ = p.read(ctx, false, true) // to learn whether such an event writes its card; a wait reports a source that fails
	return learnt, nil
}

// TracePath learns a path, and then looks for its event in the sources. It reports
// whether the receiver accepted the events.
func (p *Player) TracePath(ctx context.Context, template *fixtures.Template, knownCard bool) (bool, error) {
	learnt, err := p.LearnPath(ctx, template, knownCard)
	if err != nil || learnt == nil {
		return false, err
	}
	p.Locate(ctx, learnt.EventID)
	return true, p.read(ctx, true, true)
}

// watchIdling lets the receiver get through its queue, and then sees what it does
// with no event in hand.
func (p *Player) watchIdling(ctx context.Context) error {
	if len(p.services()) == 0 {
		return nil
	}
	s := &sampler{reader: newReader(), learner: &p.paths.learner}
	p.traffic.show(s)
	if len(p.paths.learnt) > 0 {
		p.awaitQuiet(ctx, s, quietFor)
		return nil
	}
	id, err := p.AwaitServing(ctx, 0)
	if err == nil && id != "" {
		err = p.awaitWork(ctx, id, s)
	}
	if err == nil && p.idleFor(ctx, shortPause) {
		p.idleFor(ctx, 2*shortPause)
	}
	return err
}

// idleFor shows the learner a spell of idling, and reports whether that wants another.
func (p *Player) idleFor(ctx context.Context, length time.Duration) (inDoubt bool) {
	s := &sampler{reader: newReader(), learner: &p.paths.learner}
	p.traffic.show(s)
	_ = sleep(ctx, length) // the next request reports Ctrl-C
	p.traffic.show(nil)
	return p.paths.learner.Idle(s.Operations)
}

// sample sends an ordinary event, and returns its sampler once it is accepted, or nil.
func (p *Player) sample(ctx context.Context, template *fixtures.Template, knownCard bool) (*sampler, error) {
	var s *sampler
	send := func(x Experiment) (accepted bool, err error) {
		x.before = func(e *event) {
			s = &sampler{reader: readerOf(e), learner: &p.paths.learner, card: e.Object.ID}
			s.EventID, s.Began = e.ID, time.Now()
			p.traffic.show(s)
		}
		answers, err := p.askPastProxies(ctx, func() ([]*record.Attempt, error) {
			_, a, err := p.Control(ctx, x)
			return []*record.Attempt{a}, err
		})
		if err != nil || !answers[0].Accepted() {
			return false, err
		}
		return true, p.awaitWork(ctx, s.EventID, s)
	}
	x := Experiment{Template: template}
	if knownCard {
		opened := p.calendar.take(2, time.Now().Add(-time.Second))
		if accepted, err := send(Experiment{CreatedAt: opened}); !accepted || err != nil {
			return nil, err
		}
		x.Card, x.CreatedAt = s.card, opened.Add(time.Second)
	}
	if accepted, err := send(x); !accepted || err != nil {
		return nil, err
	}
	return s, nil
}

// awaitWork waits until an event's work has shown, and its operations have stopped.
func (p *Player) awaitWork(ctx context.Context, eventID string, s *sampler) error {
	limit := p.settle(false)
	if !p.Judge().IsSureToShow(eventID) {
		limit = min(limit, longestPause+p.watch.pace)
	}
	if err := p.awaitHandled(ctx, eventID, limit, p.hasDied); err != nil || len(p.services()) == 0 {
		return err
	}
	quiet := quietFor
	if p.Subject.Handled == nil && len(p.Subject.Outbound) == 0 {
		quiet = longestPause // nothing else tells whether a worker is yet to poll
	}
	p.awaitQuiet(ctx, s, quiet)
	return context.Cause(ctx)
}

// awaitQuiet waits until a sampler has seen nothing new for a time. A receiver that
// is never quiet is waited for only a few times as long.
func (p *Player) awaitQuiet(ctx context.Context, s *sampler, quiet time.Duration) {
	began := time.Now()
	p.traffic.await(ctx, func() time.Duration {
		sinceNews := min(time.Since(s.news), time.Since(began))
		return min(quiet-sinceNews, 2*quiet+longestPause-time.Since(began))
	})
}

// finishSample goes on watching after the latest of samples has finished.
func (p *Player) finishSample(ctx context.Context, samples []*sampler) {
	s := samples[len(samples)-1]
	if len(samples) == 2 {
		// On a busy machine its last operations can come after a pause.
		p.traffic.awaitUpTo(ctx, 2*shortPause, func() bool { return s.learner.Covers(s.Sample, samples[0].Sample) })
	}
	p.traffic.with(func() { s.Finished = time.Now() })
}

func (p *Player) noteEncryption(learnt *path.Path) {
	for _, d := range p.Subject.Dependencies {
		if slices.ContainsFunc(learnt.In(d.Name()), func(point *path.Point) bool { return point.Encrypted }) {
			p.Emit(&record.Note{Text: "The traffic through " + d.Name() + " is encrypted, so its points have numbers and no words. Without TLS, findings quote your own commands."})
		}
	}
}

// sampler is the observer of an ordinary event, or of none.
type sampler struct {
	path.Sample
	reader
	learner      *path.Learner
	card, answer string
	// news is when it last saw work of a kind that it had not seen before.
	news time.Time
}

func (s *sampler) operation(raw *subject.Operation, replied bool) <-chan subject.Ruling {
	op := s.read(raw, replied)
	if !replied {
		return nil
	}
	isNew := !slices.ContainsFunc(s.Operations, op.IsLike)
	if s.learner.IsWork(op) && (isNew || op.InRequest) {
		s.news = op.Ended
	}
	s.Operations = append(s.Operations, op)
	return nil
}

func (s *sampler) attempt(a *record.Attempt) {
	if a.EventID == s.EventID {
		s.Answered, s.answer = time.Now(), a.Answer()
	}
}
