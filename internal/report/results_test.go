package report_test

import (
	"html"
	"io"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/paint"
	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func printed(t *testing.T, view func(*report.Console) record.Sink, style report.Style, records []record.Record) string {
	t.Helper()
	var out strings.Builder
	style.Pen = paint.Pen{}
	console := report.NewConsole(&out, io.Discard, style)
	defer console.Close()
	sink := view(console)
	for _, r := range records {
		if err := sink(r); err != nil {
			t.Fatal(err)
		}
	}
	return out.String()
}

func squeezed(s string) string { return strings.Join(strings.Fields(s), " ") }

func lacks(t *testing.T, got string, unwanted ...string) {
	t.Helper()
	for _, s := range unwanted {
		if strings.Contains(got, s) {
			t.Errorf("%q is in:\n%.3000s", s, got)
		}
	}
}

func inOrder(t *testing.T, got string, wants ...string) {
	t.Helper()
	rest := got
	for _, want := range wants {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing, or out of its place, in:\n%.5000s", want, got)
		}
	}
}

func TestAGreenCheckHasALineForEachTopicAndSaysWhatItCovers(t *testing.T) {
	out := printed(t, report.Results, report.Style{}, greenCheck())
	if lines := strings.Count(out, "\n"); lines > 30 {
		t.Errorf("%d lines:\n%s", lines, out)
	}
	lacks(t, out, "probe-0", "It was not observed")
	inOrder(t, squeezed(out), "pass delivery 6 passed", "unverified order 6 passed, 2 unverified; needs --state", "unverified outbound", "pass crash",
		"Skipped body/thin. It runs only with", "PARTLY VERIFIED", "Covers ordinary deliveries, duplicates,",
		"In part events out of order (6 of 8 probes), unusual bodies (not body/thin)",
		"Not tried recovery of lost events, a failing database or queue, a failing outside service",
		"Add --dependency NAME, for 3 probes", "Then --state SOURCE (2), --reconcile 'COMMAND' (1), --outbound NAME (1)")

	full := printed(t, report.Results, report.Style{Full: true}, greenCheck())
	holds(t, squeezed(full), "pass delivery/probe-0 It does as it should", "unverified order/race needs --state")

	c := collect(t, greenCheck()...)
	for _, write := range []func(io.Writer) error{c.HTML, c.JUnit, c.StepSummary} {
		inOrder(t, written(t, write), "Not tried", "a failing database or queue", "--dependency NAME")
	}
}

func TestCoverageIsNeverOverstated(t *testing.T) {
	one := check(record.VerdictPassed, nil, &record.Result{ID: "order/gap", Status: record.Pass})
	one[0].(*record.Run).LeftOut = []string{"order/race", "order/stale", "body/large"}
	out := squeezed(printed(t, report.Results, report.Style{}, one))
	holds(t, out, "In part events out of order (1 of 3 probes) Not tried ordinary deliveries")
	lacks(t, out, "Covers")

	withGap := check(record.VerdictPartly, nil, &record.Result{ID: "crash/mid-work", Status: record.Warn, Gap: record.Untried})
	lacks(t, printed(t, report.Results, report.Style{}, withGap), "Covers")

	interrupted := greenCheck()
	interrupted[len(interrupted)-1].(*record.Summary).Interrupted = true
	lacks(t, printed(t, report.Results, report.Style{}, interrupted), "Covers")
	lacks(t, printed(t, report.Results, report.Style{}, failedCheck()), "Covers")
}

func TestACheckOfStoresNamesWhatIsOutOfReach(t *testing.T) {
	records := greenCheck()
	lacks(t, printed(t, report.Results, report.Style{}, records), "replica")

	records[0].(*record.Run).Dependencies = []record.Dependency{{Name: "DATABASE_URL", Server: "localhost:5432"}}
	inOrder(t, squeezed(printed(t, report.Results, report.Style{}, records)),
		"Not tried", "a lagging replica", "loses its data", "a silent connection", "ids that expire")
}

func TestAFollowerIsNamedButNotExplained(t *testing.T) {
	out := printed(t, report.Results, report.Style{}, failedCheck())
	inOrder(t, squeezed(out), "FAIL crash/mid-work", "FAIL crash/deploy follows from crash/mid-work", "Failed crash/mid-work (which explains 2 more)")
	lacks(t, out, "It follows from another.")
	annotations := written(t, collect(t, failedCheck()...).Annotations)
	if n := strings.Count(annotations, "::error "); n != 1 || !strings.Contains(annotations, "Explains  crash/deploy") {
		t.Errorf("%d errors in %s", n, annotations)
	}
}

func TestAFailureIsExplainedIfWhatItFollowsIsNot(t *testing.T) {
	out := printed(t, report.Results, report.Style{}, check(record.VerdictFailed, nil,
		&record.Result{ID: "a/passes", Status: record.Pass},
		&record.Result{ID: "a/1", Status: record.Fail, Follows: "a/passes", Cause: "first"},
		&record.Result{ID: "a/2", Status: record.Fail, Follows: "a/absent", Cause: "second"},
		&record.Result{ID: "a/3", Status: record.Fail, Follows: "a/4", Cause: "third"},
		&record.Result{ID: "a/4", Status: record.Fail, Follows: "a/3", Cause: "fourth"}))
	inOrder(t, out, "first", "second", "third", "fourth", "a/1, a/2, a/3, a/4")
}

func TestOnlyNeedsMakesAFindingALackingFlag(t *testing.T) {
	out := printed(t, report.Results, report.Style{}, failedCheck())
	holds(t, out, "The receiver was throttling.")
	lacks(t, out, "order/race")
}

func TestEveryReportShowsTheEvidence(t *testing.T) {
	c := collect(t, failedCheck()...)
	for name, got := range map[string]string{
		"console":     printed(t, report.Results, report.Style{}, failedCheck()),
		"junit":       html.UnescapeString(written(t, c.JUnit)),
		"html":        written(t, c.HTML),
		"summary":     written(t, c.StepSummary),
		"annotations": written(t, c.Annotations),
	} {
		t.Run(name, func(t *testing.T) {
			holds(t, got, "insert into seen (id)", "skipped evt_2: already seen", "Error: Connection terminated", longYAML)
			if name == "html" {
				inOrder(t, got, "<i>first</i>", "worker 1 to DATABASE_URL: SELECT", "<i>newer</i>", "worker 2 to DATABASE_URL: UPDATE", "<i>first</i>")
				return
			}
			inOrder(t, got, "first  worker 1  SELECT", "newer  worker 2      SELECT", "newer  worker 2      UPDATE", "first  worker 1  UPDATE")
		})
	}
}

func TestEveryReportHasTheWorkOfEachType(t *testing.T) {
	records := greenCheck()
	records[len(records)-1].(*record.Summary).Work = []record.Work{{EventType: "card.published", Words: "1 call to CHAT_URL"}, {EventType: "card.deleted", Words: "nothing seen"}}
	c := collect(t, records...)
	for _, got := range []string{printed(t, report.Results, report.Style{}, records), written(t, c.HTML), written(t, c.JUnit), written(t, c.StepSummary)} {
		inOrder(t, got, "Work", "card.published  1 call to CHAT_URL", "card.deleted    nothing seen")
	}
}

func TestAFindingIsPrintedBeforeTheRunEnds(t *testing.T) {
	records := failedCheck()
	holds(t, printed(t, report.Results, report.Style{}, records[:len(records)-1]), "FAIL crash/mid-work", "Write both in one transaction")
}

func TestACauseThatSeveralShareIsPrintedOnce(t *testing.T) {
	failed := func(id, actual string) *record.Result {
		return &record.Result{ID: id, Status: record.Fail, Cause: "It is parsed first.", Fix: "Verify the bytes.", Findings: []record.Finding{{Status: record.Fail, Actual: actual}}}
	}
	out := printed(t, report.Results, report.Style{}, check(record.VerdictFailed, nil, failed("body/spaces", "400"), failed("body/unicode", "401")))
	inOrder(t, out, "400", "It is parsed first.", "Verify the bytes.", "FAIL body/unicode", "401", "As for body/spaces above")
	if n := strings.Count(out, "Verify the bytes."); n != 1 {
		t.Errorf("the fix is printed %d times", n)
	}
}

func TestAFailedControlIsNotFollowedByCountsOfSkippedProbes(t *testing.T) {
	skipped := func(id string) *record.Result {
		return &record.Result{ID: id, Status: record.Skip, Gap: record.Undecided, Cause: "A genuine delivery must get through first."}
	}
	out := squeezed(printed(t, report.Results, report.Style{}, check(record.VerdictFailed, nil,
		&record.Result{ID: "delivery/genuine", Status: record.Fail}, skipped("order/gap"), skipped("body/large"))))
	holds(t, out, "FAILED 1 failed, in", "Skipped Everything else. A genuine delivery must get through first.")
	lacks(t, out, "skipped")
}

func TestLongLinesOfOutputFitAndTheWholeIsNamed(t *testing.T) {
	records := check(record.VerdictFailed, nil, &record.Result{ID: "a/b", Status: record.Fail, Output: strings.Repeat("prefix ", 14) + "Deadlock " + strings.Repeat("я", 500)})
	records[0].(*record.Run).OutputFiles = []string{"logs/receiver.log", "logs/worker-1.log"}
	out := printed(t, report.Results, report.Style{}, records)
	holds(t, out, "Deadlock", "я…", "logs/receiver.log (and beside it worker-1.log)")
	for line := range strings.Lines(out) {
		if len([]rune(line)) > 97 {
			t.Errorf("too long: %s", line)
		}
	}
}

func TestATraceGivesThePathAndThenWhereTheEventWasFound(t *testing.T) {
	out := printed(t, report.Trace, report.Style{}, []record.Record{
		&record.Run{Command: "trace", Dependencies: []record.Dependency{{Name: "DATABASE_URL", Type: "postgres", Server: "localhost:5432", Database: "app"}}},
		&record.Call{Service: "SLACK_URL", EventIDs: []string{"evt_1"}},
		&record.Call{Service: "MAIL_URL", EventIDs: []string{"evt_2"}},
		&record.Reading{Source: record.SourceState, Shows: map[string]record.Showing{"evt_1": {Marks: 1, Lines: []string{"card_1|Returns"}}}},
		&record.Reading{Source: record.SourceState, Shows: map[string]record.Showing{"evt_1": {}}},
		&record.Result{ID: "delivery/genuine", Status: record.Unverified}, inboxPath(), &record.Summary{},
	})
	inOrder(t, squeezed(out), "DATABASE_URL: PostgreSQL at localhost:5432, database app", "card.published, for a new card",
		"1.5 ms 0.40 ms receiver DATABASE_URL INSERT INTO inbox", "● COMMIT", "receiver Sursa 204", "52 ms 2.0 ms worker 1 SLACK_URL POST",
		"Work 1 call to SLACK_URL State The card shows it │ card_1|Returns", "TRACED 1 path")
	lacks(t, out, "delivery/genuine")
}

func TestThePlainTimelinePutsIncidentsAmongTheAttempts(t *testing.T) {
	out := squeezed(printed(t, report.Timeline, report.Style{}, sweep()))
	inOrder(t, out, "↯ SLACK_URL answers 503", "evt_1 sequence 1", "evt_2 sequence 2", "↯ killed after", "killed +0s ↓ receiver", "attempt 1", "↑ receiver",
		"POST to SLACK_URL: 503 Service Unavailable (for evt_1)", "attempt 2", "worker 1: exit status 1", "the fault in SLACK_URL is over")
	lacks(t, out, "wrote")
}

func TestThePageGivesEachIncidentToItsScenario(t *testing.T) {
	crash, outbound, _ := strings.Cut(written(t, collect(t, failedCheck()...).HTML), "<h2>Warnings")
	inOrder(t, crash, "<td>fault", "<td>killed", "<td>attempt 1", "<td>started", "<td>attempt 2")
	lacks(t, crash, "SLACK_URL", "died: worker 1")
	inOrder(t, outbound, "fault: SLACK_URL answers 503", "<td>attempt 1", "<td>call", "died: worker 1", "mended: the fault in SLACK_URL")
}
