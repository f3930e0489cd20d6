//go:build unix

package process

import (
	"slices"
	"sync"
	"syscall"
)

// status is what the system says of a process.
type status struct {
	identity
	name          string
	parent, group int
	// forked is set if it runs its parent's program, and has started none of its own.
	forked bool
	// ended is set once it holds nothing open, and ending from when it begins to exit.
	ended, ending bool
}

// current returns the status of that very process, unless it has ended.
func (id identity) current() (status, bool) {
	s, found := statusOf(id.pid)
	return s, found && s.identity == id && !s.ended
}

func (id identity) signal(signal syscall.Signal) {
	if _, alive := id.current(); alive {
		_ = syscall.Kill(id.pid, signal) // Empty tells whether it worked
	}
}

// members finds the processes that a group's commands started: those in the
// process group, those that bear its mark, and the descendants of either.
type members struct {
	mark   mark
	leader identity
	// forks is the machine's count before the leader started.
	forks uint64

	mu   sync.Mutex
	seen []status
	// ever holds all that were found, until they are reaped.
	ever map[identity]bool
}

func newMembers(m mark) *members {
	return &members{mark: m, forks: forksSinceBoot(), ever: map[identity]bool{}}
}

func (m *members) setLeader(pid int) {
	s, _ := statusOf(pid) // without /proc there is nothing to compare it with
	m.leader = identity{pid: pid, started: s.started}
}

func (m *members) lastSeen() []status {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.seen
}

// find returns the living members, but for the watchdog.
func (m *members) find() []status {
	seen := m.lastSeen()
	var found, others []status
	for _, s := range m.candidates() {
		if s.pid == m.leader.pid || s.ended || s.started < m.leader.started {
			continue
		}
		wasSeen := slices.ContainsFunc(seen, func(old status) bool { return old.identity == s.identity })
		if s.group == m.leader.pid || wasSeen || m.mark.isOn(s.pid) {
			found = append(found, s)
		} else {
			others = append(others, s)
		}
	}
	for i := 0; i < len(found); i++ {
		for _, s := range others {
			if s.parent == found[i].pid {
				found = append(found, s)
			}
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.seen = found
	for _, s := range found {
		m.ever[s.identity] = true
	}
	return found
}

// reap waits for the ended members that have become our children. A job's shell has been waited for already.
func (m *members) reap() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for id := range m.ever {
		if s, found := statusOf(id.pid); found && s.identity == id && s.ended {
			_, _ = syscall.Wait4(id.pid, nil, syscall.WNOHANG, nil) // it may be another's child
		}
	}
	clear(m.ever)
}

// has reports whether a process is a member that was seen and still lives.
func (m *members) has(pid int) bool {
	now, found := statusOf(pid)
	return found && !now.ended && slices.ContainsFunc(m.lastSeen(), func(s status) bool { return s.identity == now.identity })
}

// Survey looks for members that have left the process group, so that Strike reaches them.
func (g *Group) Survey() { g.members.find() }

// Empty reports whether all the members have ended.
func (g *Group) Empty() bool {
	if job := g.last.Load(); job != nil && !job.HasExited() {
		return false
	}
	for _, member := range g.members.lastSeen() {
		if _, alive := member.current(); alive {
			return false
		}
	}
	return len(g.members.find()) == 0 && !g.mayHideMembers()
}
