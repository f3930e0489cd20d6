package report

import (
	"fmt"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// fact is a labelled line.
type fact struct{ Label, Value string }

// facts pairs labels with values, and leaves out the empty ones.
func facts(pairs ...string) []fact {
	var list []fact
	for i := 0; i < len(pairs); i += 2 {
		if value := oneLine(pairs[i+1]); value != "" {
			list = append(list, fact{pairs[i], value})
		}
	}
	return list
}

func oneLine(s string) string { return describe.Line(s) }

func prefixed(prefix, s string) string {
	if s == "" {
		return ""
	}
	return prefix + s
}

// counted joins the counts that are not zero, as in "2 succeeded, 1 pending".
func counted(pairs ...any) string {
	var parts []string
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i] != 0 {
			parts = append(parts, fmt.Sprint(pairs[i], " ", pairs[i+1]))
		}
	}
	return strings.Join(parts, ", ")
}

// ending returns the word for a run that did not end by itself, or "".
func ending(s *record.Summary) string {
	switch {
	case s.Interrupted:
		return "INTERRUPTED"
	case s.Error != "":
		return "STOPPED"
	}
	return ""
}

// change says what happened to a webhook, or "" if it is not worth a line.
func change(w *record.Webhook) string {
	switch w.Reason {
	case record.ReasonFailures:
		return "is paused: ten attempts in a row failed. Its events wait for a resume."
	case record.ReasonGone:
		return "is disabled: the receiver answered 410. Its waiting deliveries are cancelled."
	case record.ReasonByHand:
		return "is " + text.Safe(w.State) + " by hand."
	case record.ReasonResumed:
		return "is resumed."
	case record.ReasonRevoked:
		return "no longer signs with its previous secret."
	case record.ReasonOutage:
		return "cannot reach its receiver for " + record.Span(max(w.OutageUntilS-w.ElapsedS, 0)) + "."
	case record.ReasonRotated:
		return "has a new secret; the previous one also signs for " + record.Span(max(w.OverlapUntilS-w.ElapsedS, 0)) + "."
	}
	return ""
}
