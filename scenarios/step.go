package scenarios

import (
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/sender"
)

// Action is what a step does. A step without one only expects, or says, something.
type Action string

// The actions.
const (
	Send      Action = "send"
	Request   Action = "request"
	Create    Action = "create"
	Test      Action = "test"
	Redeliver Action = "redeliver"
	Outage    Action = "outage"
	Answers   Action = "answers"
	Advance   Action = "advance"
	Drain     Action = "drain"
	Pause     Action = "pause"
	Resume    Action = "resume"
	Rotate    Action = "rotate"
	Revoke    Action = "revoke"
	Restart   Action = "restart"
	Reconcile Action = "reconcile"
	Break     Action = "break"
	Mend      Action = "mend"
	Hook      Action = "hook"
	API       Action = "api"
	Delete    Action = "delete"
	Sleep     Action = "sleep"
	Elapse    Action = "elapse"
)

// Step is one item of steps.
type Step struct {
	// Line is derived.
	Line            int
	Action          Action
	Say, Cause, Fix string
	// To names the webhooks acted on; none means all.
	To []string
	// Needs is what the run must have, or the step is passed over in silence.
	Needs []Need
	// Alone says that its failure explains no other probe's.
	Alone bool

	// Events are the fixtures of new events, as written. Of names earlier events
	// instead, for request, redeliver and delete.
	Events []string
	Of     string
	As     string
	// Card is a label, or NewCard.
	Card string
	// Count is 1 or more once parsed.
	Count   int
	Changes []Change
	Pad     int
	Age     *time.Duration
	// SameSecond and SameData name the event whose created_at, or data, is used again.
	SameSecond, SameData string
	Gap                  int
	// After gives each event a card of its own, which this fixture opens first.
	After string
	// Vary makes an event for each field of the data and each of these ways:
	// "null", "empty" and "absent".
	Vary []string
	// EveryOrder sends each card's events in another order of arrival, the first
	// card's as they were made.
	EveryOrder bool

	// Stories are the new events, a list for each card. Count repeats them all. Derived.
	Stories [][]Draft
	// OwnCards is set when no other step makes an event for their cards. Derived.
	OwnCards bool

	Inject sender.Injections
	NoWait bool
	Lost   bool
	Fault  *Fault
	Tamper Tamper
	// Answers are those of an answers or api step, and Page the size of the feed's
	// pages from an api step on.
	Answers []sender.Answer
	Page    int
	// Length is that of an outage, an advance, an overlap or a sleep.
	Length time.Duration
	// ToReceiver rotates to the secret that the receiver holds.
	ToReceiver bool
	// Name is what break, mend or hook acts on.
	Name string
	// Worker, from 1, is the only process that a restart concerns.
	Worker int
	// Gently restarts with SIGTERM.
	Gently bool
	// Rolling starts the new processes before the old ones get SIGTERM.
	Rolling bool
	// Secret is "unset" or "empty" for a restart without one, or SecretURLSafe.
	Secret string

	Expect []*Expectation
}

// SecretURLSafe is the secret of a restart that takes place only if the run's own has no - or _.
const SecretURLSafe = "base64url"

// NewCard is the card of a step that wants one which no other step is about.
const NewCard = "new"

// MarkHolder stands in a Draft's title for the word that is each event's own.
const MarkHolder = "{{mark}}"

// Change is one entry of set, set_json or add.
type Change = fixtures.Override

// Draft is an event that a step will make.
type Draft struct {
	// Template has the step's changes. Its title holds MarkHolder only if the step wrote that.
	Template *fixtures.Template
	// TitlePath is where its title stands, and Titled is set if the step chose it.
	TitlePath string
	Titled    bool
	// Note says how Vary changed it, such as "data.card.tags absent".
	Note string
}
