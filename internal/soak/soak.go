// Package soak looks for the faults that need a history. It draws histories from a
// seed (draw.go, kinds.go), writes each out as an ordinary scenario (history.go), and
// has the one player and the one judge deal with it. The first that fails is made as
// short as it can be (minimise.go), and saved as a scenario file (save.go).
package soak

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/check"
	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/play"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// longestPause is the most that a scenario may sleep.
	longestPause = time.Hour
	// largeBurst takes the place of smallBurst for a receiver that drains it in a second.
	largeBurst = 400
)

// Options say how long to soak, and what to do with a finding.
type Options struct {
	// For is the real time in which histories are begun.
	For  time.Duration
	Seed uint64
	// Folder is where a scenario is saved.
	Folder string
	// Repeat returns the command that runs a saved file, or the soak again if that is "".
	Repeat func(file string) string
}

// part is a sort of history. All of one sort share one result.
type part struct{ id, name string }

var (
	calmPart    = part{"soak/calm", "Events that come in order are handled"}
	mixedPart   = part{"soak/histories", "Nothing is lost, repeated or overwritten in a random history"}
	backlogPart = part{"soak/backlog", "A backlog is drained, and its first event is still known"}
	pausePart   = part{"soak/pause", "Ids and versions outlast a real pause"}
	daysPart    = part{"soak/days", "Ids and versions outlast 65 hours in the receiver's stores"}
	refusedPart = part{"soak/refused", "A call that is refused for good holds up no other event"}
	feedPart    = part{"soak/feed", "A reconciliation finds a backlog of lost events"}
)

// Soak is one soak. Its Record must be among the engine's sinks.
type Soak struct {
	Options
	repertoire
	suite  *check.Suite
	player *play.Player
	sees   sight
	// deadline is when the phase ends.
	deadline time.Time
	progress record.Soak
	// results holds what each part has come to.
	results []*record.Result
	notes   []string
	// stopped is set once more histories could show nothing, and found if that is for a violation.
	stopped bool
	found   *violation
	// drawn counts the random histories, and slowest is the longest that one took.
	drawn   uint64
	slowest time.Duration
	// usual is how long one ordinary event takes to be seen handled.
	usual time.Duration
	// perSecond is the rate of the latest backlog.
	perSecond float64
	// These are leastBacklogTime and shrinkFor, which a test raises for a slow machine.
	leastForBacklog, forShrinking time.Duration

	// events and steps count those of the latest play, and requests those that the
	// receiver has had since it was started.
	events, steps, requests atomic.Int64
	// served is set once it has accepted an event.
	served atomic.Bool
}

// New returns a Soak that has played nothing.
func New(o Options) *Soak {
	return &Soak{Options: o, leastForBacklog: leastBacklogTime, forShrinking: shrinkFor}
}

// Record is the sink through which the soak counts what is played.
func (s *Soak) Record(r record.Record) error {
	switch r := r.(type) {
	case *record.Event:
		s.events.Add(1)
	case *record.Progress:
		if r.Stage == record.Played {
			s.steps.Add(1)
		}
	case *record.Attempt:
		if !r.Simulated() {
			s.requests.Add(1)
			s.served.CompareAndSwap(false, r.Accepted())
		}
	case *record.Process:
		if r.Change == record.Started {
			s.requests.Store(0)
		}
	}
	return nil
}

// Run soaks the suite's receiver. However it ends, it saves what it has found and
// reports its results.
func (s *Soak) Run(ctx context.Context, suite *check.Suite) error {
	s.suite, s.player = suite, suite.Player
	if err := suite.ChooseControl(ctx); err != nil {
		return err
	}
	s.readFlags()
	s.progress.ForS = s.For.Seconds()
	s.enter(record.Searching, s.For)
	err := s.search(ctx)
	if s.found != nil {
		s.progress.Steps = s.found.history.length()
		s.enter(record.Shrinking, s.forShrinking)
		err = cmp.Or(err, s.minimise(ctx))
		err = cmp.Or(s.save(), err)
	}
	work := &scenarios.Scenario{
		ID: "soak/work", Name: "Each event is handled once, and each card keeps its newest state",
		Needs: []scenarios.Need{scenarios.NeedHandled, scenarios.NeedState},
	}
	if len(s.player.Judge().Lacks(work.Needs)) > 0 && err == nil && !s.stopped {
		t := s.player.LeaveOut(work, record.Progress{Stage: record.Unequipped})
		s.results = append(s.results, s.player.Judge().Result(t.Number))
	}
	for _, note := range s.notes {
		s.player.Emit(&record.Note{Text: note})
	}
	s.enter(record.SoakEnded, 0)
	// Of its many histories and replays, only these results count towards the verdict.
	for _, result := range s.results {
		s.player.Emit(result)
	}
	if err == nil {
		s.player.Announce(record.Completed)
	}
	return err
}

// search plays histories until one fails or the time is up. The large backlogs come
// as late as they can, since they leave the receiver's store and sources slower. The
// pause comes before them, or they would be blamed for what only time has done.
func (s *Soak) search(ctx context.Context) error {
	for _, stage := range []func(context.Context) error{
		s.playFirst,
		s.learnSight,
		s.learnTypes,
		s.learnPaths,
		s.tryKinds,
		func(ctx context.Context) error { return s.playMixed(ctx, s.For*2/3) },
		func(ctx context.Context) error { return s.playBacklog(ctx, firstBacklog) },
		func(ctx context.Context) error { return s.playMixed(ctx, s.pauseTime()+s.backlogTime()) },
		s.playPause,
		s.playBacklogs,
		func(ctx context.Context) error { return s.playMixed(ctx, 0) },
	} {
		if err := stage(ctx); err != nil || s.stopped {
			return err
		}
	}
	return nil
}

func (s *Soak) playFirst(ctx context.Context) error {
	err := s.play(ctx, calmPart, s.awaited("first"))
	if len(s.results) > 0 {
		s.usual = time.Duration(s.results[0].DurationMS * float64(time.Millisecond))
	}
	return err
}

// playMixed plays one random history, and more until only so much time is left.
func (s *Soak) playMixed(ctx context.Context, left time.Duration) error {
	for !s.stopped && (s.drawn == 0 || time.Until(s.deadline) > left) {
		s.drawn++
		began := time.Now()
		if err := s.play(ctx, mixedPart, s.draw(s.Seed, s.drawn)); err != nil {
			return err
		}
		if !s.stopped {
			s.slowest = max(s.slowest, time.Since(began))
		}
	}
	return nil
}

// playPause spends a fifth of the time on one real pause, for what expires.
func (s *Soak) playPause(ctx context.Context) error {
	if time.Now().After(s.deadline) {
		return nil
	}
	pause := scenarios.Step{Action: scenarios.Sleep, Length: s.pauseTime()}
	return s.play(ctx, pausePart, s.patient("a pause", pause))
}

func (s *Soak) pauseTime() time.Duration { return min(s.For/5, longestPause).Round(time.Millisecond) }

// play plays a history, and keeps what its result says.
func (s *Soak) play(ctx context.Context, p part, h history) error {
	earlier := int(s.requests.Load())
	planned := s.plan(p, h)
	sc, result, err := s.try(ctx, planned)
	s.count(h)
	if err != nil {
		return err
	}
	switch problem := problemOf(result); {
	case result.Status == record.Fail && s.served.Load():
		s.found = &violation{plan: planned, played: sc, result: result, earlier: earlier}
		s.stopped = true
		return nil
	case problem == diagnosis.OutOfReach:
		s.loseRestarts()
		return nil
	case problem == diagnosis.NeverFired, problem == diagnosis.NoPoints:
		return nil // the point that was drawn is not in this receiver's handling
	}
	s.stopped = result.Status == record.Fail || result.Gap == record.Undecided
	if result.Status != record.Pass {
		result.Repeat = s.Repeat("")
	}
	s.keep(result)
	return nil
}

// try plays a history as the file that it would be saved as.
func (s *Soak) try(ctx context.Context, p plan) (*scenarios.Scenario, *record.Result, error) {
	sc, err := s.player.Parse(p.id, p.scenario().YAML())
	if err != nil {
		return nil, nil, fmt.Errorf("a history cannot be played, which is a bug in sursa-sim: %w", err)
	}
	sc.ID, sc.Name, sc.File = p.id, p.name, ""
	if api := s.player.API; api != nil {
		api.Forget()
	}
	s.events.Store(0)
	s.steps.Store(0)
	result, err := s.suite.RunOne(ctx, sc)
	return sc, result, err
}

func (s *Soak) plan(p part, h history) plan {
	sees := s.sees
	// Which types show in --state is yet to be learnt there.
	sees.state = sees.state && p != calmPart
	return plan{p, h, sees, s.control}
}

// count adds the part of a history that was played to the progress.
func (s *Soak) count(h history) {
	s.progress.Histories++
	s.progress.Events += int(s.events.Load())
	steps := int(s.steps.Load())
	for _, m := range h {
		if steps > 0 && m.story != "" {
			s.progress.Faults++
		}
		steps -= len(m.steps)
	}
	s.report()
}

func (s *Soak) enter(phase record.SoakPhase, length time.Duration) {
	s.progress.Phase, s.deadline = phase, time.Now().Add(length)
	s.report()
}

func (s *Soak) report() {
	s.progress.LeftS = max(time.Until(s.deadline), 0).Round(time.Millisecond).Seconds()
	s.player.Emit(new(s.progress))
}

// keep adds a result to those of its part. A pass gives way to any other. Of the
// rest, each sort is kept once, so that a warning cannot hide a lack of a verdict.
func (s *Soak) keep(result *record.Result) {
	i := slices.IndexFunc(s.results, func(r *record.Result) bool {
		isAlike := r.Status == result.Status && r.Gap == result.Gap
		return r.ID == result.ID && (isAlike || r.Status == record.Pass || result.Status == record.Pass)
	})
	if i < 0 {
		s.results = append(s.results, result)
		return
	}
	took := math.Round(s.results[i].DurationMS + result.DurationMS)
	if s.results[i].Status == record.Pass && result.Status != record.Pass {
		s.results[i] = result
	}
	s.results[i].DurationMS = took
}
