package port

import (
	"errors"
	"net"
	"syscall"
)

// claim takes a name that one run at a time can hold. The system frees
// it however we end. An abstract socket, like a port, is its network namespace's own.
func claim(name string) (release func(), free bool) {
	l, err := net.Listen("unix", "@sursa-sim/port/"+name)
	if err != nil {
		return func() {}, !errors.Is(err, syscall.EADDRINUSE)
	}
	return func() { _ = l.Close() }, true
}
