package record

import (
	"fmt"

	"github.com/sursa-sim/sursa-sim/sender/simtime"
)

// PauseAfter is the number of failed attempts in a row that pauses a webhook.
const PauseAfter = 10

// Span writes a record's number of seconds as a short duration.
func Span(seconds float64) string { return simtime.Format(simtime.FromSeconds(seconds)) }

// Latency writes a record's number of milliseconds.
func Latency(ms float64) string {
	switch {
	case ms >= 1000:
		return fmt.Sprintf("%.1f s", ms/1000)
	case ms >= 10:
		return fmt.Sprintf("%.0f ms", ms)
	case ms >= 1:
		return fmt.Sprintf("%.1f ms", ms)
	}
	return fmt.Sprintf("%.2f ms", ms)
}

// Next says in a few words what follows the attempt, and why.
func (a *Attempt) Next() string {
	const paused = "webhook paused: 10 failures in a row"
	switch a.Outcome {
	case Succeeded:
		return "delivered"
	case Disabled:
		return "410 disables the webhook"
	case Exhausted:
		if a.Failures >= PauseAfter {
			return "exhausted; " + paused
		}
		if a.EventType == "webhook.test" {
			return "exhausted: a test event is not retried"
		}
		return "exhausted: no attempts left"
	case Right:
		return "right answer"
	case Wrong:
		return "wrong answer: expected " + a.Expected
	case Unverified:
		if a.Error != "" {
			return "unverified: it never arrived"
		}
		return "no verdict: the receiver asked for " + Span(a.RetryAfterS)
	}
	switch {
	case a.Failures >= PauseAfter:
		return paused
	case a.RetryAfterS > a.JitteredS:
		return fmt.Sprintf("retry in %s (Retry-After, instead of %s)", Span(a.WaitS), Span(a.JitteredS))
	case a.RetryAfterS > 0:
		return fmt.Sprintf("retry in %s (longer than Retry-After, %s)", Span(a.WaitS), Span(a.RetryAfterS))
	}
	return fmt.Sprintf("retry in %s (%s %+.0f%% jitter)", Span(a.WaitS), Span(a.NominalS), 100*(a.JitteredS/a.NominalS-1))
}
