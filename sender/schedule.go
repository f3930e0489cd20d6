package sender

import (
	"errors"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/simtime"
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

// DefaultRealWait is the longest Retry-After that is also waited out in real time.
const DefaultRealWait = time.Minute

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
	granted := min(asked, max(longest, DefaultRealWait)*3/2-p.spent)
	p.spent += granted
	return granted
}

// maxLead, in seconds, keeps the timestamp of an event that is repeated hundreds
// of times well inside the receiver's five minutes.
const maxLead = 120

// stamps gives each repeat of an event a later timestamp than the one before,
// as the real waits would. It forgets an event once the wall clock has passed it.
type stamps struct {
	second int64
	last   map[string]int64
}

func (s *stamps) next(eventID string, wall time.Time) int64 {
	now := wall.Unix()
	if now != s.second || s.last == nil {
		ahead := make(map[string]int64, len(s.last)) // the next second will likely be as busy
		for id, stamp := range s.last {
			if stamp >= now {
				ahead[id] = stamp
			}
		}
		s.second, s.last = now, ahead
	}
	stamp := min(max(now, s.last[eventID]+1), now+maxLead)
	s.last[eventID] = stamp
	return stamp
}

// FirstSequence returns a sequence that is above those of earlier runs of up
// to a hundred events a second. It counts hundredths of a second, and so starts
// again every 231 days in order to fit 31 bits.
func FirstSequence(wall time.Time) int64 {
	const (
		epoch = 1_798_000_000_000 // Unix milliseconds
		turn  = 2_000_000_000
	)
	return ((wall.UnixMilli()-epoch)/10%turn+turn)%turn + 1000
}

// deadline is a moment at which a webhook has a retry due.
type deadline struct {
	at   simtime.Time
	hook *hook
	// since is when the wait began, on the wall clock.
	since time.Time
}

// deadlines is a heap, earliest first. An entry that no longer matches its
// webhook is dropped when it comes to the top.
type deadlines []deadline

func (d deadlines) Len() int           { return len(d) }
func (d deadlines) Less(i, j int) bool { return d[i].at < d[j].at }
func (d deadlines) Swap(i, j int)      { d[i], d[j] = d[j], d[i] }

func (d *deadlines) Push(x any) {
	if entry, ok := x.(deadline); ok {
		*d = append(*d, entry)
	}
}

func (d *deadlines) Pop() any {
	last := len(*d) - 1
	entry := (*d)[last]
	(*d)[last], *d = deadline{}, (*d)[:last]
	return entry
}
