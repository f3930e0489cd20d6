package play

import (
	"context"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/judge"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/internal/subject/stores"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Most queues look for the jobs of dead workers as they start, and then only every
// few minutes. So once a lease has been made to run out, a restart saves that wait.
//
// But a receiver that takes jobs up only as it starts is broken, and the restart
// must not hide that. An event that has met no kill therefore gets a twin, which
// meets the same fault, and for which no time passes. If the restart brings the
// twin back too, no lease was at work. A third event then shows whether a running
// receiver ever does the same.

// quickTimers is how long a running receiver is given before it is restarted.
const quickTimers = 4 * time.Second

// restartTrial is the restarts of one wait.
type restartTrial struct {
	// tried is set once it has been decided, and at is the time of the latest restart.
	tried bool
	at    time.Time
	// unkilled are the events that had met no kill until then.
	unkilled []judge.Missing
}

// twin is an event that has met the same fault as others which are stuck.
type twin struct {
	id     string
	others []judge.Missing
	left   stores.Leftover
}

// timeLeft is how long a timer may take that runs in the first minute after a start.
func (r *restartTrial) timeLeft() time.Duration { return defaultFaultSettle - time.Since(r.at) }

// consider restarts the receiver if that is due.
func (r *restartTrial) consider(ctx context.Context, s *search) error {
	p, pastLeases := s.wait.player, s.ageing.pastLeases
	isLeased := func(m judge.Missing) bool {
		return s.left[m.EventID].Leased && !p.stored.deadEnds[kindOf(s.left[m.EventID])]
	}
	if r.tried || p.Subject.Processes == nil || p.receiver().Secretless || p.Settle != 0 && p.Settle < 4*quickTimers ||
		pastLeases.IsZero() || time.Since(pastLeases) < quickTimers || len(s.ageing.places) == 0 || !slices.ContainsFunc(s.missing, isLeased) {
		return nil
	}
	unkilled := slices.DeleteFunc(slices.Clone(s.missing), func(m judge.Missing) bool { return m.Killed })
	// A restart would also mend a worker that has stopped for good.
	if len(unkilled) > 0 && !s.isOvertaken() {
		return nil
	}
	// A fault that cannot be repeated gets all the time that a running receiver may need.
	repeatable := !slices.ContainsFunc(unkilled, func(m judge.Missing) bool { return m.Again == nil })
	if !repeatable && time.Since(s.wait.progressed) < slowestTimer-quickTimers {
		return nil
	}
	r.tried = true
	var twins []*twin
	var err error
	if repeatable {
		if twins, err = s.makeTwins(ctx, unkilled); err != nil {
			return err
		}
	}
	r.unkilled = unkilled
	if err := r.restart(ctx, s); err != nil {
		return err
	}
	var stuck []string
	for _, t := range twins {
		if !p.Judge().Handled(t.id) {
			stuck = append(stuck, t.id)
		} else if err := s.tryWithoutRestart(ctx, t); err != nil {
			return err
		}
	}
	v := s.locate(ctx)
	(&ageing{player: p}).age(ctx, v, stuck, longestLease)
	// One queue marks a job as stalled at one look, and takes it back at the next.
	if !slices.ContainsFunc(s.missing, isLeased) {
		return nil
	}
	return r.restart(ctx, s)
}

// restart lets the old workers' locks and heartbeats run out while they are dead,
// and returns once the new ones have had their first turn.
func (r *restartTrial) restart(ctx context.Context, s *search) error {
	p := s.wait.player
	if _, err := p.awaitStillness(ctx, idsOf(s.missing), p.beat()); err != nil {
		return err
	}
	if !p.stop(ctx, subject.All, false) {
		return nil
	}
	p.Subject.Stores.Survey(ctx).Age(ctx, nil, longestLease)
	if up, err := p.start(ctx, p.launch()); err != nil || !up {
		return err
	}
	r.at = time.Now()
	later, err := p.AwaitServing(ctx, p.settle(false))
	if err == nil && later != "" {
		err = p.awaitHandled(ctx, later, p.settle(true), p.hasDied)
	}
	if err == nil {
		err = sleep(ctx, time.Second+p.beat())
	}
	_ = p.read(ctx, true, false) // the wait reads again, and reports a source that fails
	s.wait.progressed = time.Now()
	return err
}

// makeTwins repeats one fault for each way in which events are stuck.
func (s *search) makeTwins(ctx context.Context, stuck []judge.Missing) ([]*twin, error) {
	var twins []*twin
	for _, m := range stuck {
		left := s.left[m.EventID]
		at := slices.IndexFunc(twins, func(t *twin) bool { return kindOf(t.left) == kindOf(left) })
		if at >= 0 {
			twins[at].others = append(twins[at].others, m)
			continue
		}
		id, err := s.wait.player.repeatFault(ctx, m)
		if err != nil {
			return nil, err
		}
		if id != "" {
			twins = append(twins, &twin{id: id, others: []judge.Missing{m}, left: left})
		}
	}
	return twins, nil
}

// repeatFault sends a new event into the fault that a missing one has met. It
// returns the new one's id, unless that was refused, or handled at once.
func (p *Player) repeatFault(ctx context.Context, m judge.Missing) (id string, err error) {
	sc, err := p.Parse("", m.Again.YAML())
	if err != nil {
		return "", err
	}
	sc.ID = record.ByControl
	t, err := p.begin(ctx, sc)
	if err != nil {
		return "", err
	}
	if err := p.playStep(ctx, t); err != nil {
		return "", err
	}
	if err := p.end(ctx, t); err != nil || len(t.made) == 0 {
		return "", err
	}
	id = t.made[len(t.made)-1]
	if err := p.awaitHandled(ctx, id, p.beat(), p.isHalting); err != nil || !slices.Contains(p.Judge().Stranded(), id) {
		return "", err
	}
	return id, nil
}

// tryWithoutRestart repeats a twin's fault once more, and gives the running
// receiver all its time. If that is in vain, it records the others as left behind.
func (s *search) tryWithoutRestart(ctx context.Context, t *twin) error {
	p := s.wait.player
	if !p.stored.onlyAtStart {
		id, err := p.repeatFault(ctx, t.others[0])
		if err != nil || id == "" {
			return err
		}
		began, waiting := time.Now(), p.newNotice()
		defer waiting.end()
		err = p.awaitHandled(ctx, id, p.settle(true), func() bool {
			waiting.say("a running receiver to take up an event", "a restart did", p.settle(true)-time.Since(began))
			return p.isHalting()
		})
		if err != nil || p.Judge().Handled(id) || p.isHalting() {
			return err
		}
	}
	p.stored.onlyAtStart = true
	for _, m := range t.others {
		r := s.recordOf(m.EventID, t.left)
		r.OnlyAtStart = true
		p.Emit(r)
	}
	s.restart.unkilled = nil
	s.wait.progressed = time.Now()
	return nil
}

// end notes that a restart has stood in for a slow timer.
func (r *restartTrial) end(s *search) {
	p := s.wait.player
	if slices.ContainsFunc(r.unkilled, func(m judge.Missing) bool { return p.Judge().Handled(m.EventID) }) {
		p.Emit(&record.Note{Text: "A fault left a job under a lease. It came back once that had run out and the receiver was restarted. " +
			"Whether a worker that keeps running looks for such jobs too was not waited for."})
	}
}
