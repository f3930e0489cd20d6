package subject

import (
	"context"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// stopWithin is how long a process has to end when asked, and a port to close
// when its processes have gone.
const stopWithin = 2 * time.Second

func (s *supervisor) Strike(process string) {
	programs := s.named(process)
	// All are marked first, or one could be seen to die of another's end.
	for _, p := range programs {
		if r := p.last.Load(); r != nil {
			r.move(up, struck)
		}
	}
	for _, p := range programs {
		if r := p.last.Load(); r.is(struck) {
			r.group.Strike()
		}
	}
}

func (s *supervisor) Stop(process string, gently bool) bool {
	s.turn.Lock()
	defer s.turn.Unlock()
	programs := s.named(process)
	if len(programs) == 0 {
		return false
	}
	runs := make([]*run, len(programs))
	for i, p := range programs {
		runs[i] = p.last.Load()
		runs[i].awaitNews()
	}
	// All are marked first, as in Strike. One that was struck cannot be asked any more.
	ask := make([]bool, len(runs))
	for i, r := range runs {
		ask[i] = r != nil && r.move(up, struck) && gently
	}
	changes := make([][]*record.Process, len(runs))
	var stopping sync.WaitGroup
	for i, r := range runs {
		stopping.Go(func() { changes[i] = s.end(r, ask[i]) })
	}
	stopping.Wait()
	ended := true
	for i, r := range runs {
		for _, change := range changes[i] {
			s.tell(change)
		}
		ended = ended && !r.is(survived)
	}
	return ended
}

// end finishes a run that is no longer up, and returns what is to be told of it.
func (s *supervisor) end(r *run, gently bool) []*record.Process {
	if r.is(dying) {
		<-r.over
	}
	if !r.is(struck) {
		return nil
	}
	changes := []*record.Process{{Name: r.name, Change: record.Killed}}
	if gently {
		changes[0].Change = record.Terminated
		r.group.Terminate()
		if !poll(context.Background(), stopWithin, r.group.Empty) {
			how := "it was still running " + simtime.Format(stopWithin) + " after SIGTERM"
			changes = append(changes, &record.Process{Name: r.name, Change: record.Killed, How: how})
		}
	}
	gone := s.clearUp(r)
	left := s.remains(r)
	switch {
	case left == survived:
		changes = []*record.Process{{Name: r.name, Change: record.Survived, How: "port " + s.target.Port + " still listens after its command was ended"}}
	case !gone:
		left = survived
		changes = []*record.Process{{Name: r.name, Change: record.Survived, How: "one of its processes cannot be killed"}}
	}
	r.endAs(left)
	return changes
}

// clearUp kills what is left of a run and takes the last of its output. It
// reports whether all its processes have gone.
func (s *supervisor) clearUp(r *run) bool {
	endedItself := r.is(dying) || r.is(starting) && r.job.HasExited()
	gone := r.group.Kill()
	r.job.Close()
	if endedItself {
		r.output.finish()
	}
	s.tellOfSecret(r)
	return gone
}

// remains returns the state of a run whose processes have gone.
func (s *supervisor) remains(r *run) state {
	if !r.listens || s.life.over() {
		return down
	}
	limit := stopWithin
	if r.adopted {
		limit = 0 // it had that time before
	}
	ctx := context.Background()
	if poll(ctx, limit, func() bool { return !Listening(ctx, s.target) }) {
		return down
	}
	return survived
}
