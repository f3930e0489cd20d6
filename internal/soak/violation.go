package soak

import (
	"cmp"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// violation is a history that has failed.
type violation struct {
	plan
	// played and result are those of the last time that it did.
	played *scenarios.Scenario
	result *record.Result
	// earlier counts the requests that the receiver had had before it, since its start.
	earlier int
	// outcome says in a sentence what came of replaying it.
	outcome string
}

// failedPart returns the segment of the step that failed, as a history of its own. It may be empty.
func (v *violation) failedPart() history {
	_, owners := v.write()
	i := slices.IndexFunc(v.played.Steps, func(s *scenarios.Step) bool { return s.Line > v.result.Findings[0].Line })
	if i < 0 {
		i = len(owners)
	}
	return history(owners[max(i-1, 0):i]).tidy(v.control)
}

// sameAs names the problems that are one fault, seen after a longer or a shorter history.
var sameAs = map[diagnosis.Problem]diagnosis.Problem{
	diagnosis.LostInCrash: diagnosis.Lost,
	diagnosis.WedgedMaybe: diagnosis.WornOut,
}

// problemOf returns the kind of a result's worst finding, or "" if it has none.
func problemOf(result *record.Result) diagnosis.Problem {
	if len(result.Findings) == 0 {
		return ""
	}
	worst := result.Findings[0]
	limited := slices.ContainsFunc(result.Findings, func(f record.Finding) bool { return f.Problem == string(diagnosis.Limiter) })
	if limited && worst.Attempt != nil && sender.Throttled(worst.Attempt) {
		return diagnosis.Limiter
	}
	problem := diagnosis.Problem(worst.Problem)
	return cmp.Or(sameAs[problem], problem)
}

// passing lists the problems that concern only their own events, and so leave the
// receiver as able as it was.
var passing = []diagnosis.Problem{
	diagnosis.WrongState, diagnosis.Repeated, diagnosis.Doubled, diagnosis.RepeatsOnFault,
	diagnosis.AcceptedForgery, diagnosis.RefusedYetDone,
}

// headlines name what went wrong, for the name of the saved scenario.
var headlines = map[diagnosis.Problem]string{
	diagnosis.WrongState:      "A card does not keep its newest state",
	diagnosis.Repeated:        "An event is handled twice",
	diagnosis.Doubled:         "An event is handled twice",
	diagnosis.RepeatsOnFault:  "An event is handled twice",
	diagnosis.Lost:            "An accepted event is never handled",
	diagnosis.Swallowed:       "An accepted event is never handled",
	diagnosis.LostOnRetry:     "An accepted event is never handled",
	diagnosis.LostByWorker:    "An accepted event is never handled",
	diagnosis.CallDropped:     "A call that failed is never made again",
	diagnosis.AcceptedForgery: "A counterfeit is accepted",
	diagnosis.RefusedYetDone:  "A refused event is handled",
	diagnosis.TurnedAway:      "A genuine delivery is refused",
	diagnosis.RefusedForGood:  "A genuine delivery is refused",
	diagnosis.Limiter:         "A rate limiter with no Retry-After makes deliveries fail",
	diagnosis.WornOut:         "The receiver stops accepting deliveries",
	diagnosis.NeverRecovers:   "The receiver stops accepting deliveries",
	diagnosis.Stalled:         "The receiver stops handling events",
	diagnosis.NeverResumes:    "The receiver stops handling events",
	diagnosis.DiedDuring:      "The receiver dies",
	diagnosis.EndsOnError:     "The receiver dies",
	diagnosis.ReconcileFailed: "The reconciliation fails",
	diagnosis.NotStarted:      "The receiver does not start again",
	diagnosis.Gone:            "The receiver disables the webhook",
	diagnosis.GoneOnError:     "The receiver disables the webhook",
}
