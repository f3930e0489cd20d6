package soak

import (
	"context"
	"fmt"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// firstBacklog is small, so that a slow receiver is not buried before its rate is known.
	firstBacklog, mostBacklog = 50, 5000
	// fullBacklog is what one process must take, since leaks and page limits lie near 1,000.
	fullBacklog = 1200
	// leastBacklogTime is what even a short soak spends on reaching that.
	leastBacklogTime = 10 * time.Second
)

// playBacklog plays one, and learns the receiver's rate from it.
func (s *Soak) playBacklog(ctx context.Context, count int) error {
	began := time.Now()
	err := s.play(ctx, backlogPart, s.calm(count))
	s.perSecond = float64(count) / time.Since(began).Seconds()
	return err
}

func (s *Soak) timeFor(events int) time.Duration {
	return time.Duration(float64(events) / s.perSecond * float64(time.Second))
}

// backlogTime is the time that is kept for playBacklogs.
func (s *Soak) backlogTime() time.Duration {
	return min(s.timeFor(2*fullBacklog+mostBacklog), s.For/2)
}

// playBacklogs plays ever larger ones for a third of the time, or for half of it if
// a full one takes that long. Then it has a reconciliation find a full one.
func (s *Soak) playBacklogs(ctx context.Context) error {
	full := fullBacklog
	if processes := s.player.Subject.Processes; processes != nil {
		full *= processes.Instances()
	}
	end, latest := time.Now().Add(s.For/3), time.Now().Add(max(s.For/2, s.leastForBacklog))
	fits := func(until time.Time) int { return int(s.perSecond * time.Until(until).Seconds()) }
	count := firstBacklog
	for {
		// Much of a small backlog's time is the same for any, so a larger one may show a better rate.
		next := fits(latest) / 4
		if count >= full {
			next = min(mostBacklog, fits(end))
		} else if fits(latest) >= full {
			next = full
		}
		if next <= count {
			break
		}
		count = next
		if err := s.playBacklog(ctx, count); err != nil || s.stopped {
			return err
		}
	}
	if s.perSecond >= largeBurst {
		s.burst = largeBurst
	}
	reconciles := s.player.Judge().Has(scenarios.NeedReconcile)
	if count >= full && reconciles {
		return s.play(ctx, feedPart, s.missed(fullBacklog))
	}
	if count < full {
		needed := 3 * s.timeFor(full)
		s.keep(tooShort(backlogPart, count, full, needed))
		if reconciles {
			s.keep(tooShort(feedPart, count, full, needed))
		}
	}
	return nil
}

func tooShort(p part, count, full int, needed time.Duration) *record.Result {
	return &record.Result{
		ID: p.id, Name: p.name, Status: record.Unverified, Gap: record.Untried,
		Cause: fmt.Sprintf("There was time for a backlog of only %d events. It takes %d to show a leak or a page limit.", count, full),
		Fix:   "Give --for " + simtime.Format(needed.Truncate(time.Minute)+time.Minute) + ".",
	}
}
