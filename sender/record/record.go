// Package record defines what a run puts out: one JSON object a line, the same
// in --json, a journal and the stream. Every screen and report is computed from
// records. A record is never changed once it has been handed to a Sink.
package record

// Version is the format version in a Run record.
const Version = 1

// Record is one of the pointer types of this package.
type Record interface {
	// Kind is the record's "kind" field.
	Kind() string
}

// Sink takes records, one at a time and in order. An error ends the run.
type Sink func(Record) error

// Tee returns a Sink that hands each record to all of sinks.
func Tee(sinks ...Sink) Sink {
	return func(r Record) error {
		for _, sink := range sinks {
			if err := sink(r); err != nil {
				return err
			}
		}
		return nil
	}
}

// States of a webhook.
const (
	Active   = "active"
	Paused   = "paused"
	Disabled = "disabled"
	// Deleted is the last record of a webhook that was removed.
	Deleted = "deleted"
)

// States of a delivery. Succeeded and Exhausted are outcomes of attempts too.
const (
	Pending   = "pending"
	Succeeded = "succeeded"
	Exhausted = "exhausted"
	Cancelled = "cancelled"
)

// Further outcomes: Retry (and Disabled) of a delivery's attempt; Right, Wrong
// (and Unverified) of an extra request.
const (
	Retry = "retry"
	Right = "right"
	Wrong = "wrong"
)

// Statuses of a result.
const (
	Pass       = "pass"
	Fail       = "fail"
	Warn       = "warn"
	Unverified = "unverified"
	Skip       = "skip"
)

// Ways for an attempt to end without a status.
const (
	ErrTimeout  = "timeout"
	ErrRefused  = "refused"
	ErrClosed   = "closed"
	ErrTLS      = "tls"
	ErrDNS      = "dns"
	ErrProtocol = "protocol"
)

// Reasons in a Webhook record.
const (
	ReasonRegistered = "registered"
	ReasonChanged    = "changed"
	ReasonFailures   = "failures"
	ReasonGone       = "gone"
	ReasonByHand     = "by-hand"
	ReasonResumed    = "resumed"
	ReasonRotated    = "rotated"
	ReasonRevoked    = "revoked"
	ReasonOutage     = "outage"
)

// Run is the first record of a run.
type Run struct {
	V       int    `json:"v"`
	Seed    uint64 `json:"seed"`
	Command string `json:"command,omitempty"`
	// StartedAt is wall time, in RFC 3339.
	StartedAt string `json:"started_at,omitempty"`
	URL       string `json:"url,omitempty"`
	Pace      string `json:"pace,omitempty"`
	// Config is the project file that the run's settings came from.
	Config string `json:"config,omitempty"`
	// Deliveries and Scenarios say how much work is planned, where that is known.
	Deliveries int `json:"deliveries,omitempty"`
	Scenarios  int `json:"scenarios,omitempty"`
	// LeftOut lists the probes that were not chosen, as with --only.
	LeftOut []string `json:"left_out,omitempty"`
	// Dependencies are the servers behind the receiver.
	Dependencies []Dependency `json:"dependencies,omitempty"`
	// OutputFiles hold all that the receiver's processes write, one file for each.
	OutputFiles []string `json:"output_files,omitempty"`
}

// Dependency says which server a --dependency is.
type Dependency struct {
	Name string `json:"name"`
	// Type is "postgres", "mysql", "redis" or "sqlite", and empty for any other.
	Type string `json:"type,omitempty"`
	// Server is HOST:PORT.
	Server   string `json:"server"`
	Database string `json:"database,omitempty"`
	// Remote is set if it is on another machine, as --allow-remote lets it be.
	Remote bool `json:"remote,omitempty"`
	// Written is set if the times of this run's own rows and keys may be moved there.
	Written bool `json:"written,omitempty"`
	// Unread says why we could not log in to it.
	Unread string `json:"unread,omitempty"`
}

// Judges reports whether the run is about results rather than deliveries.
func (r *Run) Judges() bool {
	return r.Command == "check" || r.Command == "run" || r.Command == "soak" || r.Command == "trace"
}

// Webhook is a webhook's whole state, written whenever it changes for Reason.
type Webhook struct {
	WebhookID string  `json:"webhook_id"`
	State     string  `json:"state"`
	Reason    string  `json:"reason"`
	ElapsedS  float64 `json:"elapsed_s"`
	Name      string  `json:"name,omitempty"`
	Scenario  string  `json:"scenario,omitempty"`
	URL       string  `json:"url"`
	// Failures counts failed attempts in a row.
	Failures int `json:"failures"`
	// OverlapUntilS and OutageUntilS are on the scale of ElapsedS.
	OverlapUntilS float64 `json:"overlap_until_s,omitempty"`
	OutageUntilS  float64 `json:"outage_until_s,omitempty"`
	// Notice is what Sursa tells the administrators on a pause.
	Notice string `json:"notice,omitempty"`
}

// Delivery says that a delivery joined its webhook's queue (Pending) or was
// dropped from it (Cancelled). The outcomes of its attempts tell the rest.
type Delivery struct {
	WebhookID    string  `json:"webhook_id"`
	DeliveryID   int64   `json:"delivery_id"`
	EventID      string  `json:"event_id"`
	EventType    string  `json:"event_type"`
	Sequence     int64   `json:"sequence"`
	State        string  `json:"state"`
	ElapsedS     float64 `json:"elapsed_s"`
	RedeliveryOf int64   `json:"redelivery_of,omitempty"`
	// Attempts counts those made before a restart, and DueS, on the scale of
	// ElapsedS, is when the next one may go.
	Attempts int     `json:"attempts,omitempty"`
	DueS     float64 `json:"due_s,omitempty"`
}

// Unsent keeps an event that was left without an attempt, so that it can be
// replayed. Its Request has no headers, since it was never signed.
type Unsent struct {
	WebhookID string  `json:"webhook_id"`
	EventID   string  `json:"event_id"`
	EventType string  `json:"event_type"`
	Sequence  int64   `json:"sequence"`
	Request   Request `json:"request"`
}

// Clock says how the simulated clock moves from now on: from ElapsedS, at Rate
// simulated seconds a real second, and no further than UntilS if that is set.
// It is not written for the jumps of the instant pace.
type Clock struct {
	ElapsedS float64 `json:"elapsed_s"`
	Rate     float64 `json:"rate"`
	UntilS   float64 `json:"until_s,omitempty"`
	Pace     string  `json:"pace"`
	Held     bool    `json:"held,omitempty"`
}

// Wait says that a Retry-After is being waited out in real time.
type Wait struct {
	WebhookID  string  `json:"webhook_id"`
	DeliveryID int64   `json:"delivery_id"`
	RealS      float64 `json:"real_s"`
}

// Step marks the start of a scenario, or a step of it that has a caption.
type Step struct {
	Scenario string `json:"scenario"`
	Line     int    `json:"line,omitempty"`
	Caption  string `json:"caption,omitempty"`
}

// Lag tells a viewer that it fell behind and missed records. It drops what it
// holds: a snapshot follows.
type Lag struct {
	Missed int `json:"missed"`
}

// Kind implements Record.
func (*Run) Kind() string { return "run" }

// Kind implements Record.
func (*Webhook) Kind() string { return "webhook" }

// Kind implements Record.
func (*Delivery) Kind() string { return "delivery" }

// Kind implements Record.
func (*Clock) Kind() string { return "clock" }

// Kind implements Record.
func (*Wait) Kind() string { return "wait" }

// Kind implements Record.
func (*Unsent) Kind() string { return "unsent" }

// Kind implements Record.
func (*Step) Kind() string { return "step" }

// Kind implements Record.
func (*Lag) Kind() string { return "lag" }
