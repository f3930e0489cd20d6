package testserver

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// account is the one that a server runs under.
type account struct{ uid, gid int }

// unprivileged returns ours, unless that is root, which the servers refuse.
func unprivileged(testing.TB) account {
	const nobody = 65534
	if os.Geteuid() == 0 {
		return account{nobody, nobody}
	}
	return account{os.Geteuid(), os.Getegid()}
}

func (a account) own(path string) error { return os.Chown(path, a.uid, a.gid) }

func (a account) attributes() *syscall.SysProcAttr {
	// A test that times out runs no cleanup.
	attributes := &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if a.uid != os.Geteuid() {
		attributes.Credential = &syscall.Credential{Uid: uint32(a.uid), Gid: uint32(a.gid)}
	}
	return attributes
}

func stop(cmd *exec.Cmd) {
	signal := syscall.SIGKILL
	// This lets PostgreSQL end its other processes, and free its shared memory.
	if filepath.Base(cmd.Path) == "postgres" {
		signal = syscall.SIGQUIT
	}
	_ = cmd.Process.Signal(signal) // it has ended already
}
