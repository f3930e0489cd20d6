package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// ChooseControl finds, as a check does, a type of event whose work can be counted. An app may call its
// services for some types only. A receiver that takes no event is left for a scenario to explain.
func (s *Suite) ChooseControl(ctx context.Context) error {
	p := s.Player
	if len(p.Subject.Outbound) == 0 || p.Subject.Handled != nil || !p.Subject.Stores.CanRead() {
		return nil
	}
	if up, err := p.Ready(ctx); err != nil || !up {
		return err
	}
	if err := p.AwaitReady(ctx); err != nil {
		return err
	}
	if id, err := p.AwaitServing(ctx, 0); err != nil || id == "" {
		return err
	}
	_, err := (&checkup{suite: s, player: p}).learnWork(ctx, false)
	return err
}

// learnWork follows a control that was accepted. It finds the sources that no ordinary
// event shows in, and reports whether the probes are now to be played in another way.
func (c *checkup) learnWork(ctx context.Context, controlShown bool) (changed bool, err error) {
	others := c.otherFixtures()
	if err := c.player.LearnWork(ctx, others); err != nil {
		return false, err
	}
	settings := &c.suite.settings
	if !controlShown && !c.suite.judge().Countable(settings.Handles[0]) && c.player.Subject.State == nil {
		if err := c.player.SeekState(ctx); err != nil {
			return false, err
		}
		if c.player.Subject.State != nil {
			settings.Has = append(slices.Clone(settings.Has), string(scenarios.NeedState))
		}
	}
	j := c.suite.judge()
	silent := j.Silent()
	// If --handled and --state show nothing either, the receiver is to blame and not the flag.
	showsAny := len(silent) < len(settings.Sources) || j.ShowsState()
	if showsAny || c.player.Subject.Handled == nil && c.player.Subject.State == nil {
		if err := c.refuseMistyped(); err != nil {
			return false, err
		}
	}
	if controlShown || !showsAny || j.Countable(settings.Handles[0]) {
		return false, nil
	}
	for _, name := range others {
		template, err := c.catalog().Get(name)
		if err != nil {
			return false, err
		}
		// Most probes are about a card, so only --events can make a question their event.
		fits := template.ObjectType() == "card" || slices.Contains(c.suite.options.Events, name)
		if fits && j.Countable(template.Type()) && (j.ShowsState() || settings.Named) {
			c.note("The work of " + settings.Handles[0] + " cannot be counted, so the probes used " + name + ".")
			c.player.Library.Control, settings.Control = name, name
			// The control's type is first, and the others must be handled only if they were named.
			settings.Handles = slices.Concat([]string{template.Type()}, settings.Handles[1:])
			c.player.Emit(new(*settings))
			return true, nil
		}
	}
	if c.player.Subject.Handled != nil || !j.ShowsState() {
		return false, nil
	}
	c.note("No ordinary event about a card calls " + strings.Join(settings.Sources, " or ") + ", so the receiver's work could not be counted.")
	settings.Sources = nil
	settings.Has = slices.DeleteFunc(slices.Clone(settings.Has), func(need string) bool { return need == string(scenarios.NeedHandled) })
	c.player.Emit(new(*settings))
	return true, nil
}

// refuseMistyped refuses an --outbound that is likely mistyped, since the real service would be called.
func (c *checkup) refuseMistyped() error {
	for _, service := range c.player.Subject.Outbound {
		if service.Unset() && c.suite.judge().Uncalled(service.Name()) {
			return fmt.Errorf("--outbound %s: that variable had no value, and no ordinary event calls its stand-in; "+
				"check its spelling, or the receiver will call the real service", service.Name())
		}
	}
	return nil
}

// otherFixtures returns those that may have work of their own: the ones in --events, and then the others.
func (c *checkup) otherFixtures() []string {
	names := slices.Concat(c.suite.options.Events, []string{"card.published", "card.updated", "card.verified", "card.archived", "question.unanswered"})
	var others []string
	for _, name := range names {
		if name != cmp.Or(c.suite.settings.Control, "card.published") && !slices.Contains(others, name) {
			others = append(others, name)
		}
	}
	return others
}

func (c *checkup) catalog() *fixtures.Catalog { return cmp.Or(c.player.Catalog, fixtures.Builtin()) }

func (c *checkup) note(sentence string) { c.player.Emit(&record.Note{Text: sentence}) }

// reread parses probes again, since "default" may now stand for another fixture.
func (c *checkup) reread(probes []*scenarios.Scenario) error {
	for _, sc := range probes {
		again, err := c.player.Parse(sc.ID, []byte(sc.Source))
		if err != nil {
			return err
		}
		sc.Steps = again.Steps
	}
	return nil
}
