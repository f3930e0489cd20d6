package tui

import (
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// What a board holds at most. Counts stay exact whatever is dropped.
const (
	maxRuns       = 100
	maxDeliveries = 200_000
	// maxTries bounds the extra requests that can pile up on one delivery.
	maxTries = 1000
	// Each of the two stores of whole requests and responses has these limits.
	maxExchanges     = 2000
	maxExchangeBytes = 32 << 20
)

// board is all that the records have said so far.
type board struct {
	runs []*run // never empty
	// rows counts the deliveries that the runs hold, and records all that came.
	rows, records int
	// Failures have a store of their own, so that successes cannot push them out.
	fine, failed exchanges
	answers      map[answer]*answer

	status string
	down   bool
	// missed counts the records that a server did not send because we lagged.
	missed int
}

func newBoard() board {
	return board{runs: []*run{newRun(&record.Run{}, time.Time{})}, answers: map[answer]*answer{}}
}

func (b *board) latest() *run { return b.runs[len(b.runs)-1] }

func (b *board) reset() {
	fresh := newBoard()
	fresh.status, fresh.down, fresh.missed, fresh.records = b.status, b.down, b.missed, b.records
	*b = fresh
}

func (b *board) add(rec record.Record, wall time.Time) {
	b.records++
	r := b.latest()
	before := len(r.deliveries)
	switch rec := rec.(type) {
	case *record.Run:
		r.clock.stop(wall)
		if r.V == 0 && before == 0 {
			b.runs = b.runs[:len(b.runs)-1]
		}
		b.runs = append(b.runs, newRun(rec, wall))
	case *record.Lag:
		b.missed += rec.Missed
		b.reset()
		return
	case *record.Attempt:
		r.attempt(rec, b.try(rec), wall)
	default:
		r.add(rec, wall)
	}
	b.rows += len(r.deliveries) - before
	for len(b.runs) > maxRuns || len(b.runs) > 1 && b.rows > maxDeliveries {
		b.rows -= len(b.runs[0].deliveries)
		b.runs = slices.Delete(b.runs, 0, 1)
	}
	if len(r.deliveries) > r.thinAt {
		b.rows -= r.thin()
	}
}

// try makes the brief form of an attempt, which keeps the whole one for a while.
func (b *board) try(a *record.Attempt) *try {
	key := answer{a.Status, a.Error, a.Outcome, a.Injected, a.Expected}
	shared := b.answers[key]
	if shared == nil {
		shared = new(key)
		b.answers[key] = shared
	}
	t := &try{
		answer: shared, number: a.Attempt, failures: a.Failures, at: a.ElapsedS, ms: a.DurationMS,
		wait: a.WaitS, nominal: a.NominalS, jittered: a.JitteredS, retryAfter: a.RetryAfterS,
	}
	switch {
	case a.Request.URL == "":
	case t.failed():
		b.failed.keep(t, a)
	default:
		b.fine.keep(t, a)
	}
	return t
}

// exchanges holds the latest whole requests and responses.
type exchanges struct {
	tries []weighed
	bytes int
}

// weighed spares a second look at a record that has long left the cache.
type weighed struct {
	*try
	bytes int
}

func (e *exchanges) keep(t *try, a *record.Attempt) {
	n := a.Size()
	t.full, e.tries, e.bytes = a, append(e.tries, weighed{t, n}), e.bytes+n
	for len(e.tries) > maxExchanges || e.bytes > maxExchangeBytes && len(e.tries) > 1 {
		oldest := e.tries[0]
		e.bytes -= oldest.bytes
		oldest.full, e.tries[0] = nil, weighed{}
		e.tries = e.tries[1:]
	}
}
