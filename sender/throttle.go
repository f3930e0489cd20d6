package sender

import (
	"net/http"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// NamesTime reports whether an answer has a Retry-After that Sursa obeys.
func NamesTime(a *record.Attempt) bool {
	_, names := RetryAfter(a.Response, time.Time{})
	return names
}

// Throttled reports whether an answer may be that of a rate limiter which names no time.
func Throttled(a *record.Attempt) bool {
	busy := a.Status == http.StatusTooManyRequests || a.Status == http.StatusServiceUnavailable
	return busy && !NamesTime(a)
}
