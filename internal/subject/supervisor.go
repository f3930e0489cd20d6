package subject

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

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

// program is --exec or one --worker.
type program struct {
	name, flag, line string
	listens          bool
	// last is its latest run, or nil before the first.
	last atomic.Pointer[run]
}

// run is one start of a program.
type run struct {
	*program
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
	env    func(process string, secrets []string) []string
	// programs are the receiver and then the workers.
	programs []*program
	output   tail

	life *lifetime
	// turn lets one Start or Stop work at a time.
	turn sync.Mutex

	telling    sync.Mutex
	watcher    func(*record.Process)
	toldSecret sync.Once
}

func newSupervisor(c Config, life *lifetime, env func(process string, secrets []string) []string) *supervisor {
	s := &supervisor{target: c.Target, dirOf: c.dirOf, wait: cmp.Or(c.Wait, defaultWait), env: env, life: life}
	s.programs = []*program{{name: "receiver", flag: "--exec", line: c.Exec, listens: true}}
	for i, line := range c.Workers {
		s.programs = append(s.programs, &program{name: Worker(i + 1), flag: "--worker", line: line})
	}
	return s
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
	if isClosed(r.secrets.seen) {
		s.toldSecret.Do(func() { s.tell(&record.Process{Name: r.name, Change: record.PrintedSecret}) })
	}
}

func (s *supervisor) Workers() int { return len(s.programs) - 1 }

func (s *supervisor) Instances() int { return 1 }

// named returns the programs that a name stands for.
func (s *supervisor) named(process string) []*program {
	return slices.DeleteFunc(slices.Clone(s.programs), func(p *program) bool { return process != All && process != p.name })
}

func (s *supervisor) Running() bool {
	return !slices.ContainsFunc(s.programs, func(p *program) bool {
		r := p.last.Load()
		r.awaitNews()
		return !r.is(up)
	})
}

func (s *supervisor) Output(from, to time.Time) string {
	for _, p := range s.programs {
		if r := p.last.Load(); r != nil {
			r.job.Flush()
		}
	}
	return s.output.between(from, to)
}

// spawn starts a new run of a program.
func (s *supervisor) spawn(p *program, secrets []string) (*run, error) {
	group, err := process.NewGroup()
	if err != nil {
		return nil, err
	}
	r := &run{program: p, began: time.Now(), group: group, output: &output{shared: &s.output}, secrets: watchFor(secrets), over: make(chan struct{})}
	if last := p.last.Load(); last != nil {
		r.again, r.previous = true, last.owner().Kind
	}
	r.job, err = group.Start(process.Command{Line: p.line, Dir: s.dirOf(p.line), Env: s.env(p.name, secrets), Output: io.MultiWriter(r.output, r.secrets)})
	if err != nil {
		group.Kill()
		return nil, fmt.Errorf("%s: %w", p.flag, err)
	}
	p.last.Store(r)
	s.tell(&record.Process{Name: p.name, Change: record.Started})
	return r, nil
}
