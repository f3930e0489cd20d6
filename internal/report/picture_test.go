package report_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func fired(scenario, do, in, at string) *record.Fault {
	return &record.Fault{Change: record.Fired, Scenario: scenario, EventID: "evt_9", Do: do, In: in, At: at, Words: do + " at " + at}
}

// verdicts returns what the page says beside each point, as in "held cut kill".
func verdicts(page string) string {
	var all []string
	for _, marks := range regexp.MustCompile(`<p class="marks">.*?</p>`).FindAllString(page, -1) {
		all = append(all, regexp.MustCompile(`<.*?>`).ReplaceAllString(marks, ""))
	}
	return strings.Join(all, "; ")
}

func TestThePictureMarksEachPoint(t *testing.T) {
	played := []record.Record{
		inboxPath(), &record.Event{EventID: "evt_9", EventType: "card.published"},
		fired("dependency/cut", "cut", "DATABASE_URL", "COMMIT"), fired("dependency/cut", "cut", "DATABASE_URL", "COMMIT #2"),
		fired("dependency/cut", "down", "DATABASE_URL", "COMMIT #2"),
		fired("crash/after-ack", "kill", "", "answer"), fired("outbound/down", "503", "SLACK_URL", ""),
		fired("never/judged", "kill", "DATABASE_URL", "SELECT"),
	}
	lost := record.Finding{Status: record.Fail, In: "DATABASE_URL", At: "COMMIT #2", Fault: "cut at COMMIT #2", Actual: "it was lost"}
	page := written(t, collect(t, check(record.VerdictFailed, played,
		&record.Result{ID: "dependency/cut", Status: record.Fail, Cause: "No retry.", Findings: []record.Finding{lost}},
		&record.Result{ID: "crash/after-ack", Status: record.Pass},
		&record.Result{ID: "outbound/down", Status: record.Unverified, Findings: []record.Finding{{Status: record.Unverified}}})...).HTML)

	if got, want := verdicts(page), "not tried; not tried; held cut; held kill; not tried; no verdict 503; broken cut down"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	inOrder(t, page, ">Sursa</b>", ">receiver</b>", ">DATABASE_<wbr>URL</b>", ">worker 1</b>", ">SLACK_<wbr>URL</b>",
		`<span class="fail">cut</span> <span class="pass">down</span>`, `id="p1"`, "it was lost", "No retry.", "<h2>Failures", `href="#p1"`)
}

func TestEveryFaultThatAFindingCountsIsMarkedAsBroken(t *testing.T) {
	played := []record.Record{inboxPath()}
	for _, do := range []string{"429", "503", "close"} {
		played = append(played, &record.Fault{Change: record.Fired, Scenario: "outbound/down", Do: do, In: "SLACK_URL", Words: do, EventID: "evt_" + do})
	}
	lost := record.Finding{Status: record.Fail, Fault: "503", Alike: []string{"evt_429"}}
	page := written(t, collect(t, check(record.VerdictFailed, played,
		&record.Result{ID: "outbound/down", Status: record.Fail, Findings: []record.Finding{lost, lost}})...).HTML)
	holds(t, page, `<span class="fail">429</span> <span class="fail">503</span> <span class="pass">close</span>`)
	if n := strings.Count(page, `class="opened`); n != 1 {
		t.Errorf("the point shows %d findings", n)
	}
}

func TestAFaultIsMarkedOnThePathOfItsOwnEvent(t *testing.T) {
	path := func(eventType string, known bool, words string) *record.Path {
		return &record.Path{EventType: eventType, KnownCard: known, Points: []record.Point{{Kind: record.PointWrite, In: "DB", At: "UPDATE", Words: words}}}
	}
	page := written(t, collect(t, check(record.VerdictPassed, []record.Record{
		path("card.published", false, "UPDATE a"), path("card.updated", false, "UPDATE b"), path("card.updated", true, "UPDATE c"), path("card.verified", true, "UPDATE c"),
		&record.Event{EventID: "evt_8", EventType: "card.published", ObjectID: "card_1"},
		&record.Event{EventID: "evt_9", EventType: "card.updated", ObjectID: "card_1"},
		fired("a/b", "cut", "DB", "UPDATE"),
	}, &record.Result{ID: "a/b", Status: record.Pass})...).HTML)
	if got, want := verdicts(page), strings.Repeat("not tried; ", 5)+"held cut"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	holds(t, page, "card.updated, card.verified for a known card")
}

func TestAPathsTextStaysText(t *testing.T) {
	point := record.Point{Kind: markup, Process: markup, In: markup, At: markup, Words: markup, Event: markup}
	records := check(record.VerdictFailed, []record.Record{&record.Path{EventType: markup, EventID: markup, Points: []record.Point{point}}, fired(markup, markup, markup, markup)},
		&record.Result{ID: markup, Status: record.Fail, Findings: []record.Finding{{Status: record.Fail, In: markup, At: markup, Race: []record.Point{point}}}})
	page := written(t, collect(t, records...).HTML)
	holds(t, verdicts(page), "broken")
	lacks(t, page, "<script", "\x1b", "\x00")
	lacks(t, printed(t, report.Trace, report.Style{}, records), "\x1b", "\x00", "\n::error")
}
