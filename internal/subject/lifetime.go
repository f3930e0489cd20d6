package subject

import (
	"context"
	"errors"
	"sync"
)

var errClosed = errors.New("the receiver was closed")

// lifetime lets Close interrupt the calls that run commands, and wait for them.
type lifetime struct {
	ctx    context.Context
	cancel context.CancelFunc
	calls  sync.RWMutex
}

func newLifetime() *lifetime {
	l := new(lifetime)
	l.ctx, l.cancel = context.WithCancel(context.Background())
	return l
}

// enter returns a context for one call, and what to run when the call returns.
func (l *lifetime) enter(ctx context.Context) (_ context.Context, leave func()) {
	l.calls.RLock()
	ctx, cancel := context.WithCancelCause(ctx)
	if l.over() {
		cancel(errClosed)
	}
	stop := context.AfterFunc(l.ctx, func() { cancel(errClosed) })
	return ctx, func() {
		stop()
		cancel(nil)
		l.calls.RUnlock()
	}
}

func (l *lifetime) over() bool { return l.ctx.Err() != nil }

func (l *lifetime) end() {
	l.cancel()
	l.calls.Lock()
	defer l.calls.Unlock()
}
