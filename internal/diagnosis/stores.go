package diagnosis

import "github.com/sursa-sim/sursa-sim/sender/record"

// These go with the advice for a lost event, by what the receiver's stores show of it.
const (
	// LostOrLeased and IfLeased are for an event that may be where time could not be made to pass.
	LostOrLeased = "The event is lost, or waiting for a lease or a backoff."
	IfLeased     = "If it is only waiting, raise --settle, or add any queue that is not a --dependency yet, so that time can pass there."
	// OrSkipped and IfSkipped are for an event whose card was saved, and the rest of whose work was not done.
	OrSkipped   = "Or it was tried again, found its own card saved, and skipped the rest as not newer."
	IfSkipped   = "Let the check of age guard only the card's write."
	OnlyAtStart = "Only a restart takes such an event up again."
)

// Dropped returns the advice for a job that a fault has ended, by what it has left. It
// is empty if that does not tell more than the problem's own advice.
func Dropped(p Problem, left record.LeftoverStage) Advice {
	const neverBack = "The receiver had answered 2xx when the error came, and never came back to the event: "
	const neverAgain = "The receiver had answered 2xx when it was stopped, and did not take the event up again: "
	switch {
	case left == record.LeftGivenUp:
		return Advice{
			Cause: "The job failed and was given up: it has no retries, or too few.",
			Fix:   "Have the queue try a failed job again, for hours and with a backoff. Many queues make only one attempt unless they are told otherwise.",
		}
	case p == Swallowed && left == record.LeftFinished:
		return Advice{
			Cause: "The event's id was stored and its work was not, and the receiver answered 2xx: it swallows the error, " +
				"or tried again and took the event for a duplicate, since the id is marked as seen apart from the work.",
			Fix: "Store the id and the work in one transaction, or the whole event as pending. Answer 500 or 503 on any error.",
		}
	case p == LostByWorker && left == record.LeftFinished:
		return Advice{
			Cause: neverBack + "the worker marks it done, though its work has failed.",
			Fix:   "Let every error fail the job, that of COMMIT too, and mark the job as done only with its work or after it.",
		}
	case p == LostByWorker && left == record.LeftPending:
		return Advice{
			Cause: neverBack + "it is still stored, but its job was dropped or its claim is never freed.",
			Fix:   "Try a failed job again, and let a claim run out. Some queues lose a job as they pop it, so also queue again, on a timer, what has been stored for minutes and is not done.",
		}
	case p == LostInCrash && left == record.LeftFinished:
		return Advice{
			Cause: neverAgain + "it was marked as seen or done before its work.",
			Fix:   "Mark an event as done only with its work or after it, and keep its job until then.",
		}
	case p == LostInCrash && left == record.LeftPending:
		return Advice{
			Cause: neverAgain + "it is still stored, but its job was taken off the queue, or it is left marked as being worked on.",
			Fix:   "Remove a job only after its work, and let a claim run out. Or queue again, on a timer, what has been stored for minutes and is not done.",
		}
	}
	return Advice{}
}
