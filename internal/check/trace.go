package check

import (
	"context"
	"errors"
	"slices"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/scenarios"
)

// Trace learns the path of each of some fixtures, and breaks nothing. The control
// probe goes first, since it can say why a receiver takes no event.
func (s *Suite) Trace(ctx context.Context, probes []*scenarios.Scenario, events []*fixtures.Template) error {
	control := probes[slices.IndexFunc(probes, func(sc *scenarios.Scenario) bool { return sc.Control })]
	if err := s.Check(ctx, probes, []*scenarios.Scenario{control}); err != nil || s.judge().Problem(control.ID) != "" {
		return err
	}
	if err := s.Player.Study(ctx); err != nil {
		return err
	}
	opener, err := s.Player.ControlTemplate()
	if err != nil {
		return err
	}
	for _, template := range events {
		// An update or an archive is ordinary only for a card that the receiver knows.
		opens := template.Type() == opener.Type() || template.Type() == "card.published"
		follows := !opens && template.ObjectType() == opener.ObjectType()
		learnt, err := s.Player.TracePath(ctx, template, follows)
		if err != nil {
			return err
		}
		if !learnt {
			return errors.New("the receiver did not accept " + template.Type() + `, so it has no path; "sursa-sim check" can tell why`)
		}
	}
	return nil
}
