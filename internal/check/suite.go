// Package check decides what to play next: a user's scenarios one after another,
// or the probes of a check, with the experiments that find out what broke a receiver.
package check

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/judge"
	"github.com/sursa-sim/sursa-sim/internal/play"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Options say what a Suite tests, and how it grades.
type Options struct {
	play.Config
	// Events lists the fixtures that the user has said the receiver handles.
	Events []string
	// Once, if not zero, is how often one handling shows in --handled.
	Once             int
	Strict, Complete bool
	// Repeat returns the command that runs one scenario again, or all if it is nil.
	Repeat func(*scenarios.Scenario) string
}

// Suite is one run of probes or scenarios. It puts their results into the engine's records.
type Suite struct {
	Player   *play.Player
	options  Options
	settings record.Settings
}

// New returns a Suite. Its Record must be the first of an engine's sinks, and that
// engine be given to Attach.
func New(o Options) (*Suite, error) {
	control, err := o.ControlTemplate()
	if err != nil {
		return nil, err
	}
	handles := []string{control.Type()}
	for _, name := range o.Events {
		template, err := o.Catalog.Get(name)
		if err != nil {
			return nil, err
		}
		handles = append(handles, template.Type())
	}
	s := o.Subject
	settings := record.Settings{Handles: handles, Named: len(o.Events) > 0, Once: o.Once, Strict: o.Strict, Complete: o.Complete}
	if s.Handled != nil {
		settings.Sources = append(settings.Sources, record.SourceHandled)
	}
	for _, service := range s.Outbound {
		settings.Sources = append(settings.Sources, service.Name())
	}
	has := map[scenarios.Need]bool{
		scenarios.NeedHandled:    len(settings.Sources) > 0,
		scenarios.NeedState:      s.State != nil,
		scenarios.NeedExec:       s.Processes != nil,
		scenarios.NeedInstances:  s.Processes != nil && s.Processes.Instances() > 1,
		scenarios.NeedWorker:     s.Processes != nil && s.Processes.Workers() > 0,
		scenarios.NeedReconcile:  s.Reconcile != nil,
		scenarios.NeedDependency: len(s.Dependencies) > 0,
		scenarios.NeedBreakable:  len(s.Dependencies) > 0 || s.Hooks[scenarios.HookBreak] != nil,
		scenarios.NeedOutbound:   len(s.Outbound) > 0,
		scenarios.NeedHook:       len(s.Hooks) > 0,
		scenarios.NeedService:    len(s.Dependencies)+len(s.Outbound) > 0 || s.Hooks[scenarios.HookBreak] != nil,
	}
	for _, need := range slices.Sorted(maps.Keys(has)) {
		if has[need] {
			settings.Has = append(settings.Has, string(need))
		}
	}
	return &Suite{Player: play.New(o.Config), options: o, settings: settings}, nil
}

// Record is the sink through which records reach the judge.
func (s *Suite) Record(r record.Record) error { return s.Player.Record(r) }

// Attach gives the Suite its engine, and records its settings.
func (s *Suite) Attach(engine *sender.Engine) {
	s.Player.Attach(engine)
	s.Player.Emit(new(s.settings))
}

// Summarise adds the results and the verdict to a summary, once the engine has stopped.
func (s *Suite) Summarise(summary *record.Summary) { s.judge().Summarise(summary) }

func (s *Suite) judge() *judge.Judge { return s.Player.Judge() }

// Run plays a user's scenarios. What they expect must be seen in full.
func (s *Suite) Run(ctx context.Context, all []*scenarios.Scenario) error {
	s.settings.Complete = true
	s.Player.Emit(new(s.settings))
	for i, sc := range all {
		result, err := s.RunOne(ctx, sc)
		if err != nil {
			return err
		}
		s.report(sc, result)
		if neverStarted(result) && i == 0 {
			s.skip(all[1:], "The receiver did not start.")
			break
		}
	}
	s.Player.Announce(record.Completed)
	return nil
}

func neverStarted(result *record.Result) bool {
	return len(result.Findings) == 1 && result.Findings[0].Problem == string(diagnosis.NotStarted) && result.Findings[0].Line == 0
}

// RunOne plays one scenario on a receiver that runs with the run's secret, and
// returns its result without reporting it. It forgets the scenario before.
func (s *Suite) RunOne(ctx context.Context, sc *scenarios.Scenario) (*record.Result, error) {
	p := s.Player
	if t := s.unplayable(sc); t != nil {
		return s.resultOf(t), nil
	}
	up, err := p.Ready(ctx)
	if err != nil {
		return nil, err
	}
	if !up {
		return s.resultOf(p.LeaveOut(sc, record.Progress{Stage: record.Unstarted})), nil
	}
	p.Forget()
	began, hadServed := time.Now(), s.judge().Receiver.Served()
	trials, err := p.Play(ctx, play.Round{Scenarios: []*scenarios.Scenario{sc}})
	if errors.Is(err, play.ErrHalted) {
		p.Blame(trials[0], record.Suspected)
		err = nil
		if p.Subject.Processes != nil {
			_, err = p.Restart(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	// The attempts that a proxy took while the receiver started spoil a scenario's counts.
	r := &s.judge().Receiver
	if p.Wait > 0 && !hadServed && r.Served() && len(r.Starting) > 0 && !s.judge().Passes(trials[0].Number) {
		return s.RunOne(ctx, sc)
	}
	trials[0].Took = time.Since(began)
	return s.resultOf(trials[0]), nil
}

// unplayable leaves out a scenario that does not fit the run, or returns nil.
func (s *Suite) unplayable(sc *scenarios.Scenario) *play.Trial {
	switch {
	case sc.OnlyWith == "thin" && !s.options.Thin:
		return s.leaveOut(sc, "", "It runs only with --payload thin.")
	case sc.OnlyWith == "full" && s.Player.Thin:
		return s.leaveOut(sc, "", "It tests the data of an event, which a thin payload does not have.")
	case sc.OnlyWith == "instances" && !s.judge().Has(scenarios.NeedInstances):
		return s.leaveOut(sc, "", "It runs only with --instances 2 or more.")
	case len(s.judge().Lacks(sc.Needs)) > 0:
		return s.Player.LeaveOut(sc, record.Progress{Stage: record.Unequipped})
	}
	return nil
}

func (s *Suite) leaveOut(sc *scenarios.Scenario, gap record.Gap, why string) *play.Trial {
	return s.Player.LeaveOut(sc, record.Progress{Stage: record.Skipped, Gap: gap, Why: why})
}

func (s *Suite) resultOf(t *play.Trial) *record.Result {
	result := s.judge().Result(t.Number)
	result.DurationMS = float64(t.Took.Microseconds()) / 1000
	return result
}

// report puts a result into the records.
func (s *Suite) report(sc *scenarios.Scenario, result *record.Result) {
	if s.options.Repeat != nil && result.Status != record.Pass && result.Status != record.Skip {
		// What went wrong in the run as a whole takes the whole run to repeat.
		if sc.Reviews() {
			sc = nil
		}
		result.Repeat = s.options.Repeat(sc)
	}
	s.Player.Emit(result)
}

// skip reports scenarios that the receiver's condition keeps from being played.
func (s *Suite) skip(all []*scenarios.Scenario, why string) {
	for _, sc := range all {
		s.report(sc, s.resultOf(s.leaveOut(sc, record.Undecided, why)))
	}
}
