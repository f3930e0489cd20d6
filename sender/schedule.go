package sender

import (
	"errors"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Sursa's figures (guide §4, §5 and §8).
const (
	MaxAttempts    = 9
	DefaultTimeout = 10 * time.Second
	MaxRetryAfter  = 24 * time.Hour
	DefaultOverlap = 24 * time.Hour
	MaxOverlap     = 168 * time.Hour

	// Jitter is the share by which a scheduled wait varies, either way.
	Jitter = 0.2
)

var waits = [MaxAttempts - 1]time.Duration{
	time.Minute, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 24 * time.Hour, 24 * time.Hour,
}

// ScheduledWait returns the nominal wait after a failed attempt, counted from 1,
// or zero if no attempt follows that one.
func ScheduledWait(attempt int) time.Duration {
	if attempt < 1 || attempt > len(waits) {
		return 0
	}
	return waits[attempt-1]
}

// defaultRealWait is the longest Retry-After that is also waited out in real time.
const defaultRealWait = time.Minute

// chance returns a number in [0, 1) that depends on its arguments alone. A
// shared generator would make a run depend on how its goroutines interleave.
func chance(seed uint64, webhook string, position int64, purpose int) float64 {
	name := fnv.New64a()
	_, _ = name.Write([]byte(webhook))
	inner := rand.NewPCG(seed, name.Sum64())
	mixed := rand.NewPCG(inner.Uint64(), uint64(position)<<8|uint64(purpose))
	return float64(mixed.Uint64()>>11) / (1 << 53)
}

// jittered varies a nominal wait by a draw from chance.
func jittered(nominal time.Duration, draw float64) time.Duration {
	return time.Duration(float64(nominal) * (1 + Jitter*(2*draw-1))).Round(time.Millisecond)
}

// RetryAfter returns how long a response asks Sursa to wait, at most 24 hours.
// It reports false if the response asks nothing that Sursa heeds.
func RetryAfter(resp *record.Response, wall time.Time) (time.Duration, bool) {
	if resp == nil || resp.Status != http.StatusTooManyRequests && resp.Status != http.StatusServiceUnavailable {
		return 0, false
	}
	value := resp.Headers.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(min(seconds, uint64(MaxRetryAfter/time.Second))) * time.Second, true
	}
	if date, err := http.ParseTime(value); err == nil {
		return min(max(date.Sub(wall), 0), MaxRetryAfter), true
	}
	return 0, false
}

// patience is how one delivery, or one extra request, spends real time on
// Retry-After: a receiver's rate limiter does not skip as our clock does.
type patience struct{ spent time.Duration }

// grant returns how much of asked to wait in real time, given the longest
// single wait. In all it grants one and a half times that, and at least 90 s.
func (p *patience) grant(asked, longest time.Duration) time.Duration {
	if asked > longest {
		return 0
	}
	granted := min(asked, max(longest, defaultRealWait)*3/2-p.spent)
	p.spent += granted
	return granted
}
