package scenarios

import (
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/sender"
)

// Scenario is a checked scenario file.
type Scenario struct {
	ID, Name string
	// File is empty for a built-in scenario.
	File string
	// Advised is set when a failure only warns, unless the run is strict.
	Advised bool
	// Rule is the requirement, and Cost what breaking it does in production.
	Rule, Cost string

	advice   advice
	plain    bool
	onlyWith string // the payload without which it is skipped
	webhooks []webhookSpec
	steps    []*step
	// seconds is how many distinct created_at its events need.
	seconds int
	// Whether any step asks for --handled or for --state.
	asksHandled, asksState bool
}

// advice is what a scenario's author says of a failure.
type advice struct{ cause, fix string }

type webhookSpec struct {
	name, path string
	events     []string
	payload    string
	// otherSecret starts it on a secret that the receiver does not hold.
	otherSecret bool
}

// The actions of a step. A step without one only expects, or says, something.
const (
	doSend      = "send"
	doRequest   = "request"
	doCreate    = "create"
	doTest      = "test"
	doRedeliver = "redeliver"
	doOutage    = "outage"
	doAnswers   = "answers"
	doAdvance   = "advance"
	doDrain     = "drain"
	doPause     = "pause"
	doResume    = "resume"
	doRotate    = "rotate"
	doRevoke    = "revoke"
	doRestart   = "restart"
	doReconcile = "reconcile"
)

type step struct {
	line   int
	action string
	say    string
	advice advice
	// to names the webhooks acted on; none means all.
	to []string

	// The events of the step: new ones from templates, or the earlier one called of.
	templates []*fixtures.Template
	of        string
	as, card  string
	count     int
	age       *time.Duration
	// sameSecond and sameData name the event whose created_at, or data, is used again.
	sameSecond, sameData string
	gap                  int
	// titled is set when the step chooses the title.
	titled bool

	inject  sender.Injections
	noWait  bool
	lost    bool
	tamper  tamper
	answers []sender.Answer
	// length is that of an outage, an advance or an overlap.
	length time.Duration
	// toReceiver rotates to the secret that the receiver holds.
	toReceiver bool

	expects []*expectation
}

// has reports whether any step does one of actions.
func (sc *Scenario) has(actions ...string) bool {
	return slices.ContainsFunc(sc.steps, func(s *step) bool { return slices.Contains(actions, s.action) })
}

// The flags that let a run observe more.
const (
	flagHandled   = "--handled"
	flagState     = "--state"
	flagExec      = "--exec"
	flagReconcile = "--reconcile"
)

// Needs lists the flags without which some of the scenario stays unverified.
func (sc *Scenario) Needs() []string {
	var flags []string
	for i, needed := range []bool{sc.asksHandled, sc.asksState, sc.has(doRestart), sc.has(doReconcile)} {
		if needed {
			flags = append(flags, []string{flagHandled, flagState, flagExec, flagReconcile}[i])
		}
	}
	return flags
}
