// Package check decides what to play next: a user's scenarios one after another,
// or the probes of a check, with the experiments that find out what broke a receiver.
package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/judge"
	"github.com/sursa-sim/sursa-sim/internal/play"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/internal/text"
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
	// Idempotent names the outbound services that honour an Idempotency-Key.
	Idempotent []string
	// Repeat returns the command that runs one scenario again, or all if it is nil.
	Repeat func(*scenarios.Scenario) string
}

// Suite is one run of probes or scenarios. It puts their results into the engine's records.
type Suite struct {
	Player   *play.Player
	options  Options
	settings record.Settings
	// held are trials that have passed for now, on what has not happened, and quiet is
	// when they will have waited long enough.
	held  []*play.Trial
	quiet time.Time
	// triedPlain is set once plain events have been sent, to see whether those are lost too.
	triedPlain bool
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
	settings := record.Settings{Handles: handles, Control: o.Control, Named: len(o.Events) > 0, Once: o.Once, Strict: o.Strict, Complete: o.Complete}
	if s.Handled != nil {
		settings.Sources = append(settings.Sources, record.SourceHandled)
	}
	for _, service := range s.Outbound {
		settings.Sources = append(settings.Sources, service.Name())
	}
	for _, name := range o.Idempotent {
		i := slices.IndexFunc(s.Outbound, func(service subject.Outbound) bool { return strings.EqualFold(service.Name(), name) })
		if i < 0 {
			return nil, fmt.Errorf("--idempotent %s: no --outbound has that name", text.Safe(name))
		}
		settings.Idempotent = append(settings.Idempotent, s.Outbound[i].Name())
	}
	has := map[scenarios.Need]bool{
		scenarios.NeedHandled:    len(settings.Sources) > 0,
		scenarios.NeedState:      s.State != nil,
		scenarios.NeedExec:       s.Processes != nil,
		scenarios.NeedInstances:  s.Processes != nil && s.Processes.Instances() > 1,
		scenarios.NeedWorker:     s.Processes != nil && s.Processes.Workers() > 0,
		scenarios.NeedReconcile:  s.Reconcile != nil,
		scenarios.NeedDependency: len(s.Dependencies) > 0,
		scenarios.NeedBreakable:  len(s.Dependencies)+len(s.Files) > 0 || s.Hooks[scenarios.HookBreak] != nil,
		scenarios.NeedOutbound:   len(s.Outbound) > 0,
		scenarios.NeedURLSafe:    s.Processes != nil || o.Secret.URLSafe(),
		scenarios.NeedHook:       len(s.Hooks) > 0,
		scenarios.NeedService:    len(s.Dependencies)+len(s.Files)+len(s.Outbound) > 0 || s.Hooks[scenarios.HookBreak] != nil,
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

// unplayable leaves out a scenario that does not fit the run, or returns nil.
func (s *Suite) unplayable(sc *scenarios.Scenario) *play.Trial {
	if why := s.misfit(sc); why != "" {
		return s.leaveOut(sc, "", why)
	}
	if len(s.judge().Lacks(sc.Needs)) > 0 {
		return s.Player.LeaveOut(sc, record.Progress{Stage: record.Unequipped})
	}
	return nil
}

// misfit says why a scenario is not meant for such a receiver, or returns "".
func (s *Suite) misfit(sc *scenarios.Scenario) string {
	subject := s.Player.Subject
	switch {
	case sc.OnlyWith == "thin" && !s.options.Thin:
		return "It runs only with --payload thin."
	case sc.OnlyWith == "full" && s.Player.Thin:
		return "It tests the data of an event, which a thin payload does not have."
	case sc.OnlyWith == "instances" && !s.judge().Has(scenarios.NeedInstances):
		return "It runs only with --instances 2 or more."
	case sc.OnlyWith == "stores" && !subject.Stores.CanAge():
		return "It runs only where time can pass: in a PostgreSQL, MySQL, Redis or SQLite --dependency, without --real-time."
	case slices.Contains(sc.Needs, scenarios.NeedDependency) && len(subject.Dependencies) == 0 && len(subject.Files) > 0:
		return "SQLite's statements cannot be seen, so none can be broken by itself."
	}
	return ""
}

func (s *Suite) leaveOut(sc *scenarios.Scenario, gap record.Gap, why string) *play.Trial {
	return s.Player.LeaveOut(sc, record.Progress{Stage: record.Skipped, Gap: gap, Why: why})
}

func (s *Suite) resultOf(t *play.Trial) *record.Result {
	result := s.judge().Result(t.Number)
	result.DurationMS = float64(t.Took.Microseconds()) / 1000
	return result
}

// report puts a trial's result into the records.
func (s *Suite) report(t *play.Trial) {
	sc, result := t.Scenario, s.resultOf(t)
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
		s.report(s.leaveOut(sc, record.Undecided, why))
	}
}

// release gives the trials that were held their last reading, and returns them.
func (s *Suite) release(ctx context.Context) ([]*play.Trial, error) {
	held, quiet := s.held, s.quiet
	s.held, s.quiet = nil, time.Time{}
	if len(held) == 0 {
		return nil, nil
	}
	return held, s.Player.Close(ctx, held, quiet)
}
