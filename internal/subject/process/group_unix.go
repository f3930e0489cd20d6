//go:build unix

package process

import (
	"fmt"
	"io"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// killWithin is how long killed processes are waited for. One that belongs to
// another user, or hangs in the kernel, does not end at all.
const killWithin = 2 * time.Second

// HasSIGTERM is set on a system where a process can be asked to end.
const HasSIGTERM = true

var unrunnableCodes = []int{126, 127}

func shell(line string, _ []string) *exec.Cmd { return exec.Command("/bin/sh", "-c", line) }

// Group is a process group whose leader is a watchdog. That reads a pipe from
// us and kills the members when the pipe closes, so even kill -9 of this process
// leaves nothing behind. It also keeps the group's id from being reused.
type Group struct {
	mark     mark
	members  *members
	watchdog *exec.Cmd
	lifeline io.Closer
	last     atomic.Pointer[Job]

	mu sync.Mutex
	// over is set once the watchdog was waited for, when the id may be somebody else's.
	over bool
}

// NewGroup makes a group, which Kill or Release has to end.
func NewGroup() (*Group, error) {
	adoptOrphans()
	mark := newMark()
	members := newMembers(mark)
	watchdog := shell(`trap '' TERM INT HUP; read _; `+mark.killScript()+` kill -9 0`, nil)
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := watchdog.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, fmt.Errorf("cannot start a shell: %w", err)
	}
	members.setLeader(watchdog.Process.Pid)
	return &Group{mark: mark, members: members, watchdog: watchdog, lifeline: lifeline}, nil
}

func (g *Group) start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.watchdog.Process.Pid}
	return cmd.Start()
}

// signal reaches the process group, and the members outside it that were seen.
func (g *Group) signal(signal syscall.Signal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.over {
		return
	}
	_ = syscall.Kill(-g.watchdog.Process.Pid, signal) // fails only if none is left
	for _, member := range g.members.lastSeen() {
		if member.group != g.watchdog.Process.Pid {
			member.signal(signal)
		}
	}
}

// Terminate asks the members to end, and returns what tells whether they have.
//
// A server's forked children are left to it, as under Docker: gunicorn, Celery and RQ
// let theirs finish a job, which our signal would cut short. They are asked once it has gone.
func (g *Group) Terminate() (hasEnded func() bool) {
	waiting := g.members.find()
	if len(waiting) == 0 { // this system may not list them
		g.signal(syscall.SIGTERM)
	}
	ask := func() {
		var later []status
		for _, member := range waiting {
			now, alive := member.current()
			if alive && now.forked && g.members.has(now.parent) {
				later = append(later, member)
			} else {
				member.signal(syscall.SIGTERM)
			}
		}
		waiting = later
	}
	ask()
	return func() bool {
		ask()
		return g.Empty()
	}
}

// Freeze stops the members where they are, for a Strike or a Kill to follow.
func (g *Group) Freeze() { g.signal(syscall.SIGSTOP) }

// Strike kills the members without waiting. It looks for them first, since a child
// in a process group of its own may not be found once its parent has gone.
func (g *Group) Strike() {
	g.Survey()
	g.signal(syscall.SIGKILL)
}

// Kill ends the members and the group, and reports whether they have gone.
func (g *Group) Kill() bool {
	defer g.Release()
	g.Strike()
	began := time.Now()
	for time.Since(began) < killWithin {
		if g.Empty() {
			g.members.reap()
			return true
		}
		time.Sleep(100*time.Microsecond + time.Since(began)/10)
		g.signal(syscall.SIGKILL) // Empty may have found more
	}
	return false
}

// Release ends the group and lets its members run on, even after us.
func (g *Group) Release() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.over {
		return
	}
	g.over = true
	_ = g.watchdog.Process.Kill() // it may have been killed with the others
	_ = g.watchdog.Wait()         // this closes the lifeline, and says that it was killed
}
