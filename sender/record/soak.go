package record

// Soak says how far a soak has come. One follows each history that it plays.
type Soak struct {
	Phase SoakPhase `json:"phase"`
	// ForS is the real time for which histories are drawn, and LeftS what remains of the phase.
	ForS  float64 `json:"for_s"`
	LeftS float64 `json:"left_s"`
	// Histories, Events and Faults count what was played until a violation, if there was one.
	Histories int `json:"histories"`
	Events    int `json:"events"`
	Faults    int `json:"faults"`
	// Replays counts the plays since then, and Steps is the length of the shortest that failed.
	Replays int `json:"replays,omitempty"`
	Steps   int `json:"steps,omitempty"`
}

// SoakPhase is what a soak is doing.
type SoakPhase string

// The phases of a soak.
const (
	Searching SoakPhase = "searching"
	Shrinking SoakPhase = "shrinking"
	SoakEnded SoakPhase = "ended"
)

// Kind implements Record.
func (*Soak) Kind() string { return "soak" }

// Backlog is how the receiver got through the most events that one step sent.
type Backlog struct {
	// Events counts those that it accepted, at AcceptedPerS a real second.
	Events       int     `json:"events"`
	AcceptedPerS float64 `json:"accepted_per_s"`
	// Handled counts those that a source showed, and DrainedPerS is their rate from
	// the first request until the last had shown.
	Handled     int     `json:"handled,omitempty"`
	DrainedPerS float64 `json:"drained_per_s,omitempty"`
	// DelayMS is the real time from an event's answer until a source showed it.
	DelayMS *Percentiles `json:"delay_ms,omitempty"`
}

// Percentiles sum up some measurements.
type Percentiles struct {
	P50 float64 `json:"p50"`
	P95 float64 `json:"p95"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

// Timed is part of each record that says when it was made.
type Timed struct {
	// AtMS is the real time since the run began.
	AtMS float64 `json:"at_ms,omitempty"`
}

// Stamp sets the time. The engine does so as it puts the record out.
func (t *Timed) Stamp(atMS float64) { t.AtMS = atMS }
