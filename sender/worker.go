package sender

import (
	"context"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// worker is the state of the goroutine that serves one webhook. It runs only
// while something is due, and does its own I/O, so that a run of deliveries
// needs no handover between goroutines.
type worker struct {
	running bool
	// sending is set while the head of the queue is in use outside the lock.
	sending bool
	client  wire.Client
	// interrupt ends a real wait early.
	interrupt chan struct{}
}

// dispatch starts the worker of h if it has something due.
func (e *Engine) dispatch(h *hook) {
	if h.worker.running || h.dueAt() > e.m.now || e.ctx.Err() != nil {
		return
	}
	if e.clock.pace != Real {
		e.move(0, simtime.Never) // only idle time is skipped
	}
	h.worker.running = true
	e.busy++
	e.workers.Go(func() { e.work(h) })
}

// work is the one retry loop.
func (e *Engine) work(h *hook) {
	wall := e.lock()
	defer e.mu.Unlock()
	for e.ctx.Err() == nil {
		j, ok := e.m.next(h, wall)
		if !ok {
			break
		}
		if !j.until.IsZero() {
			_ = e.pause(e.ctx, h, j.delivery, j.until.Sub(wall)) // the loop looks at e.ctx
			wall = e.lock()
			continue
		}
		h.worker.sending = true
		at := e.m.now
		e.mu.Unlock()
		a, err := e.perform(h, j)
		wall = e.lock()
		h.worker.sending = false
		if a != nil {
			a.ElapsedS, a.Scenario = at.Seconds(), h.Scenario
			e.m.finish(h, j, a, wall)
			if e.config.Barrier != nil {
				e.mu.Unlock()
				err = e.config.Barrier()
				wall = e.lock()
			}
		}
		if err != nil {
			e.stop(err)
		}
	}
	if h.State == record.Deleted {
		h.worker.client.Close()
	}
	h.worker.running = false
	if e.busy--; e.busy == 0 || h.dueAt() != simtime.Never {
		e.notify()
	}
}

// perform does a job. If that is an attempt, it returns the record of it.
func (e *Engine) perform(h *hook, j job) (*record.Attempt, error) {
	if j.injection != "" && j.answer == nil {
		_, err := e.probe(e.ctx, h, injection(j.injection, j.delivery))
		return nil, err
	}
	req := NewRequest(j.target, j.delivery, j.timestamp, j.secrets, e.config.Headers)
	if j.answer != nil {
		return e.attempt(j.delivery, req, j.secrets, *j.answer), nil
	}
	answer, err := h.worker.client.Do(e.ctx, &req.Request)
	if err != nil {
		return nil, err
	}
	return e.attempt(j.delivery, req, j.secrets, answer), nil
}

// pause waits out a Retry-After in real time. It takes over the lock under which
// the wait was decided, so that no stopWaiting is missed, and releases it.
func (e *Engine) pause(ctx context.Context, h *hook, d *Delivery, length time.Duration) error {
	if h.worker.interrupt == nil {
		h.worker.interrupt = make(chan struct{})
	}
	interrupt := h.worker.interrupt
	e.emit(&record.Wait{WebhookID: h.ID, DeliveryID: d.ID, RealS: simtime.Seconds(length)})
	e.mu.Unlock()
	select {
	case <-time.After(length):
	case <-interrupt:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// stopWaiting ends the real wait of h, if it is in one.
func (h *hook) stopWaiting() {
	h.notBefore = time.Time{}
	if h.worker.interrupt != nil {
		close(h.worker.interrupt)
		h.worker.interrupt = nil
	}
}
