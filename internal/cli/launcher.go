package cli

import (
	"context"
	"os"
	"strconv"
	"syscall"
	"time"
)

// envLauncher holds the process id of the npm package's launcher, if that started us.
const envLauncher = "SURSA_SIM_LAUNCHER"

// FollowLauncher returns a context that ends when the launcher is gone. That can
// pass on every signal but SIGKILL, and whoever sent one meant it for us.
func FollowLauncher(parent context.Context) context.Context {
	launcher, err := strconv.Atoi(os.Getenv(envLauncher))
	if err != nil || os.Unsetenv(envLauncher) != nil { // our own commands must not inherit it
		return parent
	}
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		for os.Getppid() == launcher {
			time.Sleep(200 * time.Millisecond)
		}
		cancel(Interrupt{Signal: syscall.SIGTERM})
	}()
	return ctx
}
