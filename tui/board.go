package tui

import (
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/ledger"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// What a board holds at most. Counts stay exact whatever is dropped.
const (
	maxRuns           = 100
	maxDeliveries     = 200_000
	maxSoakDeliveries = 8000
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

	status string
	down   bool
	// missed counts the records that a server did not send because we lagged.
	missed int
}

func newBoard() board {
	return board{runs: []*run{newRun(&record.Run{}, time.Time{})}}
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
	before := len(r.Deliveries)
	switch rec := rec.(type) {
	case *record.Run:
		r.clock.stop(wall)
		if r.plan.V == 0 && before == 0 {
			b.runs = b.runs[:len(b.runs)-1]
		}
		b.runs = append(b.runs, newRun(rec, wall))
	case *record.Lag:
		b.missed += rec.Missed
		b.reset()
		return
	case *record.Attempt:
		b.keepWhole(r.add(rec, wall).Attempt, rec)
	default:
		r.add(rec, wall)
	}
	b.rows += len(r.Deliveries) - before
	for len(b.runs) > maxRuns || len(b.runs) > 1 && b.rows > maxDeliveries {
		b.rows -= len(b.runs[0].Deliveries)
		b.runs = slices.Delete(b.runs, 0, 1)
	}
	if len(r.Deliveries) > r.thinAt {
		b.rows -= r.thin()
	}
}

// keepWhole lets the brief form of an attempt keep its record for a while.
func (b *board) keepWhole(t *ledger.Attempt, a *record.Attempt) {
	switch {
	case a.Request.URL == "":
	case t.Failed():
		b.failed.keep(t, a)
	default:
		b.fine.keep(t, a)
	}
}

// exchanges holds the latest whole requests and responses.
type exchanges struct {
	tries []weighed
	bytes int
}

// weighed remembers an attempt's size, since measuring it again is slow once its
// record has left the processor's cache.
type weighed struct {
	*ledger.Attempt
	bytes int
}

func (e *exchanges) keep(t *ledger.Attempt, a *record.Attempt) {
	n := a.Size()
	t.Whole = a
	e.tries = append(e.tries, weighed{t, n})
	e.bytes += n
	for len(e.tries) > maxExchanges || e.bytes > maxExchangeBytes && len(e.tries) > 1 {
		oldest := e.tries[0]
		e.bytes -= oldest.bytes
		oldest.Whole = nil
		e.tries[0] = weighed{}
		e.tries = e.tries[1:]
	}
}
