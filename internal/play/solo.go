package play

import (
	"context"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Instances that share a table with no lock may fall into step, and double every ordinary
// event. Twice would then pass for the usual work, so one event is left to one instance.

// solo is the observer of that event. The first instance to name it goes on, and the
// commands of the others wait. The lock of traffic guards it.
type solo struct {
	reader
	instance string
	// over is closed to let them go, since the zero Ruling is Pass.
	over chan subject.Ruling
}

func (s *solo) operation(raw *subject.Operation, replied bool) <-chan subject.Ruling {
	_, instance, _ := strings.Cut(raw.Process, " #")
	if op := s.read(raw, replied); s.instance == "" && (op.InRequest || op.InReply) {
		s.instance = instance
	}
	if replied || raw.Call || s.instance == "" || instance == "" || instance == s.instance {
		return nil
	}
	return s.over
}

func (*solo) attempt(*record.Attempt) {}

// learnFromOneInstance shows the judge an event that two instances cannot have shared,
// once in a run, and only if ordinary events show more than once.
func (p *Player) learnFromOneInstance(ctx context.Context) error {
	processes := p.Subject.Processes
	if p.hadSolo || processes == nil || processes.Instances() < 2 || len(p.Subject.Dependencies) == 0 || !p.Judge().ShowsSeveralTimes() {
		return nil
	}
	p.hadSolo = true
	s := &solo{over: make(chan subject.Ruling)}
	defer p.traffic.show(nil)
	// A timer ends the hold, because the answer or a reading may be waiting for a held command.
	holding, release := context.WithTimeout(ctx, longestPause)
	defer release()
	context.AfterFunc(holding, func() { close(s.over) })
	id, a, err := p.Control(ctx, Experiment{hasty: true, before: func(e *event) {
		s.reader = readerOf(e)
		p.traffic.show(s)
	}})
	if err != nil || !a.Accepted() {
		return err
	}
	if err := p.awaitHandled(ctx, id, p.settle(false), p.hasDied); err != nil {
		return err
	}
	return sleep(ctx, shortPause) // its work may show before it is marked as done
}
