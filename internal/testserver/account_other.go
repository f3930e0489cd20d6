//go:build !linux

package testserver

import (
	"os/exec"
	"syscall"
	"testing"
)

type account struct{}

func unprivileged(t testing.TB) account {
	t.Skip("database servers are started only on Linux")
	return account{}
}

func (account) own(string) error { return nil }

func (account) attributes() *syscall.SysProcAttr { return nil }

func stop(*exec.Cmd) {}
