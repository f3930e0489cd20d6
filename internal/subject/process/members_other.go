//go:build !linux

package process

import (
	"net"
	"syscall"
)

// Without /proc, a process that leaves its group cannot be found, so nothing is marked.
type (
	mark    struct{}
	members struct{}
)

func newMark() mark { return mark{} }

func (mark) apply(line string) (string, []string) { return line, nil }

func (mark) killScript() string { return "" }

func newMembers(mark) *members { return nil }

func (*members) setLeader(int) {}

func (*members) signalStrays(syscall.Signal) {}

// Survey does nothing on this system.
func (g *Group) Survey() {}

// Empty reports whether the last job's shell, and all that share its output, have ended.
func (g *Group) Empty() bool {
	job := g.last.Load()
	return job == nil || job.HasExited() && isClosed(job.output.silent)
}

// Owner is always Unknown on this system.
func (g *Group) Owner(net.Conn) Owner { return Owner{} }

// Gone is never known on this system.
func (Owner) Gone() bool { return false }
