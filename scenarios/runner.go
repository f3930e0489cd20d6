package scenarios

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/signature"
	"github.com/sursa-sim/sursa-sim/sender/wire"
)

// DefaultSettle is how long a handled event may take to show.
const DefaultSettle = 10 * time.Second

// Options say what a Runner tests and what it may observe. Only Target and
// Secret are required.
type Options struct {
	Library
	Target wire.Target
	Secret *signature.Secret
	// Thin gives thin payloads to every webhook that does not choose.
	Thin bool
	// Sequence is the first one; zero takes it from the wall clock.
	Sequence int64

	// Handled shows an event's id each time it was handled. State shows, for each
	// card, the event id or the title that is held as current.
	Handled, State Source
	Settle         time.Duration
	// Process is the receiver, if the Runner is to start and kill it.
	Process Process
	// Reconcile runs the receiver's reconciliation. A failure is a *Died.
	Reconcile func(context.Context) error
	Feed      Feed

	// Strict makes a warning a failure.
	Strict bool
	// Known holds the scenarios that are known to fail.
	Known map[*Scenario]bool
	// Repeat returns the command that runs one scenario again.
	Repeat func(*Scenario) string

	// Script, if set, gives the answers of an "answers" step to the receiver
	// itself; otherwise they are given in its place.
	Script func([]sender.Answer)
	// Dwell is the real time for which a caption stands before its step.
	Dwell func(caption string) time.Duration
}

// Process is a receiver that can be started and killed.
type Process interface {
	// Start returns once the receiver, holding the secrets (newest first),
	// listens. If that is the receiver's failure the error is a *Died.
	Start(ctx context.Context, secrets ...string) error
	// Kill ends it without warning. It returns ErrSurvived if something still
	// listens afterwards.
	Kill() error
	// Output returns the end of what it has written since it was started.
	Output() string
}

// ErrSurvived says that killing the receiver's processes did not end it.
var ErrSurvived = errors.New("the receiver still listens after its process group was killed")

// Died says that a user's command failed.
type Died struct{ How, Output string }

func (d *Died) Error() string { return d.How }

// Feed is the API that a receiver reads back from.
type Feed interface {
	// AddToFeed lists the events, and makes them their objects' state.
	AddToFeed([]*sender.Event) error
	// AddObjects does only the second.
	AddObjects([]*sender.Event) error
}

// Runner plays scenarios on an engine, one after another, and puts a result for
// each into the engine's records. It serves one call of Run, Check or Tell.
type Runner struct {
	Options
	engine *sender.Engine
	// secrets are those that the receiver holds now.
	secrets []*signature.Secret
	// thin is Thin, unless the receiver turned out to take only full payloads.
	thin bool
	// sequence rises through the whole run, and so, in a check, does created_at.
	sequence  int64
	createdAt time.Time
	// telling is set for a story, which goes on whatever happens.
	telling bool
	// checking is set once the control of a check has passed.
	checking bool
	observer
	refusals

	results record.Results
	// roots holds the failures that others follow from.
	roots        map[string]*record.Result
	verifies     string
	needs, notes []string
	// blind is set when nothing could be verified, and partial when something could not.
	blind, partial bool
	// finished is set once nothing has cut the run short.
	finished bool

	mu    sync.Mutex
	inbox []record.Record
	// highest is the highest sequence that the receiver has accepted.
	highest int64
}

// NewRunner returns a Runner. Its Record must be among the engine's sinks.
func NewRunner(o Options) *Runner {
	o.Settle = cmp.Or(o.Settle, DefaultSettle)
	return &Runner{Options: o, thin: o.Thin, secrets: []*signature.Secret{o.Secret}, roots: map[string]*record.Result{},
		sequence: cmp.Or(o.Sequence, sender.FirstSequence(time.Now()))}
}

// Record is the sink through which the Runner learns what became of deliveries.
func (r *Runner) Record(rec record.Record) error {
	switch rec.(type) {
	case *record.Attempt, *record.Delivery:
		r.mu.Lock()
		defer r.mu.Unlock()
		r.inbox = append(r.inbox, rec)
		if a, ok := rec.(*record.Attempt); ok && a.Accepted() && a.EventType != sender.TestType {
			r.highest = max(r.highest, a.Sequence)
		}
	}
	return nil
}

// collect returns the records that have come since it was last called.
func (r *Runner) collect() []record.Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	records := r.inbox
	r.inbox = nil
	return records
}

// Summarise adds the results and the verdict to a summary.
func (r *Runner) Summarise(s *record.Summary) {
	s.Results, s.Verifies, s.Needs, s.Notes = r.results, r.verifies, r.needs, r.notes
	switch ran := r.results.Pass + r.results.Warn + r.results.Unverified; {
	case r.results.Fail > 0:
		s.Verdict = record.VerdictFailed
	case r.blind || ran == 0 || !r.finished:
		s.Verdict = record.VerdictUnverified
	case r.partial:
		s.Verdict = record.VerdictPartly
	default:
		s.Verdict = record.VerdictPassed
	}
}

// Run plays a user's scenarios.
func (r *Runner) Run(ctx context.Context, engine *sender.Engine, all []*Scenario) (err error) {
	defer func() { r.finished = err == nil }()
	r.engine = engine
	ready := r.Process == nil
	for i, sc := range all {
		if !ready {
			t := r.newTrial(sc)
			if up, err := t.restart(ctx, nil, r.Secret); err != nil {
				return err
			} else if !up {
				r.report(t)
				r.skipAll(all[i+1:], "The receiver did not start.")
				return nil
			}
		}
		t, err := r.play(ctx, sc)
		if err == nil {
			err = t.survive(r.observe(ctx, t))
		}
		if err != nil {
			return err
		}
		ready = r.Process == nil || slices.Equal(r.secrets, []*signature.Secret{r.Secret}) && !t.down
		if r.Process != nil && (t.broke != nil || t.died) && !t.down {
			alive, err := r.alive(ctx)
			if err != nil {
				return err
			}
			if !alive {
				ready, t.lastWords = false, r.output()
			}
		}
		r.report(t)
		r.blind = r.partial // what a user expects must be seen in full
	}
	return engine.Err()
}

// Tell plays a story. Its failures are scripted, so it gives no result, and its
// webhooks stay, for whoever watches to play with.
func (r *Runner) Tell(ctx context.Context, engine *sender.Engine, story *Scenario) error {
	r.engine, r.telling = engine, true
	_, err := r.play(ctx, story)
	return err
}

// output returns the receiver's last output, without secrets.
func (r *Runner) output() string { return r.hide(r.Process.Output()) }

func (r *Runner) hide(output string) string {
	return r.engine.Hide(output, append([]*signature.Secret{r.Secret}, r.secrets...)...)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
