package report

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Verbatim returns the plain view of requests sent again as they were recorded.
// It reports no failure, since a receiver is right to refuse an old request.
func Verbatim(c *Console) record.Sink {
	var (
		run         record.Run
		done, lines int
		last        *record.Attempt // that was not accepted
	)
	attempt := func(a *record.Attempt) {
		if a.WaitS == 0 {
			done++
		}
		colour, said := text.Green, ""
		if !a.Accepted() {
			last, colour, said = a, text.Red, cmp.Or(a.Detail, diagnosis.Gist(a.Response))
		}
		if c.Quiet || run.Deliveries > largeRun && (a.Accepted() || lines >= largeRunLines) {
			return
		}
		lines++
		c.printf("  %s  %-19s %s %8s", text.Safe(a.EventID), text.Safe(a.EventType), c.paint(colour, fmt.Sprintf("%-25s", text.Safe(a.Answer()))), record.Latency(a.DurationMS))
		c.quote("      ", said, 6)
	}
	summary := func(s *record.Summary) {
		missed := s.Injected.Wrong + s.Injected.Unverified
		word, colour := "OK", text.Green
		if missed > 0 || ending(s) != "" {
			word, colour = cmp.Or(ending(s), "NOT ACCEPTED"), text.Yellow
		}
		c.printf("%s  Requests: %s.", c.paint(colour, word), cmp.Or(counted(s.Injected.Right, "accepted", missed, "not accepted"), "none"))
		switch {
		case missed == 0 || ending(s) != "":
		case last.Refused() && last.Expected != sender.Accepted.Words:
			c.field("", "Cause", "A replay wants "+last.Expected+".")
			c.field("", "Fix", "Leave out --verbatim to sign it anew.")
		case last.Status == http.StatusBadRequest, last.Status == http.StatusUnauthorized:
			c.field("", "Next", "`sursa-sim verify` says whether the recorded signatures fit your secret.")
		default:
			c.causeAndFix(diagnosis.OfAnswer(last))
		}
	}
	return func(r record.Record) error {
		return c.locked(func() {
			switch r := r.(type) {
			case *record.Run:
				run = *r
				c.progress(func() []string { return []string{fmt.Sprintf("%d of %d sent", done, run.Deliveries)} })
				if !c.Quiet {
					c.printf("Sending to %s, as recorded", text.Safe(r.URL))
				}
			case *record.Wait:
				if !c.Quiet {
					c.printf("      waiting %s, as Retry-After asks", record.Span(r.RealS))
				}
			case *record.Attempt:
				attempt(r)
			case *record.Summary:
				summary(r)
			}
		})
	}
}
