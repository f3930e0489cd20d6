package play

import (
	"context"
	"net/http"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// drain makes every attempt that is still to come. Nine skipped waits take 8 ms, in
// which no pool reconnects and no limiter refills, so a receiver that needs real
// time is given that before each retry.
func (p *Player) drain(ctx context.Context) error {
	output := time.Now()
	for {
		failed, err := p.attemptWhatIsDue(ctx)
		if err != nil {
			return err
		}
		if failed == nil || failed.Outcome != record.Retry {
			break
		}
		waited, err := p.awaitRetry(ctx, failed)
		if err != nil {
			return err
		}
		if !waited {
			break
		}
		p.engine.Skip()
	}
	if err := p.engine.Drain(ctx); err != nil {
		return err
	}
	if a := p.receiver().Delivery; a != nil && !a.Simulated() && (a.Status/100 == 5 || a.Error != "") {
		p.recordOutput(ctx, output)
	}
	return nil
}

// attemptWhatIsDue returns the last attempt, if that failed at the receiver.
func (p *Player) attemptWhatIsDue(ctx context.Context) (*record.Attempt, error) {
	if err := p.engine.Settle(ctx); err != nil {
		return nil, err
	}
	a := p.receiver().Delivery
	if a == nil || a.Accepted() || a.Simulated() {
		return nil, nil
	}
	// A paused webhook makes no retry.
	if w, ok := p.engine.Webhook(a.WebhookID); !ok || w.State != record.Active {
		return nil, nil
	}
	return a, nil
}

// awaitRetry gives the receiver real time before the attempt after failed, and
// reports whether it did.
func (p *Player) awaitRetry(ctx context.Context, failed *record.Attempt) (bool, error) {
	r := p.receiver()
	if !r.Faulted && !r.Recovering && p.traffic.trap() == nil {
		// Only a 502 is surely a proxy's, where a scenario may expect the receiver's own 503.
		limit := p.patienceFor(failed)
		if limit == 0 || !p.focused() && failed.Status != http.StatusBadGateway {
			return false, nil
		}
		return true, sleep(ctx, shareOf(limit, failed.Attempt))
	}
	if len(p.broken) > 0 || r.Unrecovered || p.isHalting() {
		return false, nil
	}
	if err := p.reviveAfterFault(ctx); err != nil || failed.Attempt == 1 {
		return true, err // the fault caused that answer, so its Retry-After is not waited out
	}
	began := time.Now()
	id, err := p.AwaitServing(ctx, p.settle(true))
	if err != nil || id == "" {
		p.Announce(record.Unrecovered)
		return false, err
	}
	p.ageBeforeRetry(ctx, failed)
	if err := p.hurry(ctx); err != nil {
		return false, err
	}
	asked := min(simtime.FromSeconds(failed.RetryAfterS), p.settle(true)/2)
	return true, sleep(ctx, max(shareOf(p.settle(true), failed.Attempt), asked)-time.Since(began))
}

// shareOf returns the pause after an attempt, such that each is about four times
// the one before, and all eight add up to limit.
func shareOf(limit time.Duration, attempt int) time.Duration {
	return limit * 3 / 4 >> (2 * (sender.MaxAttempts - 1 - attempt))
}
