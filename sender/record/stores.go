package record

// The records in this file say what was seen and done in the receiver's stores.
// They hold the names of tables and keys, and no value but the stage of our own job.

// Place is a table, or a kind of key, in a dependency.
type Place struct {
	In   string `json:"in"`
	Name string `json:"name"`
}

// String words it, as in "cards (DATABASE_URL)".
func (p Place) String() string { return p.Name + " (" + p.In + ")" }

// Stored says where an ordinary event was found once it had been handled.
type Stored struct {
	EventID string  `json:"event_id"`
	Places  []Place `json:"places,omitempty"`
	// State is where it replaced the older event of its card. That stands for --state, unless the flag was given.
	State *Place `json:"state,omitempty"`
}

// Elapsed says that time has passed in the stores.
type Elapsed struct {
	// Step is set for the step elapse. Otherwise time passed to end a wait.
	Step bool `json:"step,omitempty"`
	// ByS is how far times were moved, and RealS the real time that it took.
	ByS   float64 `json:"by_s"`
	RealS float64 `json:"real_s"`
	// Places are where times of our events were moved.
	Places []Place `json:"places,omitempty"`
	// Unable says why the step could not let time pass.
	Unable string `json:"unable,omitempty"`
	Timed
}

// Leftover says what is in the stores of an event that was waited for in vain.
type Leftover struct {
	EventID string        `json:"event_id"`
	Left    LeftoverStage `json:"left"`
	Place   *Place        `json:"place,omitempty"`
	// Detail gives its stage in the receiver's words, as in "state running".
	Detail string `json:"detail,omitempty"`
	// Nameless is set for a job that names no event, and is only likely to be this one's.
	Nameless bool `json:"nameless,omitempty"`
	// Unread names the dependencies in which it could not be looked for.
	Unread []string `json:"unread,omitempty"`
	// AgedS is how far its times were moved, and WaitedS the real time since its 2xx.
	AgedS   float64 `json:"aged_s,omitempty"`
	WaitedS float64 `json:"waited_s"`
	// OnlyAtStart is set if it was handled in the end, but only because the receiver was started again.
	OnlyAtStart bool `json:"only_at_start,omitempty"`
}

// LeftoverStage is how far an event has come, going by the stores.
type LeftoverStage string

// What an event may have left.
const (
	LeftNothing LeftoverStage = "nothing"
	// LeftFinished: just what a finished event leaves.
	LeftFinished LeftoverStage = "finished"
	// LeftPending: something that a finished event does not.
	LeftPending LeftoverStage = "pending"
	// LeftGivenUp: it lies among the jobs that are not tried again.
	LeftGivenUp LeftoverStage = "given-up"
	// LeftUnknown: the stores do not tell a lost event from one that waits.
	LeftUnknown LeftoverStage = "unknown"
)

// Kind implements Record.
func (*Stored) Kind() string { return "stored" }

// Kind implements Record.
func (*Elapsed) Kind() string { return "elapsed" }

// Kind implements Record.
func (*Leftover) Kind() string { return "leftover" }
