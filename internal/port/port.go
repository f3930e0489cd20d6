// Package port keeps a port of loopback for a program that will listen on it later.
package port

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// A Pool is a range of ports below those that the system hands out, so no other
// program is given one by chance. A claim keeps out the pool's other users.
type Pool struct {
	prefix string
	lowest int
}

var (
	// Runs is for receivers and their workers.
	Runs = Pool{"", 20000}
	// Tests has claims of its own, so that a test can keep a port and give it to a run.
	Tests = Pool{"test-", 10000}
)

// Claim takes a given port, which need not be in the pool's range.
func (p Pool) Claim(port string) (release func(), free bool) {
	// A claim outlives its release in a child that has been forked and has yet to exec.
	const tries, pause = 50, 10 * time.Millisecond
	for range tries {
		if release, free = claim(p.prefix + port); free {
			break
		}
		time.Sleep(pause)
	}
	return release, free
}

// ClaimFree takes a port on which nothing listens.
func (p Pool) ClaimFree() (port string, release func(), err error) {
	const choices, tries = 10000, 50
	for range tries {
		port = strconv.Itoa(p.lowest + rand.IntN(choices))
		release, free := claim(p.prefix + port)
		if !free {
			continue
		}
		if err = tryListening(port); err == nil {
			return port, release, nil
		}
		release()
	}
	return "", nil, fmt.Errorf("cannot find a free port: %w", cmp.Or(err, errors.New("other runs hold them")))
}

func tryListening(port string) error {
	// A child forked meanwhile would listen until its exec. Elsewhere, Listen may take this lock itself.
	if runtime.GOOS == "linux" {
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	l, err := net.Listen("tcp", "127.0.0.1:"+port)
	if err != nil {
		return err
	}
	return l.Close()
}
