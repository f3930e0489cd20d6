package soak

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/judge"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// retryTime is how long Sursa goes on retrying.
const retryTime = 65 * time.Hour

// smallBurst is the most events of one segment, until the receiver is known to be fast.
const smallBurst = 40

// readFlags fills in what the run's flags make possible, and notes what they do not.
func (s *Soak) readFlags() {
	subject := s.player.Subject
	s.control, s.burst = cmp.Or(s.player.Library.Control, "card.published"), smallBurst
	s.breakable = s.player.Backends()
	for _, service := range subject.Outbound {
		s.services = append(s.services, service.Name())
	}
	if subject.Processes != nil {
		s.restarts, s.workers = true, subject.Processes.Workers()
	}
	j := s.player.Judge()
	s.sees = sightOf(j)
	var leftOut []string
	for _, k := range kinds {
		if k.need == "" || j.Has(k.need) {
			s.kinds = append(s.kinds, k)
		} else {
			leftOut = append(leftOut, k.name+" ("+k.need.Flag()+")")
		}
	}
	if len(leftOut) > 0 {
		s.note("Left out for want of a flag: " + strings.Join(leftOut, ", ") + ".")
	}
}

func sightOf(j *judge.Judge) sight {
	return sight{handled: j.Has(scenarios.NeedHandled), state: j.Has(scenarios.NeedState)}
}

// learnSight looks for the cards' state in the stores, and notes what still cannot be seen.
func (s *Soak) learnSight(ctx context.Context) error {
	if err := s.player.Study(ctx); err != nil {
		return err
	}
	switch s.sees = sightOf(s.player.Judge()); s.sees {
	case sight{}:
		s.note("Only answers were judged. Without --handled, --outbound or --state, a lost, repeated or overwritten event cannot be seen.")
	case sight{handled: true}:
		s.note("Without --state, a card that ends in an older state cannot be seen.")
	case sight{state: true}:
		s.note("Without --handled or --outbound, repeated work cannot be seen.")
	}
	return nil
}

// learnPaths finds the points at which faults can be drawn.
func (s *Soak) learnPaths(ctx context.Context) error {
	control, err := s.player.ControlTemplate()
	if err != nil || len(s.player.Subject.Dependencies)+len(s.services) == 0 {
		return err
	}
	for _, after := range []string{"", s.control} {
		learnt, err := s.player.LearnPath(ctx, control, after != "")
		if err != nil || learnt == nil {
			return err
		}
		s.paths = append(s.paths, learntPath{learnt, after})
		if !slices.Contains(s.life, s.control) {
			break // the receiver does not follow a second such event for a card
		}
	}
	return nil
}

// tryKinds plays the parts that some kinds wait for, and leaves out those that may not be drawn.
func (s *Soak) tryKinds(ctx context.Context) error {
	if s.player.Subject.Stores.CanAge() {
		if err := s.play(ctx, daysPart, s.patient("65 hours", scenarios.Step{Action: scenarios.Elapse, Length: retryTime})); err != nil {
			return err
		}
	} else if s.player.Judge().Has(scenarios.NeedBreakable) {
		s.note("No days were skipped, since time can pass in no store.")
	}
	if len(s.paths) > 0 && len(s.paths[0].path.BeforeCalls()) > 0 && !s.stopped {
		if err := s.play(ctx, refusedPart, s.refusal()); err != nil {
			return err
		}
	}
	s.kinds = slices.DeleteFunc(s.kinds, func(k kind) bool {
		passed := func(r *record.Result) bool { return r.ID == k.after.id && r.Status == record.Pass }
		return k.after != part{} && !slices.ContainsFunc(s.results, passed)
	})
	return nil
}

func (s *Soak) note(words string) { s.notes = append(s.notes, words) }

// loseRestarts leaves out what needs a restart, once that has proved impossible.
func (s *Soak) loseRestarts() {
	s.restarts = false
	s.kinds = slices.DeleteFunc(s.kinds, func(k kind) bool { return k.need == scenarios.NeedExec || k.need == scenarios.NeedInstances })
	s.note("Restarts and kills were left out: the receiver still listens after the processes of --exec were killed.")
}

// awaited is one ordinary event, which must show in each source.
func (s *Soak) awaited(name string) history {
	step := s.fresh(1)
	step.As = name
	if s.sees.handled {
		expectation(&step).Handled = new(1)
	}
	if s.sees.state {
		expectation(&step).State = name
	}
	return history{{steps: []scenarios.Step{step}}}
}

// learnTypes finds out which types of event the receiver follows, by sending each in
// its turn to a card that is open. A correct receiver may ignore a type, or leave no
// trace of it in --state, and must not be blamed for that later.
func (s *Soak) learnTypes(ctx context.Context) error {
	control, err := s.player.ControlTemplate()
	if err != nil {
		return err
	}
	var names []string
	var openers, followers history
	onCards := map[string]bool{}
	for _, name := range s.player.Catalog.Names() {
		template, err := s.player.Catalog.Get(name)
		if err != nil {
			return err
		}
		// A fixture with an id of its own would bring one history's card into the next.
		if template.Type() == sender.TestType || template.Pinned() {
			continue
		}
		step := s.fresh(1)
		step.Card = fmt.Sprint("card-", len(names)+1)
		openers = append(openers, segment{steps: []scenarios.Step{step}})
		step.Events = []string{name}
		followers = append(followers, segment{steps: []scenarios.Step{step}})
		names = append(names, name)
		onCards[name] = template.ObjectType() == control.ObjectType()
	}
	lesson := slices.Concat(openers, s.awaited("opened"), followers, s.awaited("followed"))
	if err := s.play(ctx, calmPart, lesson); err != nil || s.stopped {
		return err
	}
	traces := s.player.Judge().Traces()
	s.counted = map[string]bool{}
	var ignored []string
	for i, name := range names {
		trace := traces[len(openers)+1+i]
		s.counted[name] = trace.Times == 1
		switch {
		case !s.follows(trace):
			ignored = append(ignored, name)
		case onCards[name]:
			s.life = append(s.life, name)
		default:
			s.others = append(s.others, name)
		}
	}
	if len(s.life) == 0 {
		s.life = []string{s.control}
	}
	if len(ignored) > 0 {
		s.note("Left out, since the receiver was not seen to follow them: " + strings.Join(ignored, ", ") + ".")
	}
	return nil
}

func (s *Soak) follows(trace judge.Trace) bool {
	if s.sees.state {
		return trace.Held
	}
	return trace.Times > 0 || !s.sees.handled
}
