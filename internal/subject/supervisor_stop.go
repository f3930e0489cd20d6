package subject

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/subject/process"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// deployGrace is how long a process has to end after SIGTERM: Docker's default,
	// and the least that a platform gives. Sidekiq and Celery need seconds even when idle.
	deployGrace = 10 * time.Second
	// stopWithin is that time at the end of a run, and how long a port has to close
	// when its processes have gone.
	stopWithin = 2 * time.Second
)

func (s *supervisor) Strike(process string) {
	runs := s.runs(process)
	// All are marked and frozen first, or one could be seen to die of another's end.
	for _, r := range runs {
		r.move(up, struck)
	}
	runs = slices.DeleteFunc(runs, func(r *run) bool { return !r.is(struck) })
	for _, r := range runs {
		r.group.Freeze()
	}
	s.leaveRouter()
	for _, r := range runs {
		r.group.Strike()
	}
}

func (s *supervisor) Stop(process string, gently bool) bool {
	s.turn.Lock()
	defer s.turn.Unlock()
	return s.stop(s.runs(process), gently)
}

func (s *supervisor) stop(runs []*run, gently bool) (ended bool) {
	for _, r := range runs {
		r.awaitNews()
	}
	// All are marked first, as in Strike. One that was struck cannot be asked any more.
	ask := make([]bool, len(runs))
	for i, r := range runs {
		ask[i] = r.move(up, struck) && gently && process.HasSIGTERM
	}
	for i, r := range runs {
		if r.is(struck) && !ask[i] {
			r.group.Freeze()
		}
	}
	s.leaveRouter()
	changes := make([][]*record.Process, len(runs))
	var stopping sync.WaitGroup
	for i, r := range runs {
		stopping.Go(func() { changes[i] = s.end(r, ask[i]) })
	}
	stopping.Wait()
	for _, change := range slices.Concat(changes...) {
		s.tell(change)
	}
	return !slices.ContainsFunc(runs, func(r *run) bool { return r.is(survived) })
}

// end finishes a run that is no longer up, and returns what is to be told of it.
func (s *supervisor) end(r *run, gently bool) []*record.Process {
	if r.is(dying) {
		<-r.over
	}
	if !r.is(struck) {
		return nil
	}
	changes := []*record.Process{r.change(record.Killed, "")}
	if gently {
		changes[0].Change = record.Terminated
		if !s.terminate(r) {
			changes = append(changes, r.change(record.Killed, "it was still running "+simtime.Format(s.grace)+" after SIGTERM"))
		}
	}
	gone := s.clearUp(r)
	left := s.remains(r)
	switch {
	case left == survived:
		changes = []*record.Process{r.change(record.Survived, "port "+r.target.Port+" still listens after its command was ended")}
	case !gone:
		left = survived
		changes = []*record.Process{r.change(record.Survived, "one of its processes cannot be killed")}
	}
	r.endAs(left)
	return changes
}

// terminate sends SIGTERM, and reports whether the processes ended in time.
func (s *supervisor) terminate(r *run) bool {
	hasEnded := r.group.Terminate()
	return poll(s.life.ctx, s.grace, hasEnded) || s.life.over() && poll(context.Background(), stopWithin, hasEnded)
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
	if poll(ctx, limit, func() bool { return !Listening(ctx, r.target) }) {
		return down
	}
	return survived
}
