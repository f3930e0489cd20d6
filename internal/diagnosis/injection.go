package diagnosis

import (
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// OfInjection explains an extra request that did not get its right answer.
func OfInjection(a *record.Attempt) Diagnosis {
	const window = "Answer 400 when the timestamp is more than 5 minutes from your clock, in either direction."
	got := "The " + a.Injected + " request got " + a.Answer()
	switch {
	case a.Outcome == record.Unverified && a.Error == "":
		return Diagnosis{Cause: got + " with a Retry-After that was not waited out, so its answer is unknown.", Fix: "Raise --real-wait, or let the webhook route through the rate limiter."}
	case a.Error != "":
		return ofError(a)
	case a.Injected == sender.Duplicate:
		return Diagnosis{Cause: got + ". Sursa repeats an event whose answer was lost, and would go on retrying this one for three days.", Fix: "Answer 2xx to an event id that you have stored already, and do nothing else."}
	case a.Injected != sender.Stale && a.Injected != sender.Future && a.Injected != sender.Forged:
		return OfAnswer(a)
	case !a.Accepted():
		return Diagnosis{Cause: got + ", which is not a plain refusal.", Fix: "Catch the verifier's error and answer 400 or 401. Never answer 410: it disables the webhook."}
	case a.Injected == sender.Forged:
		return Diagnosis{Cause: "The receiver accepted a request signed with another secret: anyone can send it events.", Fix: "Verify a signature over the raw body, and answer 400 or 401 if none matches."}
	case a.Injected == sender.Stale:
		return Diagnosis{Cause: "The receiver accepted a request signed 10 minutes ago: a recorded delivery can be replayed.", Fix: window}
	}
	return Diagnosis{Cause: "The receiver accepted a request dated 10 minutes ahead: it checks the timestamp one way, or not at all.", Fix: window}
}
