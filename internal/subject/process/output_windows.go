package process

import (
	"io"
	"os"
	"time"
)

// drainFor is how long output is waited for once a job has ended.
const drainFor = 200 * time.Millisecond

// outputPipe copies a job's output.
type outputPipe struct {
	// silent closes when nobody is left to write.
	silent chan struct{}
}

func copyOutput(file *os.File, to io.Writer) *outputPipe {
	p := &outputPipe{silent: make(chan struct{})}
	go func() {
		defer close(p.silent)
		defer file.Close()
		_, _ = io.Copy(to, file) // ends with the pipe
	}()
	return p
}

// flush does nothing, since a pipe here cannot be read without waiting.
func (p *outputPipe) flush() {}

func (p *outputPipe) close() {
	select {
	case <-p.silent:
	case <-time.After(drainFor):
	}
}

// Abandon is Close for a job that may have left a daemon.
func (j *Job) Abandon() { j.Close() }
