package report

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	spoolBytes = 1 << 20
	// spoolPatience is how long Close waits for a reader.
	spoolPatience = time.Second
)

// Spool is a writer of whole lines that never blocks, so that a pipe which
// nobody reads cannot stall deliveries. Past 1 MiB it drops lines, and says so.
type Spool struct {
	out     io.Writer
	mu      sync.Mutex
	waiting []byte
	dropped int
	err     error
	// idle is closed when the goroutine that writes has ended; nil if none runs.
	idle chan struct{}
}

// NewSpool returns a Spool in front of out.
func NewSpool(out io.Writer) *Spool { return &Spool{out: out} }

// Write implements io.Writer. Its error is that of an earlier write.
func (s *Spool) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) >= spoolBytes {
		s.dropped++
		return len(line), s.err
	}
	if s.waiting = append(s.waiting, line...); s.idle == nil {
		s.idle = make(chan struct{})
		go s.drain()
	}
	return len(line), s.err
}

func (s *Spool) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.waiting) > 0 && s.err == nil {
		batch := s.waiting
		if s.dropped > 0 {
			batch = fmt.Appendf(batch, "[%d lines were dropped, since they were not read in time; --journal keeps everything]\n", s.dropped)
		}
		s.waiting, s.dropped = nil, 0
		s.mu.Unlock()
		_, err := s.out.Write(batch)
		s.mu.Lock()
		s.err = err
	}
	close(s.idle)
	s.idle = nil
}

// Close gives what is waiting a moment to be written.
func (s *Spool) Close() {
	s.mu.Lock()
	idle := s.idle
	s.mu.Unlock()
	if idle != nil {
		select {
		case <-idle:
		case <-time.After(spoolPatience):
		}
	}
}
