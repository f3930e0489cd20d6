package report_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// markup would act in each format if it were not escaped.
const markup = "<script>alert(1)</script> ]]> \x1b[31m\x00\xff\uffff\n::error::forged\r\n```\n| [link](http://example.com) 100%"

func collect(tb testing.TB, records ...record.Record) *report.Collector {
	tb.Helper()
	c := new(report.Collector)
	for _, r := range records {
		if err := c.Add(r); err != nil {
			tb.Fatal(err)
		}
	}
	return c
}

func written(tb testing.TB, write func(io.Writer) error) string {
	tb.Helper()
	var b bytes.Buffer
	if err := write(&b); err != nil {
		tb.Fatal(err)
	}
	return b.String()
}

func holds(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%.3000s", want, got)
		}
	}
}

func failedAttempt(scenario string, delivery int64, n int, at float64, body string) *record.Attempt {
	return &record.Attempt{
		Scenario: scenario, WebhookID: "wh_1", DeliveryID: delivery, EventID: fmt.Sprint("evt_", delivery), EventType: "card.published",
		Attempt: n, ElapsedS: at, Status: 500, Outcome: record.Retry, WaitS: 60, NominalS: 60, JitteredS: 60, DurationMS: 1.5,
		Request:  record.Request{URL: "http://localhost:3000/sursa", Headers: record.Headers{{Name: "webhook-id", Value: "evt_1"}}, Body: body},
		Response: &record.Response{Status: 500, Body: "database is locked"},
	}
}

func mixedRun() []record.Record {
	records := []record.Record{&record.Run{Command: "run", Seed: 7, URL: "http://localhost:3000/sursa", StartedAt: "2026-10-05T10:00:00Z", Scenarios: 6}}
	var last *record.Attempt
	for i, at := range []float64{0, 60, 360, 2160, 9360, 27360, 63360, 149760, 236160} {
		last = failedAttempt("outage", 1, i+1, at, `{"id":"evt_1"}`)
		records = append(records, last)
	}
	return append(records,
		&record.Webhook{Scenario: "outage", WebhookID: "wh_1", Name: "1", State: record.Paused, Reason: record.ReasonFailures},
		&record.Result{ID: "outage", Name: "Catches up", File: "hooks/a,b.yaml", Status: record.Fail, Cause: "The handler failed.", Fix: "Read its log.",
			Cost: "Blocks the queue.", Repeat: "sursa-sim run hooks --seed 7", Findings: []record.Finding{
				{Status: record.Unverified, Line: 3, Expected: "handled once", Actual: "not observed"},
				{Status: record.Fail, Line: 9, Expected: "succeeded", Actual: "exhausted", Attempt: last}}},
		&record.Result{ID: "delivery/genuine", Status: record.Pass},
		&record.Result{ID: "body/large", Status: record.Warn, Cause: "413"},
		&record.Result{ID: "body/split", Status: record.Warn, Known: true, Cause: "400"},
		&record.Result{ID: "duplicate/retry", Status: record.Unverified, Needs: []string{"--handled"}},
		&record.Result{ID: "body/thin", Status: record.Skip, Cause: "Only for thin payloads."},
		&record.Summary{Verdict: record.VerdictFailed, DurationMS: 1234})
}

type junitFile struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
	Cases    []struct {
		Name    string `xml:"name,attr"`
		Class   string `xml:"classname,attr"`
		Failure string `xml:"failure"`
		Out     string `xml:"system-out"`
		Skipped struct {
			Message string `xml:"message,attr"`
		} `xml:"skipped"`
	} `xml:"testcase"`
}

func readJUnit(t *testing.T, c *report.Collector) junitFile {
	t.Helper()
	var root struct {
		Suite junitFile `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(written(t, c.JUnit)), &root); err != nil {
		t.Fatal(err)
	}
	return root.Suite
}

// These are the attributes that Jenkins' junit-10.xsd allows, of the elements that we write.
func TestJUnitHasOnlyAttributesThatJenkinsKnows(t *testing.T) {
	allowed := map[string]string{
		"testsuites": "name time tests failures errors",
		"testsuite":  "name tests failures errors group time skipped timestamp hostname id package file log url",
		"testcase":   "name time classname group",
		"property":   "name value",
		"failure":    "type message", "error": "type message", "skipped": "type message",
	}
	decoder := xml.NewDecoder(strings.NewReader(written(t, collect(t, mixedRun()...).JUnit)))
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		element, _ := token.(xml.StartElement)
		for _, attribute := range element.Attr {
			if !slices.Contains(strings.Fields(allowed[element.Name.Local]), attribute.Name.Local) {
				t.Errorf("<%s> has %s", element.Name.Local, attribute.Name.Local)
			}
		}
	}
}

func TestJUnitGivesEachStatusItsElement(t *testing.T) {
	f := readJUnit(t, collect(t, mixedRun()...))
	if got := [4]int{f.Tests, f.Failures, f.Errors, f.Skipped}; got != [4]int{6, 1, 0, 3} {
		t.Fatalf("tests, failures, errors, skipped = %v", got)
	}
	if f.Cases[1].Class != "sursa-sim.delivery" {
		t.Errorf("class %q", f.Cases[1].Class)
	}
	holds(t, squeezed(f.Cases[0].Failure), "hooks/a,b.yaml:9", "Expected succeeded", "Actual exhausted", `{"id":"evt_1"}`, "database is locked", "Repeat sursa-sim run hooks --seed 7")
	holds(t, f.Cases[2].Out, "warn: 413")
	holds(t, f.Cases[3].Skipped.Message, "known failure: 400")
	holds(t, f.Cases[4].Skipped.Message, "unverified: needs --handled")
}

func TestOnlyAFinishedAndVerifiedRunLooksGreen(t *testing.T) {
	pass, unverified := &record.Result{ID: "a/b", Status: record.Pass}, &record.Result{ID: "a/c", Status: record.Unverified}
	for _, tc := range []struct {
		word    string
		errors  int
		records []record.Record
	}{
		{"Passed", 0, []record.Record{pass, &record.Summary{Verdict: record.VerdictPassed}}},
		{"Partly verified", 0, []record.Record{pass, unverified, &record.Summary{Verdict: record.VerdictPartly}}},
		{"Not verified", 1, []record.Record{pass, unverified, &record.Summary{Verdict: record.VerdictUnverified}}},
		{"Not verified", 1, []record.Record{&record.Summary{Verdict: record.VerdictUnverified}}},
		{"Interrupted", 1, []record.Record{pass, &record.Summary{Verdict: record.VerdictPassed, Interrupted: true}}},
		{"Stopped", 1, []record.Record{pass, &record.Summary{Verdict: record.VerdictPassed, Error: "disk full"}}},
		{"Failed", 1, []record.Record{pass, &record.Summary{Verdict: record.VerdictFailed}}},
		{"Incomplete", 1, []record.Record{pass}},
		{"Incomplete", 1, nil},
	} {
		t.Run(tc.word, func(t *testing.T) {
			c := collect(t, tc.records...)
			page, summary := written(t, c.HTML), written(t, c.StepSummary)
			holds(t, page, "<h1>"+tc.word+"</h1>")
			holds(t, summary, "sursa-sim: "+tc.word+"\n")
			if green := tc.word == "Passed"; strings.Contains(page, `<header class="pass">`) != green || strings.HasPrefix(summary, "## ✅") != green {
				t.Error("the colour does not follow the verdict")
			}
			if inXML, annotated := readJUnit(t, c).Errors, strings.Count(written(t, c.Annotations), "::error "); inXML != tc.errors || annotated != tc.errors {
				t.Errorf("%d errors in JUnit and %d annotated, want %d", inXML, annotated, tc.errors)
			}
		})
	}
}

func TestAnUnverifiedScenarioIsAnErrorOfTheRun(t *testing.T) {
	c := collect(t, &record.Result{ID: "a", Status: record.Pass},
		&record.Result{ID: "b", File: "b.yaml", Status: record.Unverified, Needs: []string{"--state"}}, &record.Summary{Verdict: record.VerdictUnverified})
	if f := readJUnit(t, c); f.Errors != 1 || f.Skipped != 1 {
		t.Errorf("%d errors, %d skipped", f.Errors, f.Skipped)
	}
	holds(t, written(t, c.HTML), "<h1>Not verified</h1>", "Add --state.")
	holds(t, written(t, c.Annotations), "::error file=b.yaml,line=1,")
}

func TestAnnotationsPointAtTheFailedLine(t *testing.T) {
	c := collect(t, mixedRun()...)
	got := written(t, c.Annotations)
	holds(t, got, "::error file=hooks/a%2Cb.yaml,line=9,title=Catches up (fail)::", "Expected  succeeded%0AActual    exhausted%0A",
		"::warning title=body/split (known failure)::", "::notice title=sursa-sim run%3A 1 unverified::Not verified: duplicate/retry. Add --handled.")
	if strings.Contains(got, "line=3") {
		t.Error("an unverified line is annotated as a failure")
	}
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	c.Workspace = filepath.Dir(here)
	holds(t, written(t, c.Annotations), "file=report/hooks/a%2Cb.yaml,")
}

func TestOutsideTextStaysText(t *testing.T) {
	a := failedAttempt(markup, 1, 1, 0, markup)
	a.EventType, a.Response.Body = markup, markup
	c := collect(t, &record.Run{URL: markup, Command: markup}, &record.Step{Scenario: markup, Caption: markup}, a,
		&record.Fault{Change: record.Fired, Words: markup}, &record.Process{Name: markup, Change: markup}, &record.Call{Service: markup},
		&record.Result{ID: markup, Name: markup, File: markup, Status: record.Fail, Cause: markup, Output: markup, Repeat: markup, Reproduce: markup,
			Findings: []record.Finding{{Status: record.Fail, Line: 1, Actual: markup, Fault: markup, Lines: []string{markup}, Attempt: a}}},
		&record.Summary{Notes: []string{markup}})

	holds(t, readJUnit(t, c).Cases[0].Failure, "<script>alert(1)</script> ]]>")
	if page := written(t, c.HTML); strings.Contains(page, "<script") || strings.ContainsAny(page, "\x1b\x00") || !strings.Contains(page, "&lt;script&gt;") {
		t.Error("the page lets markup through")
	}
	if got := written(t, c.Annotations); !regexp.MustCompile(`^::error file=[^:,\n]+,line=1,title=[^:,\n]+::[^\r\n\x1b]+100%25[^\r\n]*\n$`).MatchString(got) {
		t.Errorf("not one well-formed command: %q", got)
	}
	fence := ""
	for line := range strings.Lines(written(t, c.StepSummary)) {
		switch line = strings.TrimSpace(line); {
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = line
		case fence != "" && strings.HasPrefix(line, fence):
			fence = ""
		case fence == "" && regexp.MustCompile(`(^|[^\\])(<script|\[link|://)`).MatchString(line):
			t.Errorf("live markup: %s", line)
		}
	}
	if fence != "" {
		t.Error("a fence is left open")
	}
}

func TestPageDrawsRetriesOnALogarithmicAxis(t *testing.T) {
	page := written(t, collect(t, mixedRun()...).HTML)
	holds(t, page, "The handler failed.", "Read its log.", "Blocks the queue.", "database is locked", "sursa-sim run hooks --seed 7", "is paused")
	circles := regexp.MustCompile(`<circle cx="([\d.]+)%"`).FindAllStringSubmatch(page, -1)
	if len(circles) != 9 {
		t.Fatalf("%d attempts drawn, want 9", len(circles))
	}
	previous := -5.0
	for _, circle := range circles {
		x, err := strconv.ParseFloat(circle[1], 64)
		if step := x - previous; err != nil || step < 3 || step > 20 || x > 100 {
			t.Errorf("an attempt at %s%% follows one at %v%%", circle[1], previous)
		}
		previous = x
	}
	if link := regexp.MustCompile(`\b(src|href)="([^#d]|d[^a])|url\(|@import`).FindString(page); link != "" {
		t.Errorf("the page loads something: %s", link)
	}
}

func heavyRun(tb testing.TB, results, attemptsEach int) *report.Collector {
	body := strings.Repeat("я", 256<<10)
	c := collect(tb, &record.Run{Command: "run"})
	for i := range results {
		id := fmt.Sprint("scenario-", i)
		var a *record.Attempt
		for j := range attemptsEach {
			a = failedAttempt(id, int64(j), 1, float64(j), body)
			_ = c.Add(a)
		}
		_ = c.Add(&record.Result{ID: id, Status: record.Fail, Cause: strings.Repeat("long ", 100), Findings: []record.Finding{{Status: record.Fail, Attempt: a}}})
	}
	_ = c.Add(&record.Summary{})
	return c
}

func TestHeavyRunsStayWithinLimits(t *testing.T) {
	c := heavyRun(t, 500, 2)
	summary, annotations := written(t, c.StepSummary), written(t, c.Annotations)
	if len(summary) > 256<<10 {
		t.Errorf("the step summary has %d bytes", len(summary))
	}
	holds(t, summary, "500 failed", "no room for the details", "more results |")
	if holds(t, annotations, "title=sursa-sim%3A 491 more::"); strings.Count(annotations, "\n") != 10 {
		t.Errorf("%d annotations, want 10", strings.Count(annotations, "\n"))
	}
	page := written(t, heavyRun(t, 1, 1000).HTML)
	if drawn := strings.Count(page, "<circle"); drawn != 1000 || len(page) > 1<<20 {
		t.Errorf("%d attempts drawn in %d bytes", drawn, len(page))
	}
	holds(t, page, "Rows 901 to 1000: 100 with a failed request", "524288 bytes in all")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestAFailedWriteIsReported(t *testing.T) {
	c := collect(t, mixedRun()...)
	for i, write := range []func(io.Writer) error{c.JUnit, c.HTML, c.Annotations, c.StepSummary} {
		if err := write(fullDisk{}); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("report %d: %v", i, err)
		}
	}
}

func BenchmarkHTML(b *testing.B) {
	for _, attempts := range []int{1000, 10_000} {
		b.Run(strconv.Itoa(attempts), func(b *testing.B) {
			for b.Loop() {
				written(b, heavyRun(b, 10, attempts/10).HTML)
			}
		})
	}
}
