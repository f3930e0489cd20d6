//go:build unix

package filelock

import (
	"path/filepath"
	"syscall"
	"testing"
)

func TestCloseFreesTheLockWhileACopyIsOpen(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	first, err := Open(path, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	// A process that is being started holds such a copy.
	duplicate, err := syscall.Dup(int(first.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Close(duplicate) })

	if _, err := Open(path, 0o600); err == nil {
		t.Fatal("it was opened twice")
	}
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	second, err := Open(path, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	if err := second.Close(); err != nil {
		t.Fatal(err)
	}
}
