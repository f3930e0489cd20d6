package report

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	spoolBytes = 1 << 20
	// A reader that does not take spoolPiece within spoolPatience has stalled.
	spoolPiece    = 64 << 10
	spoolPatience = time.Second
)

// Spool is a writer of whole lines for a server, which must go on when nobody
// reads its output. A reader that keeps reading gets every line. For one that has
// stalled, the lines past 1 MiB are dropped, and a notice says so.
type Spool struct {
	out    io.Writer
	notice func(dropped int) []byte

	mu      sync.Mutex
	waiting []byte
	dropped int
	stalled bool
	err     error
	// taken is closed when the piece that is being written has been; nil if none is.
	taken chan struct{}
}

// NewSpool returns a Spool in front of out, with TextNotice or LagNotice.
func NewSpool(out io.Writer, notice func(dropped int) []byte) *Spool {
	return &Spool{out: out, notice: notice}
}

// TextNotice stands for dropped lines of text.
func TextNotice(dropped int) []byte {
	return fmt.Appendf(nil, "[%d lines were dropped, since they were not read in time; --journal keeps everything]\n", dropped)
}

// LagNotice stands for dropped records.
func LagNotice(dropped int) []byte {
	line, _ := record.AppendJSON(nil, &record.Lag{Missed: dropped}) // a number always encodes
	return append(line, '\n')
}

// Write implements io.Writer. Its error is that of an earlier write.
func (s *Spool) Write(lines []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.awaitReader(func() bool { return len(s.waiting) < spoolBytes })
	if len(s.waiting) >= spoolBytes {
		s.dropped += bytes.Count(lines, []byte{'\n'})
		return len(lines), s.err
	}
	s.waiting = append(s.waiting, lines...)
	if s.taken == nil {
		s.taken = make(chan struct{})
		go s.drain()
	}
	return len(lines), s.err
}

// awaitReader waits, with the lock released, until done or until the reader stalls.
func (s *Spool) awaitReader(done func() bool) {
	for !done() && !s.stalled && s.taken != nil {
		taken := s.taken
		s.mu.Unlock()
		select {
		case <-taken:
		case <-time.After(spoolPatience):
		}
		s.mu.Lock()
		s.stalled = s.taken == taken
	}
}

func (s *Spool) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.waiting) > 0 && s.err == nil {
		piece := s.waiting[:min(len(s.waiting), spoolPiece)]
		s.mu.Unlock()
		_, err := s.out.Write(piece)
		s.mu.Lock()
		s.waiting, s.stalled, s.err = s.waiting[len(piece):], false, err
		if s.dropped > 0 {
			s.waiting, s.dropped = append(s.waiting, s.notice(s.dropped)...), 0
		}
		close(s.taken)
		s.taken = make(chan struct{})
	}
	s.taken = nil
}

// Close waits until all is written, or the reader stalls. It returns the error of a write.
func (s *Spool) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.awaitReader(func() bool { return len(s.waiting) == 0 })
	return s.err
}
