package report_test

import (
	"fmt"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	killedAt  = "killed after `insert into seen (id) values ($1)`, before `insert into effects (event_id, title) values ($1, $2)`"
	longYAML  = "    fault: {do: kill, in: DATABASE_URL, at: 3, note: this line is far longer than the width at which the console wraps its paragraphs}"
	reproduce = "version: 1\nsteps:\n  - send: card.published\n" + longYAML + "\n    expect: {handled: once}\n"
)

func lacking(id string, flags ...string) *record.Result {
	r := &record.Result{ID: id, Status: record.Unverified, Needs: flags, Cause: "It was not observed."}
	for _, flag := range flags {
		r.Findings = append(r.Findings, record.Finding{Status: record.Unverified, Needs: flag, Expected: "handled", Actual: "not observed"})
	}
	return r
}

// greenCheck has every topic, and lacks some flags.
func greenCheck() []record.Record {
	var results []*record.Result
	for _, topic := range []string{"delivery", "order", "duplicate", "rotation", "body", "signature", "timestamp", "secret", "thin", "crash"} {
		for i := range 6 {
			results = append(results, &record.Result{ID: fmt.Sprintf("%s/probe-%d", topic, i), Status: record.Pass, Name: "It does as it should"})
		}
	}
	results = append(results, lacking("order/race", "--state"), lacking("order/lifecycle", "--state"), lacking("feed/reconcile", "--reconcile"),
		lacking("dependency/down", "--dependency"), lacking("dependency/cut", "--dependency"), lacking("dependency/recovers", "--dependency"),
		lacking("outbound/down", "--outbound"), &record.Result{ID: "body/thin", Status: record.Skip, Cause: "It runs only with --payload thin."})
	return check(record.VerdictPartly, nil, results...)
}

func check(verdict string, played []record.Record, results ...*record.Result) []record.Record {
	records := []record.Record{&record.Run{V: 1, Command: "check", Seed: 7, URL: "http://localhost:3000/sursa", Scenarios: len(results)}}
	records = append(records, played...)
	summary := &record.Summary{Verdict: verdict, DurationMS: 4200}
	for _, r := range results {
		records = append(records, r)
		summary.Results.Add(r.Status)
	}
	return append(records, summary)
}

func queued(scenario string, n int64) *record.Delivery {
	return &record.Delivery{WebhookID: "wh_" + scenario, DeliveryID: n, EventID: fmt.Sprint("evt_", n), EventType: "card.published", Sequence: n, State: record.Pending}
}

func attempt(scenario string, n int64, number int, at float64, status int) *record.Attempt {
	a := failedAttempt(scenario, n, number, at, `{"type":"card.published"}`)
	a.WebhookID, a.Sequence, a.Status, a.Response.Status = "wh_"+scenario, n, status, status
	if status == 0 {
		a.Error, a.Response = record.ErrClosed, nil
	} else if a.Accepted() {
		a.Outcome, a.NominalS, a.Response.Body = record.Succeeded, 0, ""
	}
	return a
}

func begin(scenario string) []record.Record {
	return []record.Record{&record.Step{Scenario: scenario}, &record.Webhook{WebhookID: "wh_" + scenario, Name: "main", Scenario: scenario, State: record.Active}}
}

// sweep is two probes that take turns.
func sweep() []record.Record {
	const crash, outbound = "crash/mid-work", "outbound/down"
	return append(append(begin(outbound), begin(crash)...),
		&record.Fault{Change: record.Fired, Scenario: outbound, Do: "break", In: "SLACK_URL", Words: "SLACK_URL answers 503"},
		queued(outbound, 1), attempt(outbound, 1, 1, 0, 204),
		queued(crash, 2),
		&record.Fault{Change: record.Fired, Scenario: crash, Do: "kill", EventID: "evt_2", Words: killedAt, Case: 3, Cases: 12},
		&record.Process{Name: "receiver", Change: record.Killed},
		attempt(crash, 2, 1, 0, 0),
		&record.Process{Name: "receiver", Change: record.Started},
		&record.Process{Name: "receiver", Change: record.Wrote, Output: "noise"},
		&record.Call{Service: "SLACK_URL", Method: "POST", Status: 503, EventIDs: []string{"evt_1"}},
		attempt(crash, 2, 2, 60, 204),
		&record.Reading{Source: record.SourceHandled},
		&record.Progress{Scenario: outbound, Stage: record.Played},
		&record.Process{Name: "worker 1", Change: record.Died, How: "exit status 1", ElapsedS: 60},
		&record.Fault{Change: record.Mended, Scenario: outbound, Do: "mend", In: "SLACK_URL", ElapsedS: 60},
	)
}

func lostUpdate() []record.Point {
	point := func(event, process string, kind record.PointKind, words string) record.Point {
		return record.Point{Event: event, Process: process, Kind: kind, In: "DATABASE_URL", At: words, Words: words}
	}
	return []record.Point{
		point("first", "worker 1", record.PointRead, "SELECT version FROM cards"),
		point("newer", "worker 2", record.PointRead, "SELECT version FROM cards"),
		point("newer", "worker 2", record.PointWrite, "UPDATE cards SET title"),
		point("first", "worker 1", record.PointWrite, "UPDATE cards SET title"),
	}
}

// inboxPath is the path of a receiver that stores an event, answers, and has a worker post to a chat.
func inboxPath() *record.Path {
	return &record.Path{EventType: "card.published", EventID: "evt_1", Points: []record.Point{
		{Kind: record.PointWrite, Process: "receiver", In: "DATABASE_URL", At: "INSERT INTO inbox", Words: "INSERT INTO inbox (id, body)", AtMS: 1.5, TookMS: 0.4},
		{Kind: record.PointCommit, Process: "receiver", In: "DATABASE_URL", At: "COMMIT", Words: "COMMIT", Durable: true, AtMS: 2, TookMS: 1},
		{Kind: record.PointAnswer, Process: "receiver", Words: "204 No Content", AtMS: 3.5},
		{Kind: record.PointRead, Process: "worker 1", In: "DATABASE_URL", At: "SELECT", Words: "SELECT body FROM inbox", AtMS: 50, TookMS: 0.3},
		{Kind: record.PointCall, Process: "worker 1", In: "SLACK_URL", At: "POST", Words: "POST", AtMS: 52, TookMS: 2},
		{Kind: record.PointCommit, Process: "worker 1", In: "DATABASE_URL", At: "COMMIT #2", Words: "COMMIT", Durable: true, AtMS: 55, TookMS: 1},
	}}
}

func failedCheck() []record.Record {
	return check(record.VerdictFailed, sweep(),
		&record.Result{ID: "delivery/genuine", Status: record.Pass},
		lacking("order/race", "--state"),
		&record.Result{ID: "thin/api-down", Status: record.Unverified, Needs: []string{"--handled"}, Cause: "The receiver was throttling.",
			Findings: []record.Finding{{Status: record.Unverified, Expected: "2xx", Actual: "429 without --real-wait"}}},
		&record.Result{ID: "outbound/down", Status: record.Warn, Cause: "The worker ended."},
		&record.Result{ID: "crash/mid-work", Status: record.Fail, Name: "A kill at any point loses nothing", Cause: "The id is marked as seen apart from its work.",
			Fix: "Write both in one transaction, and try it again with --dependency DATABASE_URL and also --only crash/mid-work.", Output: "Error: Connection terminated", Reproduce: reproduce, Repeat: "sursa-sim check --only crash/mid-work",
			Findings: []record.Finding{{Status: record.Fail, Fault: killedAt, Expected: "handled once", Actual: "not handled within 75 s", Lines: []string{"skipped evt_2: already seen"}, Race: lostUpdate()}}},
		&record.Result{ID: "crash/deploy", Status: record.Fail, Follows: "crash/mid-work", Cause: "It follows from another."},
		&record.Result{ID: "dependency/cut", Status: record.Fail, Follows: "crash/deploy", Cause: "It follows from another."})
}
