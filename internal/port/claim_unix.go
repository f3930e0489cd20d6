//go:build unix && !linux

package port

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// claim locks a file of that name, which one run at a time can do. The system frees
// it however we end.
func claim(name string) (release func(), free bool) {
	path := filepath.Join(os.TempDir(), "sursa-sim-port-"+name)
	f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return func() {}, true
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = f.Close() // it was not written
		return func() {}, !errors.Is(err, syscall.EWOULDBLOCK)
	}
	return func() { _, _ = os.Remove(path), f.Close() }, true
}
