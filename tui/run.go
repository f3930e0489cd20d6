package tui

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/internal/ledger"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// run is the state of one run, from its run record on: its ledger, and what only
// a screen needs.
type run struct {
	*ledger.Ledger
	plan  record.Run
	clock clock
	// stamp is the latest simulated time that a record has named.
	stamp float64
	// realWaits holds the Retry-After that a webhook waits out in real time, by its id.
	realWaits map[string]describe.Countdown

	// newest is the delivery of the latest request.
	newest *ledger.Delivery
	// changed spans the rows that a filter has to look at again.
	changed span
	// thinAt is how many rows may be held now.
	thinAt int
	// These size the columns.
	topSequence   int64
	typeWidth     int
	hasInjections bool

	caption  string
	activity describe.Activity
	verdicts []*verdict
	byName   map[string]*verdict
	results  record.Results

	ended   bool
	summary *record.Summary
}

// verdict is a probe or a scenario. It has no Result while it runs.
type verdict struct {
	id string
	*record.Result
	// played is set once its steps are over, and only its result is to come.
	played bool
}

// span is a range of rows, from included and to left out.
type span struct{ from, to int }

var (
	noRows  = span{math.MaxInt, 0}
	allRows = span{0, math.MaxInt}
)

func newRun(rec *record.Run, wall time.Time) *run {
	r := &run{
		Ledger: ledger.New(), plan: *rec, clock: newClock(rec.Pace, wall), changed: noRows,
		realWaits: map[string]describe.Countdown{}, byName: map[string]*verdict{},
	}
	r.thinAt = r.mostRows()
	r.add(rec, wall)
	return r
}

func (r *run) add(rec record.Record, wall time.Time) ledger.Entry {
	entry := r.Add(rec)
	if r.plan.Judges() {
		r.activity.Add(rec, wall)
	}
	if d := entry.Delivery; d != nil {
		r.changed = span{min(r.changed.from, d.Row), max(r.changed.to, d.Row+1)}
		r.topSequence = max(r.topSequence, d.Sequence)
		r.typeWidth = max(r.typeWidth, len(d.EventType))
	}
	switch rec := rec.(type) {
	case *record.Webhook:
		r.reach(rec.ElapsedS, wall)
		if rec.State != record.Active || rec.Reason == record.ReasonResumed {
			delete(r.realWaits, rec.WebhookID)
		}
	case *record.Delivery:
		r.reach(rec.ElapsedS, wall)
		r.newest = cmp.Or(r.newest, entry.Delivery)
	case *record.Attempt:
		r.reach(rec.ElapsedS, wall)
		r.newest = entry.Delivery
		r.hasInjections = r.hasInjections || rec.Injected != ""
		delete(r.realWaits, rec.WebhookID)
	case *record.Clock:
		r.clock, r.stamp = clock{*rec, wall}, rec.ElapsedS
	case *record.Wait:
		r.realWaits[rec.WebhookID] = describe.NewCountdown(rec, wall)
	case *record.Step:
		r.caption = cmp.Or(rec.Caption, r.caption)
		if !slices.Contains(r.plan.LeftOut, rec.Scenario) {
			r.verdict(rec.Scenario).played = false
		}
	case *record.Progress:
		if v := r.byName[rec.Scenario]; v != nil && rec.Stage == record.Ended {
			v.played = true
		}
	case *record.Result:
		r.verdict(rec.ID).Result = rec
		delete(r.byName, rec.ID) // two files may give their scenarios one name
		r.results.Add(rec.Status)
	case *record.Summary:
		r.summary, r.ended = rec, true
		r.clock.ElapsedS, r.clock.Rate = rec.ElapsedS, 0
		clear(r.realWaits)
		// Older journals do not say which probes were left out, and only served the chosen ones.
		if !rec.Interrupted && rec.Error == "" {
			r.verdicts = slices.DeleteFunc(r.verdicts, func(v *verdict) bool { return v.Result == nil })
		}
	}
	return entry
}

func (r *run) reach(elapsed float64, wall time.Time) {
	r.stamp = max(r.stamp, elapsed)
	r.clock.reach(elapsed, wall)
}

func (r *run) backdate(written time.Time) {
	if r.clock.Rate > 0 {
		r.clock.ElapsedS, r.clock.since = r.stamp, written
	}
}

func (r *run) verdict(id string) *verdict {
	v := r.byName[id]
	if v == nil {
		v = &verdict{id: id}
		r.byName[id] = v
		r.verdicts = append(r.verdicts, v)
	}
	return v
}

// tested names the receiver, and the project file that describes it.
func (r *run) tested() string {
	if r.plan.Config == "" {
		return r.plan.URL
	}
	return r.plan.URL + ", with " + r.plan.Config
}

// judging reports whether the run is one of scenarios, and is not over.
func (r *run) judging() bool { return r.plan.Judges() && r.summary == nil }

// stopped counts the webhooks that are paused or disabled.
func (r *run) stopped() (n int) {
	for _, h := range r.Webhooks {
		if h.State != record.Active {
			n++
		}
	}
	return n
}

// counts returns the deliveries by state.
func (r *run) counts() record.Summary {
	counts := r.Counts()
	if r.summary != nil {
		return *r.summary
	}
	return counts
}

// mostRows is how many rows are held. A soak's earlier histories are of little use.
func (r *run) mostRows() int {
	if r.plan.Command == "soak" {
		return maxSoakDeliveries
	}
	return maxDeliveries
}

// thin drops up to a quarter of the rows, and returns how many went.
func (r *run) thin() int {
	quarter := r.mostRows() / 4
	dropped := r.Drop(quarter)
	// Pending deliveries cannot be dropped. Raising the limit above them keeps
	// every later record from starting another search.
	r.thinAt = max(r.mostRows(), len(r.Deliveries)+quarter)
	r.changed = allRows
	return dropped
}
