package play

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/path"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// traffic shows the receiver's operations and answers to one observer at a time.
// They come on many goroutines, and the Player's own waits for them with await.
type traffic struct {
	// mu also guards the observer's fields.
	mu       sync.Mutex
	observer observer
	// used holds the dependencies and services that have had any operation.
	used map[string]bool
	// workers holds those that have made any.
	workers map[string]bool
	// named holds the event ids that were in requests to any of them, since the last look.
	named   []string
	changed chan struct{}
}

// observer is a sampler, or a trap. Its methods run under the lock, and must not block.
type observer interface {
	// operation may return a channel, and the operation then waits for a ruling from it.
	operation(op *subject.Operation, replied bool) <-chan subject.Ruling
	attempt(*record.Attempt)
}

func newTraffic() *traffic {
	return &traffic{used: map[string]bool{}, workers: map[string]bool{}, changed: make(chan struct{}, 1)}
}

// with runs change under the lock, and wakes a wait.
func (t *traffic) with(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

// show sets the observer, which may be nil.
func (t *traffic) show(to observer) { t.with(func() { t.observer = to }) }

// trap returns the observer if that is a trap, or nil.
func (t *traffic) trap() *trap {
	t.mu.Lock()
	defer t.mu.Unlock()
	current, _ := t.observer.(*trap)
	return current
}

func (t *traffic) takeNamed() (ids []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	ids, t.named = t.named, nil
	return ids
}

// intercept is given to each dependency and service.
func (t *traffic) intercept(op *subject.Operation, replied bool) subject.Ruling {
	var ruling <-chan subject.Ruling
	named := anyEventID.Find(op.Request)
	t.with(func() {
		if named != nil && len(t.named) < mostNamed {
			t.named = append(t.named, string(named))
		}
		t.used[op.In] = true
		if op.IsByWorker() {
			t.workers[op.Process] = true
		}
		if t.observer != nil {
			ruling = t.observer.operation(op, replied)
		}
	})
	if ruling == nil {
		return subject.Pass
	}
	return <-ruling
}

func (t *traffic) attempt(a *record.Attempt) {
	t.with(func() {
		if t.observer != nil {
			t.observer.attempt(a)
		}
	})
}

// holds evaluates a condition under the lock.
func (t *traffic) holds(condition func() bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return condition()
}

// await waits for as long as left, which it asks under the lock after each change, is above zero.
func (t *traffic) await(ctx context.Context, left func() time.Duration) {
	for {
		t.mu.Lock()
		wait := left()
		t.mu.Unlock()
		if wait <= 0 {
			return
		}
		select {
		case <-t.changed:
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

// awaitUpTo waits until a condition holds, and reports whether it did within limit.
func (t *traffic) awaitUpTo(ctx context.Context, limit time.Duration, condition func() bool) bool {
	deadline := time.Now().Add(limit)
	t.await(ctx, func() time.Duration {
		if condition() {
			return 0
		}
		return time.Until(deadline)
	})
	return t.holds(condition)
}

// reader looks for one event in the operations that it is shown.
type reader struct {
	words protocol.Words
	// job holds the names that the web process has made up since the event was made.
	job  []string
	open map[*subject.Operation]*path.Operation
}

func newReader(words ...string) reader {
	return reader{words: protocol.Spell(words...), open: map[*subject.Operation]*path.Operation{}}
}

func readerOf(e *event) reader { return newReader(e.ID, e.mark, e.Object.ID) }

// read returns the same Operation for a command and for its reply.
func (r *reader) read(raw *subject.Operation, replied bool) *path.Operation {
	if !replied && !raw.IsByWorker() && len(r.job) < mostJobNames {
		r.job = append(r.job, raw.Coined...)
	}
	op := r.open[raw]
	if op == nil {
		op = &path.Operation{InRequest: r.words.In(raw.Request), JobInRequest: r.hasJob(raw.Request)}
	}
	op.Operation = *raw
	if !replied {
		op.Began, r.open[raw] = time.Now(), op
		return op
	}
	delete(r.open, raw)
	op.Ended, op.InReply, op.JobInReply = time.Now(), r.words.In(raw.Reply), r.hasJob(raw.Reply)
	return op
}

// mostJobNames bounds the search in a receiver that keeps making names up.
const mostJobNames = 64

func (r *reader) hasJob(message []byte) bool {
	return slices.ContainsFunc(r.job, func(name string) bool { return bytes.Contains(message, []byte(name)) })
}
