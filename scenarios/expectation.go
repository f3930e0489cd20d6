package scenarios

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// AtLeastOnce is "handled: true".
const AtLeastOnce = -1

// Expectation is one map under expect or advise.
type Expectation struct {
	// Line is derived.
	Line    int
	Advised bool
	// Event is the name of the events that it concerns, if it gives one.
	Event string
	// About is the index of the step that made or sent them, or -1. Derived.
	About int
	// To has the step's webhooks if the expectation names none.
	To []string
	// Implied marks one that goes without saying, and AtEnd holds it back until
	// the scenario has ended. Both are derived.
	Implied, AtEnd bool

	// Status lists what the last answer may be, and Statuses each answer in turn.
	Status, Statuses  Statuses
	Attempts          *int
	Waits             []Span
	Latency           *time.Duration
	Delivery, Webhook string
	Signatures        int
	Serving           bool

	Handled *int
	// IfObserved drops Handled where that cannot be seen.
	IfObserved bool
	Calls      *int
	// State is the name of the events to be held. Otherwise StateIs may be set.
	State   string
	StateIs StateWord
	// Intact asks that a source which shows their titles shows them as they were sent.
	Intact bool
	// WholeRun is judged on every record of the run so far.
	WholeRun WholeRun
}

// StateWord is a value of state that names no event.
type StateWord string

// The words of state. An event's name of the same spelling wins.
const (
	// StateNone asks that the cards of the events show no event.
	StateNone StateWord = "none"
	// StateNewest asks that each of their cards holds its newest accepted event.
	StateNewest StateWord = "newest"
)

// WholeRun is a value of whole_run.
type WholeRun string

// The values of whole_run.
const (
	KeptServing WholeRun = "serving"
	KeptSecret  WholeRun = "secret-kept"
	NoRepeats   WholeRun = "no-repeats"
)

// Statuses is a list of answers, each a code, a class or a word such as StatusRefused.
type Statuses []string

// Span is a range of waits.
type Span struct {
	Least, Most time.Duration
	// Words are for findings, such as "5m ±20%". Derived.
	Words string
}

// Words of an expectation that no record has.
const (
	StatusAccepted = "2xx"
	StatusRefused  = "refused"
	// statusUnreachable is a refused connection; "refused" is taken by the answer.
	statusUnreachable = "unreachable"

	// NoDelivery is the state of a delivery that was never made.
	NoDelivery = "none"
)

// OnAttempts reports whether x asks anything of its events' attempts or deliveries.
func (x *Expectation) OnAttempts() bool {
	return x.Status != nil || x.Statuses != nil || x.Attempts != nil || x.Waits != nil ||
		x.Latency != nil || x.Delivery != "" || x.Signatures > 0
}

// Match reports whether the attempt got one of the answers.
func (s Statuses) Match(a *record.Attempt) bool {
	code := strconv.Itoa(a.Status)
	return slices.ContainsFunc(s, func(word string) bool {
		switch {
		case word == StatusRefused:
			return a.Refused()
		case a.Error != "":
			return word == a.Error || word == statusUnreachable && a.Error == record.ErrRefused
		default:
			return word == code || word == code[:1]+"xx"
		}
	})
}

// String names the answers for a finding.
func (s Statuses) String() string {
	return strings.ReplaceAll(strings.Join(s, " or "), StatusRefused, sender.Refused.Words)
}
