package play

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// baseline is how the receiver handles an event that meets no fault.
type baseline struct {
	points  map[string][]subject.Point
	traffic map[string]int
	// background holds the services that the event had not reached when it was answered.
	background map[string]bool
	// latency is the time until its answer, and took until its work showed.
	latency, took time.Duration
}

// learnPoints sends a control event, once in a run, and watches what it causes until
// it is handled, or for limit.
func (p *Player) learnPoints(ctx context.Context, limit time.Duration) error {
	if p.baseline != nil {
		return nil
	}
	traces := map[string]subject.Trace{}
	endTraces := func() {
		for _, trace := range traces {
			trace.End()
		}
	}
	defer endTraces()
	var began time.Time
	follow := Experiment{before: func(e *event) {
		endTraces()
		for _, d := range p.services() {
			traces[d.Name()] = d.Trace(subject.Aim{Words: e.words()})
		}
		began = time.Now()
	}}
	var id string
	answers, err := p.askPastProxies(ctx, func() (answers []*record.Attempt, err error) {
		answers = make([]*record.Attempt, 1)
		id, answers[0], err = p.Control(ctx, follow)
		return answers, err
	})
	if err != nil || !answers[0].Accepted() {
		return err
	}
	s := &baseline{points: map[string][]subject.Point{}, traffic: map[string]int{}, latency: time.Since(began)}
	s.background = map[string]bool{}
	for name, trace := range traces {
		s.background[name] = !slices.ContainsFunc(trace.Points(), func(point subject.Point) bool { return point.Reply })
	}
	if err := p.awaitHandled(ctx, id, limit, p.hasDied); err != nil {
		return err
	}
	s.took = min(time.Since(began), 2*time.Second)
	for before, now := -1, 0; before != now && len(traces) > 0 && now < mostPoints; {
		if err := sleep(ctx, quietFor); err != nil {
			return err
		}
		before, now = now, 0
		for name, trace := range traces {
			s.points[name], s.traffic[name] = trace.Points(), trace.Traffic()
			now += len(s.points[name])
		}
	}
	p.baseline = s
	return nil
}

func (e *event) words() []string {
	if e.mark == "" {
		return []string{e.ID}
	}
	return []string{e.ID, e.mark}
}

// workTime is a little more than an event's handling usually takes.
func (p *Player) workTime() time.Duration {
	return cmp.Or(p.baseline, &baseline{}).took*5/4 + noticeCrash
}
