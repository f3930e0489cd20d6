package subject

import (
	"context"
	"sync"

	"github.com/sursa-sim/sursa-sim/internal/shell"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// breakage knows whether the hook break is in force, which only a mend that succeeds undoes.
type breakage struct {
	mend Command
	// byHand is the command of mend, as the user would type it here.
	byHand string

	mu     sync.Mutex
	broken bool
	// failure says how the latest mend went wrong.
	failure string
}

// watch makes the hooks break and mend keep b up to date.
func (b *breakage) watch(hooks map[string]Command, mendLine, dir string) {
	breakHook, mendHook := hooks["break"], hooks["mend"]
	if breakHook == nil {
		return
	}
	b.byHand = mendLine
	if dir != "" {
		b.byHand = "cd " + shell.Quote(dir) + " && " + mendLine
	}
	hooks["break"] = func(ctx context.Context) (*record.Process, error) {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		b.set(true, "")
		return breakHook(ctx)
	}
	b.mend = func(ctx context.Context) (*record.Process, error) {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		// Once begun it is not interrupted, since half a mend may be worse than none.
		result, err := mendHook(context.WithoutCancel(ctx))
		switch {
		case err != nil:
			b.set(b.isBroken(), err.Error())
		case result.Change == record.Failed:
			b.set(b.isBroken(), result.How+onNextLine(result.Output))
		default:
			b.set(false, "")
		}
		return result, err
	}
	hooks["mend"] = b.mend
}

func (b *breakage) set(broken bool, failure string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.broken, b.failure = broken, failure
}

func (b *breakage) isBroken() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.broken
}

func (b *breakage) mendAtLast() {
	if b.isBroken() {
		_, _ = b.mend(context.Background()) // Unmended tells how it went
	}
}

// Unmended says that the hook break is still in force, and how to undo it. It is
// empty if nothing is broken.
func (o *Opened) Unmended() string {
	b := &o.breakage
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.broken {
		return ""
	}
	why := "--hook mend has not finished"
	if b.failure != "" {
		why = "--hook mend failed: " + b.failure
	}
	return why + "\nWhat --hook break took away is still broken. To mend it, run:\n  " + b.byHand
}
