package api

import (
	"cmp"
	"sync"
)

// group lets concurrent callers share one run of a slow function, so that many
// changes cost one write to the disk.
type group struct {
	mu                sync.Mutex
	ended             sync.Cond
	started, finished uint64
	err               error
}

// do returns once a run of f that began after the call has ended. After a run
// has failed there is no other.
func (g *group) do(f func() error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	wanted := g.started + 1
	for g.finished < wanted && g.err == nil {
		if g.started > g.finished {
			g.ended.Wait()
			continue
		}
		g.started++
		g.mu.Unlock()
		err := f()
		g.mu.Lock()
		g.err = err
		if err == nil {
			g.finished++
		}
		g.ended.Broadcast()
	}
	if g.finished >= wanted {
		return nil
	}
	return g.err
}

// end waits for the run in progress. After it there is no other, and do returns reason.
func (g *group) end(reason error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.started > g.finished && g.err == nil {
		g.ended.Wait()
	}
	g.err = cmp.Or(g.err, reason)
}
