package describe

import (
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Why says what Sursa makes of an attempt's answer. What it does then is the
// attempt's Next.
func Why(a *record.Attempt) string {
	switch {
	case a.Outcome == record.Right:
		return "This extra request (" + a.Injected + ") needs " + a.Expected + "."
	case a.Extra():
		return "This extra request (" + a.Injected + ") is neither retried nor counted."
	case a.Outcome == record.Succeeded:
		return a.Answer() + " is a 2xx, so the next in the queue may go."
	case a.Outcome == record.Disabled:
		return "410 says that the receiver is gone for good."
	case a.Injected == sender.LostAnswer:
		return "The receiver's 2xx was lost on its way back (simulated)."
	case a.Injected == sender.Outage:
		return "The receiver is out of reach (simulated)."
	case a.Error == record.ErrTimeout:
		return "No answer came in time."
	case a.Error != "":
		return "There was no answer (" + a.Answer() + ")."
	case a.RetryAfterS >= sender.MaxRetryAfter.Seconds():
		return a.Answer() + " asks for time, which Sursa grants up to a limit of " + record.Span(a.RetryAfterS) + "."
	case a.RetryAfterS > 0:
		return a.Answer() + " asks for time. A Retry-After can lengthen a wait, and cannot shorten it."
	case a.Response != nil && a.Response.Headers.Get("Retry-After") != "":
		return a.Answer() + " is not a 2xx. A Retry-After counts only on 429 or 503, as seconds or a date to come."
	case a.Status/100 == 3:
		return a.Answer() + " is a redirect, which Sursa does not follow."
	}
	return a.Answer() + " is not a 2xx, so the attempt has failed."
}
