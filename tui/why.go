package tui

import (
	"fmt"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// why says in one sentence what Sursa does after an attempt, and for what reason.
func why(a *record.Attempt) string {
	answer := a.Answer()
	switch a.Outcome {
	case record.Succeeded:
		return answer + " is a 2xx, so the delivery is done and the next in the queue may go."
	case record.Disabled:
		return "410 says that the receiver is gone for good, so Sursa disables the webhook and cancels what waits."
	case record.Right:
		return fmt.Sprintf("This extra request (%s) needs %s and got it; it is neither retried nor counted.", a.Injected, a.Expected)
	case record.Wrong:
		return fmt.Sprintf("This extra request (%s) needs %s but got %s, which is the receiver's fault; it is not retried.", a.Injected, a.Expected, answer)
	case record.Unverified:
		return fmt.Sprintf("This extra request (%s) got %s, which shows nothing about how the receiver treats it.", a.Injected, answer)
	}
	failure := failureWords(a)
	switch {
	case a.Failures >= record.PauseAfter:
		return failure + ", and with ten failures in a row Sursa pauses the webhook, tells its administrators and keeps its events for a resume."
	case a.Outcome == record.Exhausted:
		return failure + ", and no attempt is left, so Sursa gives this delivery up and goes on to the next."
	case a.RetryAfterS > a.JitteredS && a.RetryAfterS >= sender.MaxRetryAfter.Seconds():
		return fmt.Sprintf("%s, and Sursa heeds its Retry-After up to a limit of %s, so it waits that long instead of %s.", failure, record.Span(a.WaitS), record.Span(a.JitteredS))
	case a.RetryAfterS > a.JitteredS:
		return fmt.Sprintf("%s, and its Retry-After is longer than the scheduled %s, so Sursa waits the %s that it asks for.", failure, record.Span(a.JitteredS), record.Span(a.WaitS))
	case a.RetryAfterS > 0:
		return fmt.Sprintf("%s, and a Retry-After of %s cannot shorten the schedule, so Sursa waits %s.", failure, record.Span(a.RetryAfterS), record.Span(a.WaitS))
	}
	return fmt.Sprintf("%s, so Sursa tries again in %s: the scheduled %s, varied by up to 20%%.", failure, record.Span(a.WaitS), record.Span(a.NominalS))
}

func failureWords(a *record.Attempt) string {
	switch {
	case a.Injected == sender.LostAnswer:
		return "The receiver's 2xx was lost on its way back (simulated)"
	case a.Injected == sender.Outage:
		return "The receiver is out of reach (simulated)"
	case a.Error == record.ErrTimeout:
		return "No answer came in time"
	case a.Error != "":
		return "There was no answer (" + a.Answer() + ")"
	case a.Response != nil && a.Response.Headers.Get("Retry-After") != "" && a.RetryAfterS == 0:
		return a.Answer() + " is not a 2xx (a Retry-After counts only on 429 or 503, as seconds or a date to come)"
	case a.Status/100 == 3:
		return a.Answer() + " is a redirect, which Sursa does not follow"
	}
	return a.Answer() + " is not a 2xx"
}
