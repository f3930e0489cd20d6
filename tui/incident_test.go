package tui

import (
	"strings"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// sweeping is a check in the midst of a sweep.
func (s *stage) sweeping() *stage {
	const probe = "crash/mid-work"
	hook, d := webhook(record.Active, record.ReasonRegistered), queued(7)
	hook.Scenario = probe
	s.add(&record.Run{V: 1, Command: "check", URL: hook.URL, Scenarios: 70}, &record.Step{Scenario: probe}, hook, d,
		&record.Fault{Change: record.Fired, Scenario: probe, EventID: d.EventID, Case: 3, Cases: 12,
			Words: "killed after `insert into seen (id) values ($1)`, before `insert into effects (event_id) values ($1)`"},
		&record.Process{Name: "receiver", Change: record.Killed}, s.answered(7, 502, 0), &record.Process{Name: "receiver", Change: record.Started},
		&record.Call{Service: "SLACK_URL", Method: "POST", Status: 200, ElapsedS: s.elapsed, EventIDs: []string{d.EventID}}, s.answered(7, 204, 0))
	return s
}

func TestASweepAndALongWaitShowTheirProgress(t *testing.T) {
	s := newStage(t, "check", nil).sweeping()
	s.shows("", "1 of 70: crash/mid-work, fault 3 of 12", "!waiting")
	if s.tickAt.Sub(s.time) != time.Second {
		t.Errorf("the next frame is at %s", s.tickAt)
	}
	s.time = s.time.Add(9 * time.Second)
	s.shows("", "waiting: 9 s")
}

func TestTheDetailHasTheIncidentsAroundItsRequest(t *testing.T) {
	s := newStage(t, "check", nil).sweeping()
	s.shows("tab enter", "started receiver", "call POST to SLACK_URL: 200 OK", "!killed")
	s.add(&record.Process{Name: "worker 1", Change: record.Died, How: "exit status 1"})
	s.shows("", "died worker 1: exit status 1")
	s.shows("left", "fault killed after", "!worker 1")
}

func TestTheJudgesRecordsAskForNoFrame(t *testing.T) {
	s := newStage(t, "check", nil).sweeping()
	s.after("")
	<-s.feed.changed
	s.add(&record.Progress{Scenario: "order/gap"}, &record.Event{}, &record.Reading{})
	if len(s.feed.changed) != 0 {
		t.Error("a frame was asked for")
	}
}

func TestAResultShowsItsEvidenceAndItsScenarioIsCopiedWhole(t *testing.T) {
	scenario := "steps:\n  - send: " + strings.Repeat("long", 40)
	s := newStage(t, "check", nil).sweeping()
	s.add(&record.Result{ID: "crash/mid-work", Status: record.Fail, Output: "Error: gone", Reproduce: scenario + "\n",
		Findings: []record.Finding{{Status: record.Fail, Fault: "cut before `commit`", Lines: []string{"skipped evt_7"}}}})
	s.shows("enter C", "Fault cut before `commit`", "│ skipped evt_7", "Error: gone", "- send: long")
	if s.exit.Copied != scenario {
		t.Errorf("copied %q", s.exit.Copied)
	}
}
