// Package check decides what to play next: a user's scenarios one after another,
// or the probes of a check, with the experiments that find out what broke a receiver.
package check

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/backlog"
	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/judge"
	"github.com/sursa-sim/sursa-sim/internal/play"
	"github.com/sursa-sim/sursa-sim/scenarios"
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
	// Known holds the scenarios that are known to fail.
	Known map[*scenarios.Scenario]bool
	// Repeat returns the command that runs one scenario again, or all if it is nil.
	Repeat func(*scenarios.Scenario) string
}

// Suite is one run of probes or scenarios. It puts their results into the engine's records.
type Suite struct {
	*play.Player
	options Options
	// finished is set once nothing has cut the run short.
	finished bool
	meter    backlog.Meter
	soak     *record.Soak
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
	settings := judge.Settings{
		Handles: handles,
		Named:   len(o.Events) > 0,
		Once:    o.Once,
		Probing: o.Probing,
		Strict:  o.Strict, Complete: o.Complete, Known: o.Known,
	}
	if s.Handled != nil {
		settings.Sources = append(settings.Sources, record.SourceHandled)
	}
	for _, service := range s.Outbound {
		settings.Sources = append(settings.Sources, service.Name())
	}
	settings.Has = map[scenarios.Need]bool{
		scenarios.NeedHandled:    len(settings.Sources) > 0,
		scenarios.NeedState:      s.State != nil,
		scenarios.NeedExec:       s.Processes != nil,
		scenarios.NeedWorker:     s.Processes != nil && s.Processes.Workers() > 0,
		scenarios.NeedReconcile:  s.Reconcile != nil,
		scenarios.NeedDependency: len(s.Dependencies) > 0,
		scenarios.NeedBreakable:  len(s.Dependencies) > 0 || s.Hooks["break"] != nil,
		scenarios.NeedOutbound:   len(s.Outbound) > 0,
		scenarios.NeedHook:       len(s.Hooks) > 0,
		scenarios.NeedService:    len(s.Dependencies)+len(s.Outbound) > 0 || s.Hooks["break"] != nil,
	}
	return &Suite{Player: play.New(o.Config, judge.New(settings)), options: o}, nil
}

// Record is the sink through which records reach the judge.
func (s *Suite) Record(r record.Record) error {
	if !s.Probing {
		s.meter.Add(r)
	}
	return s.Player.Record(r)
}

// Summarise adds the results and the verdict to a summary, once the engine has stopped.
func (s *Suite) Summarise(summary *record.Summary) {
	s.Judge().Summarise(summary, s.finished)
	summary.Soak, summary.Backlog = s.soak, s.meter.Largest()
}

// Conclude ends a soak. It reports the results that were chosen from many, and makes
// them the only ones that count. finished says that nothing has cut the run short.
func (s *Suite) Conclude(soak record.Soak, results []*record.Result, finished bool) {
	s.Judge().Recount(results)
	s.soak, s.finished = &soak, finished
	for _, result := range results {
		s.Emit(result)
	}
}

// Run plays a user's scenarios.
func (s *Suite) Run(ctx context.Context, all []*scenarios.Scenario) error {
	for i, sc := range all {
		result, err := s.RunOne(ctx, sc)
		if err != nil {
			return err
		}
		s.report(sc, result)
		if neverStarted(result) && i == 0 {
			s.skip(all[1:], judge.Blocked, "The receiver did not start.")
			break
		}
	}
	s.finished = true
	return nil
}

func neverStarted(result *record.Result) bool {
	return len(result.Findings) == 1 && result.Findings[0].Problem == string(diagnosis.NotStarted) && result.Findings[0].Line == 0
}

// RunOne plays one scenario on a receiver that runs with the run's secret, and
// returns its result without reporting it. It forgets the scenario before.
func (s *Suite) RunOne(ctx context.Context, sc *scenarios.Scenario) (*record.Result, error) {
	if result := s.unplayable(sc); result != nil {
		return result, nil
	}
	up, err := s.Ready(ctx)
	if err != nil {
		return nil, err
	}
	if !up {
		return s.Judge().NotStarted(sc), nil
	}
	s.Forget()
	began := time.Now()
	trials, err := s.Play(ctx, play.Round{Scenarios: []*scenarios.Scenario{sc}})
	if errors.Is(err, play.ErrHalted) {
		s.Blame(trials[0], record.Suspected)
		err = nil
		if s.Subject.Processes != nil {
			_, err = s.Restart(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	// The attempts that a proxy took while the receiver started spoil a scenario's counts.
	if s.TakeLateStart() && !s.Judge().Passes(trials[0].Number) {
		return s.RunOne(ctx, sc)
	}
	trials[0].Took = time.Since(began)
	return s.resultOf(trials[0]), nil
}

// unplayable returns the result of a scenario that does not fit the run, or nil.
func (s *Suite) unplayable(sc *scenarios.Scenario) *record.Result {
	j := s.Judge()
	lacks := j.Lacks(sc.Needs)
	switch {
	case sc.OnlyWith == "thin" && !s.options.Thin:
		return j.Skipped(sc, judge.NotMeant, "It runs only with --payload thin.")
	case sc.OnlyWith == "full" && s.Thin:
		return j.Skipped(sc, judge.NotMeant, "It tests the data of an event, which a thin payload does not have.")
	case len(lacks) > 0:
		return j.Lacking(sc, lacks)
	}
	return nil
}

func (s *Suite) resultOf(t *play.Trial) *record.Result {
	result := s.Judge().Result(t.Number)
	result.DurationMS = float64(t.Took.Microseconds()) / 1000
	return result
}

// report puts a result into the records.
func (s *Suite) report(sc *scenarios.Scenario, result *record.Result) {
	if s.options.Repeat != nil && result.Status != record.Pass && result.Status != record.Skip {
		// What went wrong in the run as a whole takes the whole run to repeat.
		if reviews(sc) {
			sc = nil
		}
		result.Repeat = cmp.Or(result.Repeat, s.options.Repeat(sc))
	}
	s.Emit(result)
}

func (s *Suite) skip(all []*scenarios.Scenario, kind judge.Skip, why string) {
	for _, sc := range all {
		s.report(sc, s.Judge().Skipped(sc, kind, why))
	}
}
