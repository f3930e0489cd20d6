//go:build unix

package process

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

const (
	readBytes = 16 << 10
	// flushReads empty the largest pipe, and still end if the job writes without end.
	flushReads = 64
)

// outputPipe copies a job's output. Whoever holds the lock may read, so that
// flush need not wait for the goroutine that usually does.
type outputPipe struct {
	file *os.File
	raw  syscall.RawConn
	// silent closes when nobody is left to write.
	silent chan struct{}

	mu     sync.Mutex
	to     io.Writer
	buffer []byte
}

func copyOutput(file *os.File, to io.Writer) *outputPipe {
	raw, _ := file.SyscallConn() // fails only for a nil file
	p := &outputPipe{file: file, raw: raw, to: to, silent: make(chan struct{}), buffer: make([]byte, readBytes)}
	go func() {
		for !IsClosed(p.silent) {
			err := raw.Read(func(fd uintptr) bool { return p.copyOnce(fd) || IsClosed(p.silent) })
			if err != nil {
				return
			}
		}
	}()
	return p
}

// copyOnce does not wait, and reports whether there may be more.
func (p *outputPipe) copyOnce(fd uintptr) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if IsClosed(p.silent) {
		return false
	}
	n, err := syscall.Read(int(fd), p.buffer)
	switch {
	case errors.Is(err, syscall.EINTR):
		return true
	case errors.Is(err, syscall.EAGAIN):
		return false
	case n <= 0:
		close(p.silent)
		return false
	}
	_, _ = p.to.Write(p.buffer[:n]) // the job must not block because we cannot keep its output
	return true
}

func (p *outputPipe) flush() {
	_ = p.raw.Control(func(fd uintptr) { // fails once it is closed
		for range flushReads {
			if !p.copyOnce(fd) {
				return
			}
		}
	})
}

func (p *outputPipe) close() {
	p.flush()
	_ = p.file.Close() // it was only read
}

// Abandon is Close for a job that may have left a daemon. If that still holds
// the output, cat takes over the reading, or the daemon would die of SIGPIPE.
func (j *Job) Abandon() {
	defer j.Close()
	j.Flush()
	if IsClosed(j.output.silent) {
		return
	}
	var copied int
	var err error
	syscall.ForkLock.RLock()
	_ = j.output.raw.Control(func(fd uintptr) { // it is open until Close
		copied, err = syscall.Dup(int(fd))
		syscall.CloseOnExec(copied)
	})
	syscall.ForkLock.RUnlock()
	if err != nil {
		return
	}
	// The copy shares its mode with the original, whose reader has to stop first.
	j.Close()
	_ = syscall.SetNonblock(copied, false) // at worst cat ends early
	input := os.NewFile(uintptr(copied), "output")
	defer input.Close()
	cat := exec.Command("cat")
	cat.Stdin = input
	cat.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if cat.Start() == nil {
		go func() { _ = cat.Wait() }() // it ends with the daemon
	}
}
