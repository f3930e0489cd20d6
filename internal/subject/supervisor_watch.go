package subject

import (
	"context"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject/process"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// betweenLooks spaces the looks at processes that are not our children, whose
	// end cannot be waited for. A look that opens a connection is made more rarely.
	betweenLooks = 10 * time.Millisecond
	betweenDials = 250 * time.Millisecond
	// shellFollows is how long a shell is given to end after the process that
	// listened, since its status says how that ended.
	shellFollows = 200 * time.Millisecond
	// newsWithin is how long the report of a death is waited for.
	newsWithin = 2 * shellFollows
)

// watch follows a run while it is up, and reports its death.
func (s *supervisor) watch(r *run) {
	how := s.awaitDeath(r)
	if how == "" || !r.move(up, dying) {
		return
	}
	s.leaveRouter()
	s.clearUp(r)
	s.tell(r.change(record.Died, how))
	r.endAs(s.remains(r))
}

// awaitDeath returns how a run ended, or nothing once it was stopped.
func (s *supervisor) awaitDeath(r *run) string {
	exited, secretSeen := r.job.Exited, r.secrets.seen
	// Most processes that leave the group do so early, so surveys grow rarer.
	betweenSurveys := betweenLooks
	survey := time.After(betweenSurveys)
	look := time.After(r.lookEvery())
	for {
		select {
		case <-r.over:
			return ""
		case <-secretSeen:
			secretSeen = nil
			s.tellOfSecret(r)
		case <-survey:
			r.group.Survey()
			betweenSurveys = min(2*betweenSurveys, time.Second)
			survey = time.After(betweenSurveys)
		case <-exited:
			exited = nil
			if !r.adopted && (!r.job.Status().Success() || s.backgroundEnded(r)) {
				return ending(r.job)
			}
		case <-look:
			if exited == nil && s.backgroundEnded(r) {
				return "the process that the command had left in the background ended"
			}
			if exited != nil && r.outlivedByShell() && s.backgroundEnded(r) {
				return "the process that listened on port " + r.target.Port + " ended"
			}
			look = time.After(r.lookEvery())
		}
	}
}

func (r *run) lookEvery() time.Duration {
	if r.listens && r.owner().Kind != process.Ours {
		return betweenDials
	}
	return betweenLooks
}

// outlivedByShell reports whether the process that listened has ended and its
// shell runs on, as in "server & worker".
func (r *run) outlivedByShell() bool {
	if !r.owner().Gone() {
		return false
	}
	select {
	case <-r.job.Exited:
		return false
	case <-time.After(shellFollows):
		return true
	}
}

// backgroundEnded reports whether what a shell left running has ended too.
func (s *supervisor) backgroundEnded(r *run) bool {
	if !r.listens {
		return r.leftNothing()
	}
	if r.owner().Kind == process.Ours && !r.owner().Gone() {
		return false
	}
	conn, err := dial(context.Background(), r.target, dialWithin)
	if err != nil {
		return true
	}
	defer conn.Close()
	// A daemon may listen first, and then leave the socket to its child.
	if r.owner().Kind == process.Ours {
		owner := r.group.Owner(conn)
		r.listener.Store(&owner)
	}
	return r.owner().Kind == process.Stranger
}

// leftNothing looks twice, since a daemon that is just forking can be missed.
func (r *run) leftNothing() bool {
	if !r.group.Empty() {
		return false
	}
	time.Sleep(betweenLooks)
	return r.group.Empty()
}

// awaitNews waits for the report of a death that has already happened. A
// receiver's connections close a moment before its shell is seen to end.
func (r *run) awaitNews() {
	if r == nil {
		return
	}
	failed := r.job.HasExited() && !r.job.Status().Success() && !r.adopted
	suspect := r.is(up) && (failed || r.owner().Gone())
	if !suspect && !r.is(dying) {
		return
	}
	select {
	case <-r.over:
	case <-time.After(newsWithin):
	}
}
