package record

// Result is the verdict on one probe or scenario.
type Result struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Name   string `json:"name,omitempty"`
	File   string `json:"file,omitempty"`
	// Trial is the playing that it grades.
	Trial int `json:"trial,omitempty"`
	// Gap is set if part of it has no verdict, whatever its status.
	Gap Gap `json:"gap,omitempty"`
	// Advised is set when a failure only warns, unless the run is strict.
	Advised bool `json:"advised,omitempty"`
	// Known is set when --known-failure names it.
	Known bool `json:"known,omitempty"`
	// Rule is the requirement, with its section of Sursa's guide.
	Rule  string `json:"rule,omitempty"`
	Cause string `json:"cause,omitempty"`
	Fix   string `json:"fix,omitempty"`
	// Follows is the id of the failure that explains this one.
	Follows string `json:"follows,omitempty"`
	// Cost is what the fault would do in production.
	Cost string `json:"cost,omitempty"`
	// Needs lists the flags that would verify an unverified result.
	Needs []string `json:"needs,omitempty"`
	// Repeat is the shell command that runs just this one again.
	Repeat     string    `json:"repeat,omitempty"`
	DurationMS float64   `json:"duration_ms"`
	Findings   []Finding `json:"findings,omitempty"`
	// Output is what the receiver wrote as it died, or around its 5xx.
	Output string `json:"output,omitempty"`
	// Reproduce is a scenario, in YAML, that repeats the one case that failed.
	Reproduce string `json:"reproduce,omitempty"`
	// Saved is set if a soak has written that to File.
	Saved bool `json:"saved,omitempty"`
}

// Gap says why part of a scenario has no verdict.
type Gap string

// The gaps.
const (
	// Untried: it could not be tried, which leaves the run partly verified.
	Untried Gap = "untried"
	// Undecided: it was tried, or the receiver stood in the way, which leaves the run with no verdict.
	Undecided Gap = "undecided"
)

// Finding is one expectation that was not met, or could not be observed.
type Finding struct {
	// Status is Fail, Warn or Unverified.
	Status string `json:"status"`
	// Problem names the kind of finding, such as "lost" or "died".
	Problem string `json:"problem,omitempty"`
	Line    int    `json:"line,omitempty"`
	// Needs is the flag for whose lack it is unverified.
	Needs string `json:"needs,omitempty"`
	// Fault says what had been broken, and at which point.
	Fault string `json:"fault,omitempty"`
	// In and At name the point of that fault, as on a Path.
	In string `json:"in,omitempty"`
	At string `json:"at,omitempty"`
	// Alike lists the other events, each with a fault of its own, that have the same problem.
	Alike []string `json:"alike,omitempty"`
	// Race holds the operations of two events that were made to race, in their order.
	Race []Point `json:"race,omitempty"`
	// Lines quotes what a source showed.
	Lines []string `json:"lines,omitempty"`
	// Sent says in words what the step sent.
	Sent     string `json:"sent,omitempty"`
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
	// Attempt is the request and answer in question, if there is one.
	Attempt *Attempt `json:"attempt,omitempty"`
}

// Summary is the last record of a run.
type Summary struct {
	Succeeded int `json:"succeeded"`
	Exhausted int `json:"exhausted"`
	Pending   int `json:"pending"`
	Cancelled int `json:"cancelled"`
	// Attempts counts the deliveries' attempts; Injected, the extra requests.
	Attempts int      `json:"attempts"`
	Injected Injected `json:"injected,omitzero"`
	ElapsedS float64  `json:"elapsed_s"`
	// DurationMS is the real time that the run took.
	DurationMS  float64 `json:"duration_ms"`
	Interrupted bool    `json:"interrupted,omitempty"`
	// Error is set when the run ended on trouble of our own.
	Error   string  `json:"error,omitempty"`
	Results Results `json:"results,omitzero"`
	// Verdict is one of the Verdict constants, for check and run.
	Verdict string `json:"verdict,omitempty"`
	// Verifies is the signature format that check saw the receiver verify:
	// "standard", "legacy", "either", "both" or "none".
	Verifies string `json:"verifies,omitempty"`
	// Needs lists the flags that would verify what stayed unverified.
	Needs []string `json:"needs,omitempty"`
	// Notes say what else the run could not show.
	Notes []string `json:"notes,omitempty"`
	// Work says what an ordinary event of each type was seen to cause.
	Work []Work `json:"work,omitempty"`
	// Soak is the last word of a soak.
	Soak *Soak `json:"soak,omitempty"`
	// Backlog is given by run and soak, if one step sent many events.
	Backlog *Backlog `json:"backlog,omitempty"`
}

// Work is what the receiver does for an ordinary event of one type.
type Work struct {
	EventType string `json:"event_type"`
	// Shows counts, by source, its calls to each outbound service and its appearances in SourceHandled.
	Shows map[string]int `json:"shows,omitempty"`
	// State is set if it changes what --state shows.
	State bool `json:"state,omitempty"`
	// Words say all that, as in "1 call to CHAT_URL, its card in --state", or "nothing seen".
	Words string `json:"words"`
}

// Verdicts in a Summary.
const (
	VerdictPassed     = "passed"
	VerdictPartly     = "partly verified"
	VerdictFailed     = "failed"
	VerdictUnverified = "not verified"
)

// Injected counts extra requests by outcome.
type Injected struct {
	Right      int `json:"right"`
	Wrong      int `json:"wrong"`
	Unverified int `json:"unverified"`
}

// Results counts results by status.
type Results struct {
	Pass       int `json:"pass"`
	Fail       int `json:"fail"`
	Warn       int `json:"warn"`
	Unverified int `json:"unverified"`
	Skip       int `json:"skip"`
}

// Add counts one result.
func (r *Results) Add(status string) {
	switch status {
	case Pass:
		r.Pass++
	case Fail:
		r.Fail++
	case Warn:
		r.Warn++
	case Unverified:
		r.Unverified++
	case Skip:
		r.Skip++
	}
}

// Kind implements Record.
func (*Result) Kind() string { return "result" }

// Kind implements Record.
func (*Summary) Kind() string { return "summary" }
