package process

import (
	"slices"
	"sync"
	"syscall"
)

// fewForks cannot have taken process ids once round their range, of 32,768 or more.
const fewForks = 10000

// members finds the processes that a group's commands started: those in the
// process group, those that bear its mark, and the descendants of either.
type members struct {
	mark   mark
	leader identity
	// forks is the machine's count before the leader started.
	forks uint64

	mu   sync.Mutex
	seen []status
}

func newMembers(m mark) *members { return &members{mark: m, forks: forksSinceBoot()} }

func (m *members) setLeader(pid int) {
	s, _ := statusOf(pid) // without /proc there is nothing to compare it with
	m.leader = identity{pid: pid, started: s.started}
}

// candidates returns the processes that may be younger than the leader. Ids are
// given out in turn, so until they start over most need not be looked at.
func (m *members) candidates() []int {
	pids := allPIDs()
	inTurn := m.forks > 0 && lastPID() >= m.leader.pid && forksSinceBoot()-m.forks < fewForks
	return slices.DeleteFunc(pids, func(pid int) bool { return pid == m.leader.pid || inTurn && pid < m.leader.pid })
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
	for _, pid := range m.candidates() {
		s, ok := statusOf(pid)
		if !ok || s.ended || s.started < m.leader.started {
			continue
		}
		wasSeen := slices.ContainsFunc(seen, func(old status) bool { return old.identity == s.identity })
		if s.group == m.leader.pid || wasSeen || m.mark.isOn(pid) {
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
	return found
}

// signalStrays signals the members that were seen, and are outside the process group.
func (m *members) signalStrays(signal syscall.Signal) {
	for _, member := range m.lastSeen() {
		s, alive := member.current()
		if alive && s.group != m.leader.pid {
			_ = syscall.Kill(s.pid, signal) // Empty tells whether it worked
		}
	}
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
	return len(g.members.find()) == 0
}
