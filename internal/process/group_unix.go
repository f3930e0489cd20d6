//go:build unix

package process

import (
	"io"
	"os/exec"
	"syscall"
)

func shell(command string) *exec.Cmd { return exec.Command("/bin/sh", "-c", command) }

// group is a process group whose leader is a watchdog. That reads a pipe from
// us and kills the group when the pipe closes, so even kill -9 of this process
// leaves nothing behind. It also keeps the group's id from being reused.
type group struct {
	watchdog *exec.Cmd
	lifeline io.Closer
}

func startInGroup(cmd *exec.Cmd) (*group, error) {
	g := &group{watchdog: shell(`trap '' TERM INT HUP; read _; kill -9 0`)}
	g.watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var err error
	if g.lifeline, err = g.watchdog.StdinPipe(); err != nil {
		return nil, err
	}
	if err := g.watchdog.Start(); err != nil {
		return nil, err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.watchdog.Process.Pid}
	if err := cmd.Start(); err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

// terminate asks the group to end.
func (g *group) terminate() {
	_ = syscall.Kill(-g.watchdog.Process.Pid, syscall.SIGTERM) // kill follows in any case
}

func (g *group) kill() {
	_ = syscall.Kill(-g.watchdog.Process.Pid, syscall.SIGKILL) // fails only if the group is gone
	_ = g.watchdog.Wait()                                      // it was killed, and says so
}
