package subject

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/subject/process"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// workerTrial is how long a worker is watched at its first start, since it has
	// no port to show that it is up.
	workerTrial = 200 * time.Millisecond
	// detachedWithin is how long a port is waited for after its command has ended
	// well and left no process, as docker run -d does.
	detachedWithin = 2 * time.Second
)

func (s *supervisor) Start(ctx context.Context, l Launch) (bool, error) {
	ctx, leave := s.life.enter(ctx)
	defer leave()
	s.turn.Lock()
	defer s.turn.Unlock()
	if err := context.Cause(ctx); err != nil {
		return false, err
	}

	for {
		failures, err := s.startMissing(ctx, l)
		// A client that needs its server's own TLS has that now, so its failure was ours.
		if len(failures) > 0 && err == nil && s.around.tlsFellBack() {
			continue
		}
		for _, failure := range failures {
			s.tell(failure)
		}
		return len(failures) == 0 && err == nil, err
	}
}

// startMissing returns a record for each process that did not come up.
func (s *supervisor) startMissing(ctx context.Context, l Launch) (failures []*record.Process, err error) {
	// All are started before any is waited for, so that their starts overlap.
	runs, err := s.spawnMissing(ctx, l.Secrets)
	for _, r := range runs {
		var failure string
		switch {
		case err != nil:
		case r.listens:
			failure, err = s.awaitPort(ctx, r, runs, cmp.Or(l.Within, s.wait))
		default:
			failure = awaitWorker(ctx, r)
		}
		if err == nil && !r.again {
			err = s.around.checkVariables(r)
		}
		err = cmp.Or(err, context.Cause(ctx))
		if err == nil && failure == "" {
			err = s.bringUp(r)
			continue
		}
		s.clearUp(r)
		if err == nil && r.job.HasExited() && r.job.Unrunnable() {
			err = unrunnable(r.flag, r.job, r.output)
		}
		if err == nil && !r.again {
			failure += s.around.tlsHint()
		}
		if err == nil {
			failures = append(failures, r.change(record.NotStarted, failure))
		}
		r.endAs(down)
	}
	return failures, err
}

// spawnMissing starts the programs that are not up, and returns their runs even with an error.
func (s *supervisor) spawnMissing(ctx context.Context, secrets []string) ([]*run, error) {
	if s.router != nil && len(s.routable()) == 0 && Listening(ctx, s.target) {
		return nil, errPortInUse(s.target)
	}
	var runs []*run
	for _, p := range s.programs {
		last := p.last.Load()
		last.awaitNews()
		if last.is(up) && !last.isOld() {
			continue
		}
		for _, change := range s.end(last, false) {
			s.tell(change)
		}
		if err := context.Cause(ctx); err != nil {
			return runs, err
		}
		if p.listens && Listening(ctx, p.target) {
			if !last.is(survived) {
				return runs, errPortInUse(p.target)
			}
			runs = append(runs, adopt(last))
			continue
		}
		r, err := s.spawn(p, secrets)
		if err != nil {
			return runs, err
		}
		runs = append(runs, r)
	}
	return runs, nil
}

func errPortInUse(target wire.Target) error {
	return fmt.Errorf("port %s is in use, so --exec would not be testing its own receiver: stop what listens there, or test that with --attach", target.Port)
}

// adopt makes a run of what has survived another.
func adopt(last *run) *run {
	r := &run{program: last.program, target: last.target, group: last.group, job: last.job, output: last.output, secrets: last.secrets, adopted: true, over: make(chan struct{})}
	r.last.Store(r)
	return r
}

func (s *supervisor) bringUp(r *run) error {
	if r.listens {
		s.tell(r.change(record.Listening, ""))
	}
	r.job.Flush()
	s.tellOfSecret(r)
	if r.move(starting, up) {
		go s.watch(r)
	}
	if err := s.router.update(); err != nil {
		return fmt.Errorf("--instances: our router cannot listen at --to, which has to be a free port on this machine: %w", err)
	}
	return nil
}

// awaitPort waits until the receiver listens. If it does not, the failure says why.
func (s *supervisor) awaitPort(ctx context.Context, r *run, starting []*run, limit time.Duration) (failure string, err error) {
	lastSign := time.Now()
	inTime := poll(ctx, limit, func() bool {
		accepts, ready := s.knock(ctx, r)
		err = s.ignoresPort(starting)
		switch {
		case ready, err != nil:
			return true
		case r.job.HasExited() && !r.job.Status().Success() && !r.adopted:
			failure = ending(r.job)
		case accepts || !r.group.Empty():
			lastSign = time.Now()
		case time.Since(lastSign) > r.patience():
			failure = "the command ended without listening on port " + r.target.Port
		}
		return failure != ""
	})
	if r.owner().Kind == process.Stranger {
		return "", fmt.Errorf("port %s was taken by a server that --exec did not start (%s): stop it, or choose another port", r.target.Port, r.owner().Name)
	}
	if inTime {
		return failure, cmp.Or(err, s.ignoresPort(starting))
	}
	failure = fmt.Sprintf("nothing listened on port %s within %s", r.target.Port, simtime.Format(limit))
	if others := r.group.Ports(); len(others) > 0 {
		elsewhere := "listens on port " + strings.Join(others, " and ")
		if s.router != nil && !r.again {
			return "", s.errIgnoresPort(r, elsewhere, "")
		}
		failure += ", but it " + elsewhere
	}
	return failure, nil
}

// patience is how long a port may take to open once no process is left.
func (r *run) patience() time.Duration {
	if r.previous == process.Ours {
		return betweenLooks
	}
	return detachedWithin
}

// knock connects to the port. It is ready if a server is behind it, whose owner it notes.
func (s *supervisor) knock(ctx context.Context, r *run) (accepts, ready bool) {
	conn, err := dial(ctx, r.target, dialWithin)
	if err != nil {
		return false, false
	}
	defer conn.Close()
	owner := r.group.Owner(conn)
	if owner.Kind != process.Ours {
		if !staysOpen(conn) {
			return true, false
		}
		// Look again, since a daemon that is just forking can be missed.
		owner = r.group.Owner(conn)
	}
	// Where the system does not tell, a command that has failed cannot be the owner.
	if owner.Kind == process.Unknown && !r.adopted && r.job.HasExited() && !r.job.Status().Success() {
		return true, false
	}
	r.listener.Store(&owner)
	return true, true
}

// awaitWorker returns how a worker failed, if it ended at once.
func awaitWorker(ctx context.Context, r *run) (failure string) {
	if !r.again {
		poll(ctx, workerTrial-time.Since(r.began), r.job.HasExited)
	}
	if r.job.HasExited() && (!r.job.Status().Success() || r.leftNothing()) {
		return ending(r.job)
	}
	return ""
}
