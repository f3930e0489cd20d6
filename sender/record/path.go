package record

// Path is how the receiver handles an ordinary event of one type.
type Path struct {
	EventType string `json:"event_type"`
	// KnownCard is set if the receiver had had an earlier event for the card.
	KnownCard bool `json:"known_card,omitempty"`
	// HandOver is set if its queue pops a job before it notes that a worker has it.
	HandOver bool `json:"hand_over,omitempty"`
	// EventID is the event that the times are taken from.
	EventID string  `json:"event_id"`
	Points  []Point `json:"points"`
}

// Kind implements Record.
func (*Path) Kind() string { return "path" }

// Point is one operation in the handling of an event.
type Point struct {
	Kind PointKind `json:"kind"`
	// Process is the one that made it, as a Process record names it, if that is known.
	Process string `json:"process,omitempty"`
	// In is the dependency or outbound service. The answer to Sursa has none.
	In string `json:"in,omitempty"`
	// At names the point among those of In, as a fault's "at" does.
	At string `json:"at,omitempty"`
	// Words are the start of the statement or command, without its values.
	Words string `json:"words"`
	// Durable is set if what it writes outlives a crash: a commit, or a write outside a transaction.
	Durable bool `json:"durable,omitempty"`
	// AtMS is the real time since the request began, and TookMS the time until its reply.
	AtMS   float64 `json:"at_ms"`
	TookMS float64 `json:"took_ms,omitempty"`
	// Event is set in a race, to one of the Race constants.
	Event string `json:"event,omitempty"`
}

// The events of a race: the one that is held, and its rival.
const (
	RaceFirst = "first"
	RaceCopy  = "copy"
	RaceNewer = "newer"
)

// PointKind says what an operation does.
type PointKind string

// The kinds of point.
const (
	PointRead   PointKind = "read"
	PointWrite  PointKind = "write"
	PointCommit PointKind = "commit"
	PointCall   PointKind = "call"
	PointAnswer PointKind = "answer"
)
