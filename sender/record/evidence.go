package record

// The records in this file are the evidence of check, run and soak: with the
// attempts, they hold all that a verdict is drawn from.

// Progress says how far a trial, which is one playing of a scenario, has come.
// The attempts since the last Progress belong to the step that it names.
type Progress struct {
	// Trial numbers the trials of a run from 1.
	Trial    int    `json:"trial"`
	Scenario string `json:"scenario"`
	Stage    Stage  `json:"stage"`
	// Step counts the scenario's steps from 0.
	Step int `json:"step,omitempty"`
	// WaitedS is set on an Observed whose wait was given up: the real time that it was given.
	WaitedS float64 `json:"waited_s,omitempty"`
	// Sentinel is the later event that was sent to mark the end of the receiver's
	// work, with Observed.
	Sentinel string `json:"sentinel,omitempty"`
	// Why and Gap go with Skipped.
	Why string `json:"why,omitempty"`
	Gap Gap    `json:"gap,omitempty"`
}

// Stage is a point in a trial.
type Stage string

// The stages of a trial.
const (
	Began Stage = "began"
	// Played follows each step.
	Played Stage = "played"
	// Lacked takes its place for a step that needs a flag which was not given.
	Lacked Stage = "lacked"
	// Observed ends a wait for the sources, before Step or after Ended.
	Observed Stage = "observed"
	// Ended follows the last step that was played.
	Ended Stage = "ended"
	// Halted: the receiver was found not to serve while this trial was in hand.
	Halted Stage = "halted"
	// Proven: a fresh receiver broke of this trial alone, and not of ordinary
	// deliveries. Suspected: it broke here, and that could not be tried.
	Proven    Stage = "proven"
	Suspected Stage = "suspected"
	// Resent: a rate limiter or a proxy may have answered the step's last request, so it is sent again.
	Resent Stage = "resent"

	// These take the place of Began: the trial is left out, needs a flag that was not
	// given, or has no receiver to be played on.
	Skipped    Stage = "skipped"
	Unequipped Stage = "unequipped"
	Unstarted  Stage = "unstarted"
)

// The stages of the run as a whole, which name no trial.
const (
	// RoundEnded follows trials that shared their waits.
	RoundEnded Stage = "round-ended"
	// Unrecovered and Throttled: the player has stopped waiting for the receiver to
	// recover from a fault, or for a rate limiter or a proxy to let requests through.
	Unrecovered Stage = "unrecovered"
	Throttled   Stage = "throttled"
	// Secretless and SecretGiven say how a step is about to start the receiver.
	Secretless  Stage = "secretless"
	SecretGiven Stage = "secret-given"
	// Afresh: the receiver gets a new start, with no trouble held against it.
	Afresh Stage = "afresh"
	// Forgotten: the trials so far have their results, and are no longer followed.
	Forgotten Stage = "forgotten"
	// Learned: ordinary events have had their time to show in each source.
	Learned Stage = "learned"
	// Mending: the hook mend is about to run.
	Mending Stage = "mending"
	// Closed: what has not happened by now is taken not to happen.
	Closed Stage = "closed"
	// Completed: nothing has cut the run short.
	Completed Stage = "completed"
)

// Event says that a trial, or a control, has made an event.
type Event struct {
	EventID   string `json:"event_id"`
	EventType string `json:"event_type"`
	ObjectID  string `json:"object_id"`
	// Trial is zero for a control event.
	Trial int `json:"trial,omitempty"`
	Step  int `json:"step,omitempty"`
	// CreatedAt is in Unix seconds.
	CreatedAt int64 `json:"created_at"`
	// Mark is the word in its title by which a source can show it, besides its id.
	Mark string `json:"mark,omitempty"`
	// Title is given if the scenario chose it.
	Title string `json:"title,omitempty"`
	// Note says how it differs from its fixture.
	Note string `json:"note,omitempty"`
	Test bool   `json:"test,omitempty"`
}

// Process says what happened to one of the user's commands.
type Process struct {
	// Name is "receiver" for --exec, "worker 1" and so on, "reconcile", or "hook NAME".
	Name     string        `json:"name"`
	Change   ProcessChange `json:"change"`
	ElapsedS float64       `json:"elapsed_s"`
	// How says in words how it ended, or why it did not start.
	How string `json:"how,omitempty"`
	// Output is the end of what it wrote.
	Output string `json:"output,omitempty"`
	// EventID is set if that is from the handling of one event.
	EventID string `json:"event_id,omitempty"`
}

// ProcessChange is what a Process record reports.
type ProcessChange string

// The changes of a process.
const (
	Started   ProcessChange = "started"
	Listening ProcessChange = "listening"
	// NotStarted: it ended, or never listened, when it was started.
	NotStarted ProcessChange = "not-started"
	// Killed is our SIGKILL, and Terminated our SIGTERM.
	Killed     ProcessChange = "killed"
	Terminated ProcessChange = "terminated"
	// Survived: it is out of our reach, as in a container.
	Survived ProcessChange = "survived"
	// Died: a process that should keep running ended by itself.
	Died ProcessChange = "died"
	// Finished and Failed end a command that runs to its end.
	Finished ProcessChange = "finished"
	Failed   ProcessChange = "failed"
	// Wrote gives the receiver's output around the last answer.
	Wrote ProcessChange = "wrote"
	// PrintedSecret: its output held the signing secret.
	PrintedSecret ProcessChange = "printed-secret"
)

// The sources of a Reading.
const (
	SourceHandled = "handled"
	SourceState   = "state"
)

// Reading is what a source newly showed of this run's events.
type Reading struct {
	Source string `json:"source"`
	// Shows holds, by event id, each event whose showing has changed.
	Shows map[string]Showing `json:"shows,omitempty"`
	Timed
}

// Showing is how a source shows one event. The zero value is an event that has gone from it.
type Showing struct {
	// IDs counts the appearances of its id, and Marks those of its mark or title.
	IDs   int `json:"ids,omitempty"`
	Marks int `json:"marks,omitempty"`
	// Lines quotes the source around them, where a finding may need it.
	Lines []string `json:"lines,omitempty"`
}

// Cut stands where a quoted line goes on.
const Cut = "…"

// Fault says that something behind the receiver was broken, or mended.
type Fault struct {
	Change   FaultChange `json:"change"`
	ElapsedS float64     `json:"elapsed_s"`
	Scenario string      `json:"scenario,omitempty"`
	// Do, In and At are as in a scenario's fault: what was done, to which
	// dependency or service, and at which point.
	Do string `json:"do"`
	In string `json:"in,omitempty"`
	At string `json:"at,omitempty"`
	// Meanwhile is what was sent during a hold.
	Meanwhile string `json:"meanwhile,omitempty"`
	// EventID is the event whose handling it was aimed at, if any. KnownCard is set if
	// another had opened its card, and Crowd lists others that it was aimed at too.
	EventID   string   `json:"event_id,omitempty"`
	KnownCard bool     `json:"known_card,omitempty"`
	Crowd     []string `json:"crowd,omitempty"`
	// Words tell all this in the user's terms, with their own SQL or command.
	Words string `json:"words,omitempty"`
	// Background is set if an ordinary event goes there only after its answer.
	Background bool `json:"background,omitempty"`
	// HandOver is set if a queue had popped the job, or was about to, and had not yet noted that it has it.
	HandOver bool `json:"hand_over,omitempty"`
	// Harmless is set for a short hold, which interrupts nothing and so excuses no repeat.
	Harmless bool `json:"harmless,omitempty"`
	// With Mended: Answered is set if the event had its 2xx while it was held, Race holds
	// the operations around that hold, and Later is an event sent while calls were rejected.
	Answered bool    `json:"answered,omitempty"`
	Race     []Point `json:"race,omitempty"`
	Later    string  `json:"later,omitempty"`
	// Certain is set with Missed, if the point is surely part of an ordinary event's handling.
	Certain bool `json:"certain,omitempty"`
	// Case and Cases give the progress of a sweep.
	Case  int `json:"case,omitempty"`
	Cases int `json:"cases,omitempty"`
}

// FaultChange is what a Fault record reports.
type FaultChange string

// The changes of a fault.
const (
	Fired  FaultChange = "fired"
	Mended FaultChange = "mended"
	// Missed: the event's handling never came to the point.
	Missed FaultChange = "missed"
	// Unused: the receiver has sent nothing there, so nothing was tried.
	Unused FaultChange = "unused"
	// Pointless: there is traffic, and none of it is on an event's path.
	Pointless FaultChange = "pointless"
	// Encrypted and LeftOut stand only in journals that earlier releases wrote.
	Encrypted FaultChange = "encrypted"
	LeftOut   FaultChange = "left-out"
)

// ServiceAPI is the Service of a call to Sursa's own API.
const ServiceAPI = "sursa-api"

// Call is a request that the receiver made to an outbound service, or to our API.
type Call struct {
	// Service is the variable of --outbound, or ServiceAPI.
	Service  string  `json:"service"`
	ElapsedS float64 `json:"elapsed_s"`
	Method   string  `json:"method"`
	// Path is left out for an outbound service, whose path may be a credential.
	Path string `json:"path,omitempty"`
	// Status is zero if the connection was closed instead.
	Status int `json:"status,omitempty"`
	// Scripted is set if an api step chose that answer.
	Scripted bool `json:"scripted,omitempty"`
	// EventIDs lists the events whose id or mark it held.
	EventIDs []string `json:"event_ids,omitempty"`
	// ByTitle is set if it held no id.
	ByTitle bool `json:"by_title,omitempty"`
	// Key and Digest are hashes of its Idempotency-Key, and of its address and body.
	Key    string `json:"key,omitempty"`
	Digest string `json:"digest,omitempty"`
	// Excerpt quotes its body from the event's mark on.
	Excerpt string `json:"excerpt,omitempty"`
	Timed
}

// Kind implements Record.
func (*Progress) Kind() string { return "progress" }

// Kind implements Record.
func (*Event) Kind() string { return "event" }

// Kind implements Record.
func (*Process) Kind() string { return "process" }

// Kind implements Record.
func (*Reading) Kind() string { return "reading" }

// Kind implements Record.
func (*Fault) Kind() string { return "fault" }

// Kind implements Record.
func (*Call) Kind() string { return "call" }

// Values of an attempt's Injected, for the requests of check, run and soak.
const (
	// ByStep is a scenario's own request.
	ByStep = "probe"
	// ByControl is an ordinary event, sent to see how the receiver is.
	ByControl = "control"
	// OldSecret is signed with the secret that the receiver had before its latest start.
	OldSecret = "old secret"
	// UnderBreak is sent to learn whether the hook break has any effect.
	UnderBreak = "under break"
	// These three are sent to learn which signatures the receiver verifies.
	ForgedLegacy   = "format: legacy forged"
	ForgedStandard = "format: standard forged"
	ForgedBoth     = "format: both forged"
)
