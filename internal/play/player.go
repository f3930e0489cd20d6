// Package play turns the steps of scenarios into records. It gives no verdict: it
// asks the judge only whether to go on, and what evidence is still lacking.
//
// Requests go one at a time, as Sursa's do. A trial that has to wait for a source
// lets the others go on, and they all share the wait (schedule.go, observe.go).
// Each action of a step is one entry of the table in actions.go.
package play

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/health"
	"github.com/sursa-sim/sursa-sim/internal/judge"
	"github.com/sursa-sim/sursa-sim/internal/path"
	"github.com/sursa-sim/sursa-sim/internal/sighting"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// defaultSettle is how long a handled event may take to show.
	defaultSettle = 10 * time.Second
	// defaultFaultSettle takes its place after a fault or a kill, when a queue's
	// lease or backoff has to run out.
	defaultFaultSettle = 75 * time.Second
)

// Config says whom a Player plays against, and how. Only Subject and Secret are required.
type Config struct {
	scenarios.Library
	Subject subject.Subject
	Secret  *signature.Secret
	API     API
	// Thin gives thin payloads to every webhook that does not choose.
	Thin bool
	// Sequence is the first one; zero takes the next that is free.
	Sequence int64
	// Settle, if not zero, replaces both defaults.
	Settle time.Duration
	// Wait is how long a proxy may answer in the place of a receiver that is starting.
	Wait time.Duration
	// Known holds the scenarios that are known to fail.
	Known map[*scenarios.Scenario]bool

	// Script, if set, gives the answers of an "answers" step to the receiver
	// itself; otherwise they are given in its place.
	Script func([]sender.Answer)
	// Dwell is the real time for which a caption stands before its step.
	Dwell func(caption string) time.Duration
}

// API is Sursa's API, from which a receiver reads events and objects back.
type API interface {
	// AddToFeed lists the events, and makes them their objects' state.
	AddToFeed([]*sender.Event) error
	// AddObjects does only the second.
	AddObjects([]*sender.Event)
	DeleteObject(objectType, id string)
	// Script gives the next calls these answers.
	Script([]sender.Answer)
	// SetFeedPage sets the size of the feed's pages; zero is the usual one.
	SetFeedPage(int)
	// Forget drops the events so far.
	Forget()
}

// ErrHalted ends a Play whose receiver has stopped serving.
var ErrHalted = errors.New("the receiver has stopped serving")

// Player plays scenarios on an engine. Apart from Record and NoteAPICall, its
// methods are for one goroutine.
type Player struct {
	Config
	engine *sender.Engine
	judge  *judge.Judge
	trials int
	// current is the trial that took the latest turn, and halted the one in hand at the last halt.
	current, halted *trial

	numbering
	calendar calendar
	launches
	watch   watch
	traffic *traffic
	paths   paths
	stored  storeKnowledge
	// spareSecrets are those that trials rotate to.
	spareSecrets []*signature.Secret
	// broken holds what a step has broken and none has mended, each with its remedy.
	broken map[string]func(context.Context) error

	// mu guards what records and calls bring in from other goroutines.
	mu    sync.Mutex
	inbox []record.Record
	// apiErrors are the scripted answers that no call has met yet.
	apiErrors []sender.Answer
}

// New returns a Player. Its Record must be the first of the engine's sinks.
func New(c Config) *Player {
	p := &Player{Config: c, judge: judge.New(), broken: map[string]func(context.Context) error{}}
	p.secrets = []*signature.Secret{c.Secret}
	p.watch, p.stored = newWatch(c.Subject), newStoreKnowledge()
	p.traffic, p.paths = newTraffic(), paths{learnt: map[pathKey]*path.Path{}, serial: map[string]bool{}}
	return p
}

// Attach gives the Player its engine, before anything is played.
func (p *Player) Attach(engine *sender.Engine) {
	p.engine = engine
	p.next = p.Sequence
	if p.next == 0 {
		p.next = sender.FirstSequence(time.Now())
	}
	engine.Hider().AddSecret(p.Secret)
	if processes := p.Subject.Processes; processes != nil {
		processes.Watch(p.emitProcess)
	}
	for _, d := range p.services() {
		d.Intercept(p.traffic.intercept)
	}
	for _, service := range p.Subject.Outbound {
		service.Serve(func(c subject.Call) sender.Answer { return p.answerCall(service.Name(), c) })
	}
}

// Record is the sink through which records reach the judge.
func (p *Player) Record(r record.Record) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if a, ok := r.(*record.Attempt); ok {
		p.traffic.attempt(a)
	}
	p.inbox = append(p.inbox, r)
	return nil
}

// Judge returns the judge, once it has had every record so far.
func (p *Player) Judge() *judge.Judge {
	p.mu.Lock()
	records := p.inbox
	p.inbox = nil
	p.mu.Unlock()
	for _, r := range records {
		p.judge.Add(r)
	}
	return p.judge
}

// receiver returns its state, by every record so far.
func (p *Player) receiver() *health.State { return &p.Judge().Receiver }

// focused reports whether the scenario in hand keeps to its own subject.
func (p *Player) focused() bool { return p.current != nil && p.current.Scenario.Focused }

// Announce records a stage of the run as a whole.
func (p *Player) Announce(stage record.Stage) { p.Emit(&record.Progress{Stage: stage}) }

// Emit puts a record into the run's stream.
func (p *Player) Emit(r record.Record) { p.engine.Emit(r) }

func (p *Player) emitProcess(r *record.Process) {
	r.ElapsedS = p.engine.Now().Seconds()
	p.Emit(r)
}

// Forget drops what is held of the trials so far, once they have their results.
func (p *Player) Forget() {
	p.Announce(record.Forgotten)
	p.watch.forget(p.Judge().FirstControl())
	p.forgetStores()
}

// settle is how long to wait for the receiver, after a fault or without one.
func (p *Player) settle(afterFault bool) time.Duration {
	wait := cmp.Or(p.Settle, defaultSettle)
	if afterFault {
		wait = cmp.Or(p.Settle, defaultFaultSettle)
	}
	return wait + p.bootAllowance(wait)
}

// marks reports whether anything could recognise an event by a mark in its title.
func (p *Player) marks() bool {
	s := p.Subject
	return s.Handled != nil || s.State != nil || len(p.services()) > 0 || len(s.Files) > 0
}

func (p *Player) index() *sighting.Index { return p.watch.index }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
