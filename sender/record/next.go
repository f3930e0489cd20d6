package record

import "fmt"

// PauseAfter is the number of failed attempts in a row that pauses a webhook.
const PauseAfter = 10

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
