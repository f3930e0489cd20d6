package api

import (
	"context"
	"runtime/debug"
	"time"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	sweepEvery = time.Second
	// manyDropped is how many expired items it takes to force a garbage collection. An
	// idle process would otherwise keep their memory for minutes.
	manyDropped = 5000
)

// sweep forgets what has expired, and commits the attempts that have only been
// saved. It can ignore errors, because a failed commit ends Run.
func (s *Server) sweep(ctx context.Context) {
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			_ = s.expire()
			if s.unsynced.Load() {
				_ = s.commit()
			}
		}
	}
}

// expire forgets what is more than 30 days old. A pending delivery does not
// expire, and neither does its event.
func (s *Server) expire() error {
	dropped := 0
	s.changing.Lock()
	s.inspect(func(v sender.View) {
		now := v.Now()
		for _, w := range s.webhooks {
			n := 0
			for n < len(w.deliveries) && w.deliveries[n].State != record.Pending && expired(w.deliveries[n].Changed, now) {
				n++
			}
			s.dropDeliveries(w, n)
			dropped += n
		}
		s.feed.dropWhile(func(e *event) bool { return expired(e.arrived, now) }, func(e *event) {
			s.release(e)
			dropped++
		})
		dropped += s.dropReplies(func(r *savedReply) bool { return expired(r.At, now) })
	})
	s.changing.Unlock()
	if dropped == 0 {
		return nil
	}
	defer freeMemory(dropped)
	return s.commit()
}

// freeMemory returns the memory of what was dropped to the system.
func freeMemory(dropped int) {
	if dropped >= manyDropped {
		debug.FreeOSMemory()
	}
}
