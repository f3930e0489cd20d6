package record

// The records in this file say what check, run and soak meant to do. With the
// evidence, they let a journal be judged again.

// Settings say what a run can observe, and how strictly it is graded.
type Settings struct {
	// Has lists the needs of scenarios that the run's flags meet.
	Has []string `json:"has"`
	// Sources names where handled work can show: SourceHandled, and each outbound service.
	Sources []string `json:"sources,omitempty"`
	// Idempotent names the services that honour an Idempotency-Key.
	Idempotent []string `json:"idempotent,omitempty"`
	// Handles lists the types of event that the receiver must handle, and Named is
	// set if the user listed them.
	Handles []string `json:"handles,omitempty"`
	Named   bool     `json:"named,omitempty"`
	// Control is the fixture that "default" stands for, if that is not card.published.
	Control string `json:"control,omitempty"`
	// Once, if not zero, is how often one handling shows in --handled.
	Once int `json:"once,omitempty"`
	// Strict makes a warning a failure, and Complete leaves no room for "partly verified".
	Strict   bool `json:"strict,omitempty"`
	Complete bool `json:"complete,omitempty"`
}

// Scenario gives a trial its scenario. A Progress then says that it has begun, or why not.
type Scenario struct {
	Trial int    `json:"trial"`
	ID    string `json:"id"`
	File  string `json:"file,omitempty"`
	Name  string `json:"name,omitempty"`
	// Known is set when --known-failure names it.
	Known bool   `json:"known,omitempty"`
	YAML  string `json:"yaml"`
	// Parsed spares a reader in the same process from parsing YAML again.
	Parsed any `json:"-"`
}

// Diagnosis is what experiments have shown of why a trial failed.
type Diagnosis struct {
	Trial  int    `json:"trial"`
	Cause  string `json:"cause"`
	Fix    string `json:"fix,omitempty"`
	Output string `json:"output,omitempty"`
}

// Note is a sentence for the summary.
type Note struct {
	Text string `json:"text"`
}

// Waiting says that the run has been waiting for a while. It holds until the next
// Waiting, of which one with no For ends the wait.
type Waiting struct {
	// For completes "waiting for", and Why says why that may take long.
	For string `json:"for"`
	Why string `json:"why,omitempty"`
	// Scenario is the first whose verdict depends on it.
	Scenario string `json:"scenario,omitempty"`
	// AtMostS is the real time from now after which it is given up, unless there is progress.
	AtMostS float64 `json:"at_most_s,omitempty"`
	Timed
}

// Kind implements Record.
func (*Settings) Kind() string { return "settings" }

// Kind implements Record.
func (*Scenario) Kind() string { return "scenario" }

// Kind implements Record.
func (*Diagnosis) Kind() string { return "diagnosis" }

// Kind implements Record.
func (*Note) Kind() string { return "note" }

// Kind implements Record.
func (*Waiting) Kind() string { return "waiting" }
