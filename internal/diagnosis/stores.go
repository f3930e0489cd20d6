package diagnosis

// These go with the advice for a lost event, by what the receiver's stores show of it.
const (
	// LostOrLeased and IfLeased are for an event that may be where time could not be made to pass.
	LostOrLeased = "The event is lost, or waiting for a lease or a backoff."
	IfLeased     = "If it is only waiting, give its queue with --dependency so that time can pass there, or raise --settle."
	OnlyAtStart  = "Only a restart takes such an event up again."
)

// GivenUp is for a job that lies among those which are not tried again.
var GivenUp = Advice{
	Cause: "The job was given up: it has no retries, or too few.",
	Fix:   "Have the queue try a failed job again, for hours and with a backoff. Many queues make only one attempt unless they are told otherwise.",
}
