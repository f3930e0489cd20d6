package subject

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/port"
	"github.com/sursa-sim/sursa-sim/internal/subject/process"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// defaultWait leaves room for a command that compiles before it listens.
const defaultWait = time.Minute

// state is where one run of a process stands. Each start makes a new run.
//
//	starting → up → dying  → down
//	              → struck → down, or survived
//
// A run that fails to start goes straight to down. Whoever moves a run out of
// up owns its end, so a death is reported once, and never one that we caused.
type state int32

const (
	// starting: Start is waiting for it.
	starting state = iota
	// up: it runs, and a goroutine watches it.
	up
	// dying: it ended by itself, and that goroutine is clearing up.
	dying
	// struck: we are ending it, and Stop clears up.
	struck
	// survived: its command has gone, but its port still listens.
	survived
	down
)

// program is one instance of --exec or of a --worker.
type program struct {
	// family is the name that it shares with the other instances.
	name, family string
	flag, line   string
	listens      bool
	// target has the port of its next run, and spare that for a run beside that one.
	target, spare wire.Target
	// last is its latest run, or nil before the first. replaced is the run that a
	// rolling restart last started another beside.
	last, replaced atomic.Pointer[run]
	saved          *outputFile
}

// run is one start of a program.
type run struct {
	*program
	target wire.Target
	// old is set once another run is started beside it.
	old     atomic.Bool
	state   atomic.Int32
	began   time.Time
	group   *process.Group
	job     *process.Job
	output  *output
	secrets *secretWatch
	// previous is what the run before it found at the port, and again says that there was one.
	previous process.OwnerKind
	again    bool
	// listener is who was last found to listen.
	listener atomic.Pointer[process.Owner]
	// adopted is set for a run that took over what survived of another.
	adopted bool
	// over closes when it is down or has survived, and that was told.
	over chan struct{}
}

func (r *run) is(s state) bool { return r != nil && state(r.state.Load()) == s }

func (r *run) isOld() bool { return r != nil && r.old.Load() }

// change returns a record of what happened to it.
func (r *run) change(change record.ProcessChange, how string) *record.Process {
	p := &record.Process{Name: r.name, Change: change, How: how}
	if r.isOld() {
		p.Name = "old " + p.Name
	}
	if change == record.Died || change == record.NotStarted {
		p.Output = r.output.String()
	}
	return p
}

func (r *run) owner() process.Owner {
	return *cmp.Or(r.listener.Load(), new(process.Owner))
}

func (r *run) move(from, to state) bool { return r.state.CompareAndSwap(int32(from), int32(to)) }

func (r *run) endAs(s state) {
	r.state.Store(int32(s))
	close(r.over)
}

// supervisor implements Supervisor.
type supervisor struct {
	target wire.Target
	dirOf  func(line string) string
	wait   time.Duration
	around surroundings
	// programs are the receiver's instances and then the workers'.
	programs  []*program
	instances int
	// router is nil if there is one instance.
	router *router
	// claims release the ports that other runs of ours have to leave alone.
	claims []func()
	output tail
	// grace is how long a process has to end after SIGTERM.
	grace time.Duration

	life *lifetime
	// turn lets one Start or Stop work at a time.
	turn sync.Mutex

	telling    sync.Mutex
	watcher    func(*record.Process)
	toldSecret sync.Once
}

func newSupervisor(c Config, life *lifetime, around surroundings) (*supervisor, error) {
	release, free := port.Runs.Claim(c.Target.Port)
	if !free {
		return nil, fmt.Errorf("port %s is in use by another run of sursa-sim: wait for that one, or choose another port", c.Target.Port)
	}
	s := &supervisor{
		target: c.Target, dirOf: c.dirOf, wait: cmp.Or(c.Wait, defaultWait), around: around, life: life,
		instances: max(c.Instances, 1), claims: []func(){release}, grace: deployGrace,
	}
	if s.instances > 1 {
		s.router = &router{address: c.Target.Addresses()[0], up: s.routable}
	}
	err := s.addPrograms(receiverName, "--exec", c.Exec)
	for i, line := range c.Workers {
		err = cmp.Or(err, s.addPrograms(Worker(i+1), "--worker", line))
	}
	if err != nil {
		s.close()
		return nil, err
	}
	if c.OutputIn != "" {
		saveOutput(s.programs, c.OutputIn, c.Hide)
	}
	return s, nil
}

// close ends the processes, which have nothing left to finish, and gives up the ports.
func (s *supervisor) close() {
	s.Stop(All, true)
	for _, release := range s.claims {
		release()
	}
	for _, p := range s.programs {
		p.saved.close()
	}
}

func (s *supervisor) Watch(watcher func(*record.Process)) {
	s.telling.Lock()
	defer s.telling.Unlock()
	s.watcher = watcher
}

// tell is silent after Close, when the records may have been closed too.
func (s *supervisor) tell(change *record.Process) {
	s.telling.Lock()
	defer s.telling.Unlock()
	if s.watcher != nil && !s.life.over() {
		s.watcher(change)
	}
}

func (s *supervisor) tellOfSecret(r *run) {
	if process.IsClosed(r.secrets.seen) {
		s.toldSecret.Do(func() { s.tell(r.change(record.PrintedSecret, "")) })
	}
}

func (s *supervisor) Running() bool {
	return !slices.ContainsFunc(s.programs, func(p *program) bool {
		r := p.last.Load()
		r.awaitNews()
		return !r.is(up) || r.isOld()
	})
}

func (s *supervisor) Output(from, to time.Time) string {
	for _, r := range s.runs(All) {
		r.job.Flush()
	}
	return s.output.between(from, to)
}

// spawn starts a new run of a program.
func (s *supervisor) spawn(p *program, secrets []string) (*run, error) {
	group, err := process.NewGroup()
	if err != nil {
		return nil, err
	}
	r := &run{program: p, target: p.target, began: time.Now(), group: group, output: &output{shared: &s.output, saved: p.saved}, secrets: watchFor(secrets), over: make(chan struct{})}
	if last := p.last.Load(); last != nil {
		r.again, r.previous = true, last.owner().Kind
	}
	p.saved.save("--- started by sursa-sim ---\n")
	r.job, err = group.Start(process.Command{Line: p.line, Dir: s.dirOf(p.line), Env: s.around.variablesOf(p, secrets), Output: io.MultiWriter(r.output, r.secrets)})
	if err != nil {
		group.Kill()
		return nil, fmt.Errorf("%s: %w", p.flag, err)
	}
	p.last.Store(r)
	s.tell(r.change(record.Started, ""))
	return r, nil
}
