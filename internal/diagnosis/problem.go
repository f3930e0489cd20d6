package diagnosis

import (
	"cmp"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Problem is a kind of finding. It is the "problem" of a finding's record.
type Problem string

// Problems with an answer.
const (
	// Unmet is an expectation that has no more particular problem.
	Unmet           Problem = "unmet"
	TurnedAway      Problem = "turned-away"
	AcceptedForgery Problem = "accepted-forgery"
	Hangs           Problem = "hangs"
	Gone            Problem = "gone"
	Throws          Problem = "throws"
	Closes          Problem = "closes"
	NoRefusal       Problem = "no-refusal"
	Erratic         Problem = "erratic"
	AskedForTime    Problem = "asked-for-time"
)

// Problems with the receiver as a whole.
const (
	NotStarted  Problem = "not-started"
	DiedOfIt    Problem = "died-of-it"
	DiedDuring  Problem = "died-during"
	Died        Problem = "died"
	Wedged      Problem = "wedged"
	WedgedMaybe Problem = "wedged-maybe"
	WornOut     Problem = "worn-out"
	NewSecret   Problem = "new-secret"
	Slowed      Problem = "slowed"
	Banned      Problem = "banned"
	Throttled   Problem = "throttled"
	Limiter     Problem = "limiter"
	Stalled     Problem = "stalled"

	LeaksSecret    Problem = "leaks-secret"
	LeaksSignature Problem = "leaks-signature"
	LeaksTrace     Problem = "leaks-trace"
	PrintsSecret   Problem = "prints-secret"
)

// Problems with the work.
const (
	Lost             Problem = "lost"
	LostAtRandom     Problem = "lost-at-random"
	AnsweredWithPage Problem = "answered-with-page"
	Repeated         Problem = "repeated"
	Doubled          Problem = "doubled"
	SameCall         Problem = "same-call"
	SameLines        Problem = "same-lines"
	RefusedYetDone   Problem = "refused-yet-handled"
	WrongState       Problem = "wrong-state"
	Garbled          Problem = "garbled"
	ReconcileFailed  Problem = "reconcile-failed"
	IgnoresFeedError Problem = "ignores-feed-error"
)

// Problems that a fault brings out.
const (
	Swallowed      Problem = "swallowed"
	LostOnRetry    Problem = "lost-on-retry"
	LostByWorker   Problem = "lost-by-worker"
	LostInCrash    Problem = "lost-in-crash"
	LostAtPop      Problem = "lost-at-pop"
	PartLost       Problem = "part-lost"
	CallDropped    Problem = "call-dropped"
	GoneOnError    Problem = "gone-on-error"
	RefusedForGood Problem = "refused-for-good"
	NeverRecovers  Problem = "never-recovers"
	NeverResumes   Problem = "never-resumes"
	StaysDown      Problem = "stays-down"
	EndsOnError    Problem = "ends-on-error"
	RepeatsOnFault Problem = "repeats-after-fault"
	RepeatsInStore Problem = "repeats-in-store"
	WaitsForCall   Problem = "waits-for-call"

	AnswersEarly     Problem = "answers-early"
	QueuedEarly      Problem = "queued-before-commit"
	LostInRace       Problem = "lost-in-race"
	PassesOnRefusal  Problem = "passes-on-refusal"
	BlockedByRefusal Problem = "blocked-by-refusal"
)

// Reasons for having no verdict.
const (
	LacksFlag      Problem = "lacks-flag"
	Blind          Problem = "blind"
	Anonymous      Problem = "anonymous-calls"
	Shrank         Problem = "shrank"
	LogsRequests   Problem = "logs-requests"
	Unobserved     Problem = "unobserved"
	NoTraffic      Problem = "no-traffic"
	NoPoints       Problem = "no-points"
	NeverFired     Problem = "never-fired"
	OutOfReach     Problem = "out-of-reach"
	StandIn        Problem = "stand-in"
	BrokeNothing   Problem = "broke-nothing"
	SecretNotTaken Problem = "secret-not-taken"
	GarbledInOne   Problem = "garbled-in-one-source"
	NoTitle        Problem = "no-title"
	PassedOver     Problem = "passed-over"
)

// Advice is why something went wrong, what to change, and what it would cost in production.
type Advice struct{ Cause, Fix, Cost string }

// Or fills in what a lacks from other.
func (a Advice) Or(other Advice) Advice {
	return Advice{cmp.Or(a.Cause, other.Cause), cmp.Or(a.Fix, other.Fix), cmp.Or(a.Cost, other.Cost)}
}

// Then adds the words of other after those of a, and takes its cost.
func (a Advice) Then(other Advice) Advice {
	join := func(first, second string) string { return strings.TrimSpace(first + " " + second) }
	return Advice{join(a.Cause, other.Cause), join(a.Fix, other.Fix), cmp.Or(other.Cost, a.Cost)}
}

// Advice returns the diagnosis as advice with no cost of its own.
func (d Diagnosis) Advice() Advice { return Advice{Cause: d.Cause, Fix: d.Fix} }

// Explain returns the advice for a problem, with fact in the place of each {}.
// It is empty for a problem that only the scenario can explain.
func (p Problem) Explain(fact string) Advice {
	a := explanations[p].Advice
	return Advice{strings.ReplaceAll(a.Cause, "{}", fact), strings.ReplaceAll(a.Fix, "{}", fact), a.Cost}
}

// Reach says how far one cause of a problem reaches.
type Reach int

// The reaches.
const (
	// OneScenario: another scenario with this problem may have another cause.
	OneScenario Reach = iota
	// Shared: every scenario with this problem follows from the first.
	Shared
	// Habit: only the first scenario reports it at all.
	Habit
)

// Reach returns how far one cause of the problem reaches.
func (p Problem) Reach() Reach { return explanations[p].reach }

type explanation struct {
	Advice
	reach Reach
}

// Fill puts into a probe's fix the advice that fits the framework which gave an answer.
func Fill(fix string, a *record.Attempt) string {
	const holder = "{{raw_body}}"
	if !strings.Contains(fix, holder) {
		return fix
	}
	return strings.ReplaceAll(fix, holder, RawBodyFix(a))
}
