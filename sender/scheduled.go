package sender

import "time"

// Jitter is the share by which a scheduled wait varies, either way.
const Jitter = jitter

// ScheduledWait returns the nominal wait after a failed attempt, counted from 1,
// or zero if no attempt follows that one.
func ScheduledWait(attempt int) time.Duration {
	if attempt < 1 || attempt > len(waits) {
		return 0
	}
	return waits[attempt-1]
}
