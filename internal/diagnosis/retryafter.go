package diagnosis

import (
	"net/http"
	"strconv"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// RetryAfterWords quotes an answer's Retry-After and says what Sursa makes of it.
func RetryAfterWords(a *record.Attempt) string {
	if a.Response == nil || a.Response.Headers.Get("Retry-After") == "" {
		return "no Retry-After"
	}
	quoted := "Retry-After: " + text.Excerpt(a.Response.Headers.Get("Retry-After"), 60)
	wait, valid := retryAfter(a)
	switch {
	case !valid:
		return quoted + ", which is neither whole seconds nor a date"
	case wait == sender.MaxRetryAfter:
		return quoted + ", which Sursa takes for " + simtime.Format(wait) + ", its longest wait"
	}
	return quoted + ", which is " + simtime.Format(wait)
}

// retryAfter reads the header as the sender does, whatever the answer's status.
func retryAfter(a *record.Attempt) (wait time.Duration, valid bool) {
	// A date is counted from the answer's own, or else from the request's timestamp.
	now, err := http.ParseTime(a.Response.Headers.Get("Date"))
	if err != nil {
		sent, _ := strconv.ParseInt(a.Request.Headers.Get(signature.TimestampHeader), 10, 64)
		now = time.Unix(sent, 0)
	}
	return sender.RetryAfter(&record.Response{Status: http.StatusTooManyRequests, Headers: a.Response.Headers}, now)
}

// ofAskingForTime explains a 429, or a 503 with a Retry-After.
func ofAskingForTime(a *record.Attempt) Diagnosis {
	d := Diagnosis{
		Cause: "The receiver keeps asking for time (" + a.Answer() + "). Each such answer is still a failed attempt.",
		Fix:   "Let the webhook route through the rate limiter, or raise --real-wait to wait out a longer Retry-After.",
	}
	if _, valid := retryAfter(a); !valid && a.Response.Headers.Get("Retry-After") != "" {
		d.Cause += " It sent " + RetryAfterWords(a) + ". That is invalid, so Sursa ignores it."
		d.Fix = "Round Retry-After up to whole seconds, or let the webhook route through the rate limiter."
	}
	return d
}
