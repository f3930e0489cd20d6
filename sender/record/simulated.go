package record

// The values of Attempt.Injected for which the answer is made up.
const (
	// InjectedOutage is a request that was not sent, as if the receiver were down.
	InjectedOutage = "outage"
	// InjectedAnswer is a request that was not sent, and got a scripted answer.
	InjectedAnswer = "answers"
	// InjectedLostAnswer is a request that the receiver accepted, and that is
	// recorded as a timeout.
	InjectedLostAnswer = "lost-answer"
)

// Simulated reports whether the answer is ours and not the receiver's.
func (a *Attempt) Simulated() bool { return a.Unsent() || a.Injected == InjectedLostAnswer }

// Unsent reports whether the request never went to the receiver.
func (a *Attempt) Unsent() bool { return a.Injected == InjectedOutage || a.Injected == InjectedAnswer }
