package play

import (
	"context"
	"time"
)

const (
	// backlogPoll is the shortest pause between two readings while a backlog is sent.
	backlogPoll = 5 * time.Millisecond
	// backlogRest is how many times as long as a reading took the next one waits, so
	// that a slow source does not slow the receiver that is being measured.
	backlogRest = 4
)

// sendBacklog makes the attempts that are due, and reads a source meanwhile. If it
// were read only afterwards, the first event would seem to have waited for the last.
func (p *Player) sendBacklog(ctx context.Context) error {
	sent := make(chan error, 1)
	go func() { sent <- p.engine.Settle(ctx) }()
	for pause := backlogPoll; ; {
		select {
		case err := <-sent:
			return err
		case <-time.After(pause):
		}
		began := time.Now()
		_ = p.read(ctx, true, p.watch.handled == nil) // the wait that follows reports a source that fails
		pause = max(backlogPoll, backlogRest*time.Since(began))
	}
}
