package report_test

import (
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func soakOf(histories int) []record.Record {
	records := []record.Record{&record.Run{Command: "soak"}}
	for n := range int64(histories) {
		records = append(records, &record.Step{Scenario: "soak/histories"}, attempt("soak/histories", n, 1, 0, 204), attempt(record.ByControl, -n-1, 1, 0, 204))
	}
	return append(records,
		&record.Result{ID: "soak/histories", Status: record.Fail, File: "sursa/a.yaml", Saved: true, Reproduce: "steps: []", Repeat: "sursa-sim run sursa/a.yaml"},
		&record.Summary{
			Verdict: record.VerdictFailed, Soak: &record.Soak{Histories: 3, Events: 40, Faults: 1},
			Backlog: &record.Backlog{Events: 50, AcceptedPerS: 900, Handled: 50, DrainedPerS: 7.5, DelayMS: &record.Percentiles{P50: 12, P95: 30, P99: 40, Max: 45}},
		})
}

func TestEveryReportOfASoakGivesItsFiguresAndItsFile(t *testing.T) {
	c := collect(t, soakOf(3)...)
	for _, got := range []string{printed(t, report.Results, report.Style{Quiet: true}, soakOf(3)), written(t, c.HTML), written(t, c.JUnit)} {
		holds(t, squeezed(got), "3 histories, 40 events, 1 fault", "50 events accepted at 900 a second, and drained at 7.5", "p95 30 ms", "sursa-sim run sursa/a.yaml")
		lacks(t, strings.ToLower(got), "as a yaml file")
	}
}

func TestThePageOfASoakDoesNotGrowWithItsLength(t *testing.T) {
	short, long := written(t, collect(t, soakOf(2)...).HTML), written(t, collect(t, soakOf(500)...).HTML)
	if len(long) > len(short)+100 {
		t.Errorf("%d bytes, and then %d", len(short), len(long))
	}
}
