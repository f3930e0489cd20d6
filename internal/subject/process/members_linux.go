package process

import (
	"slices"
	"sync"
	"syscall"
)

// killMarked is the watchdog's way to find what left the process group. It has
// the marker as its first argument.
const killMarked = `for p in $(grep -lsF "$1" /proc/[0-9]*/environ); do p=${p#/proc/}; p=${p%/*}; kill -9 $p -$p; done;`

// members finds the processes that a group's commands started: those in the
// process group, those with its marker in their environment, and the
// descendants of either.
type members struct {
	leader   identity
	variable string

	mu   sync.Mutex
	seen []status
}

func newMembers(leader int, marker string) *members {
	s, _ := statusOf(leader) // without /proc there is nothing to compare it with
	return &members{leader: identity{pid: leader, started: s.started}, variable: marker}
}

func (m *members) marker() string { return m.variable }

func (m *members) lastSeen() []status {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.seen
}

// find returns the living members, but for the watchdog.
func (m *members) find() []status {
	seen := m.lastSeen()
	var found, others []status
	for _, pid := range allPIDs() {
		s, ok := statusOf(pid)
		if !ok || s.ended || s.started < m.leader.started || pid == m.leader.pid {
			continue
		}
		wasSeen := slices.ContainsFunc(seen, func(old status) bool { return old.identity == s.identity })
		if s.group == m.leader.pid || wasSeen || hasVariable(pid, m.variable) {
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
