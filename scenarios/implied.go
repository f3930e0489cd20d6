package scenarios

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/tree"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// completeExpectations says which events each expectation is about, refuses one
// that could not apply to them, and adds what goes without saying.
func (p *parser) completeExpectations(s *Step) {
	if len(s.Stories) > 0 || s.Of != "" && s.Action != Delete {
		p.latest = p.current()
	}
	outcomeGiven := false
	for _, x := range s.Expect {
		x.About = p.latest
		if x.Event != "" {
			x.About = p.names[x.Event]
		}
		if len(x.To) == 0 {
			x.To = s.To
		}
		// The step's own name may stand below its expectations.
		if p.isName(string(x.StateIs)) {
			x.State, x.StateIs = string(x.StateIs), ""
		}
		p.checkAbout(x)
		if x.About == p.current() && !x.Advised && x.givesOutcome(s) {
			outcomeGiven = true
		}
	}
	if outcomeGiven {
		return
	}
	implied := &Expectation{Line: s.Line, About: p.current(), To: s.To, Implied: true}
	switch {
	case s.Action == Send && !s.Lost, s.Action == Redeliver:
		implied.Delivery, implied.AtEnd = record.Succeeded, s.NoWait
	case s.Action == Request, s.Action == Test:
		implied.Status = s.Tamper.RightAnswer()
	default:
		return
	}
	s.Expect = slices.Insert(s.Expect, 0, implied)
}

// checkAbout refuses an expectation that its events could never meet.
func (p *parser) checkAbout(x *Expectation) {
	at := &tree.Node{Line: x.Line}
	if x.About < 0 {
		if x.OnAttempts() || x.Handled != nil || x.Calls != nil || x.Intact || x.StateIs != "" {
			p.fail(at, "no event has been sent yet, so there is nothing to expect this of")
		}
		return
	}
	action := p.sc.Steps[x.About].Action
	onDelivery := x.Delivery != "" || x.Waits != nil || x.Attempts != nil
	if onDelivery && action != Send && action != Redeliver {
		p.fail(at, "a %s makes no delivery, so delivery, attempts and waits cannot be expected of it", action)
	}
}

// givesOutcome reports whether x says how the requests of s are to end, so that
// their success need not go without saying.
func (x *Expectation) givesOutcome(s *Step) bool {
	stopsWebhook := x.Webhook != "" && x.Webhook != record.Active && s.Action != Request
	return x.Status != nil || x.Statuses != nil || x.Delivery != "" || stopsWebhook
}
