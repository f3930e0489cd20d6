package describe

import (
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

func TestActivityFollowsScenariosThatTakeTurns(t *testing.T) {
	var a Activity
	wall := time.Unix(1_800_000_000, 0)
	for _, step := range []struct {
		record record.Record
		then   time.Duration
		want   string
	}{
		{&record.Run{Scenarios: 70}, 3 * time.Second, "Starting, waiting: 3 s"},
		{&record.Step{Scenario: "dependency/cut"}, 0, "1 of 70: dependency/cut"},
		{&record.Fault{Scenario: "dependency/cut", Case: 7, Cases: 22}, 0, "1 of 70: dependency/cut, fault 7 of 22"},
		{&record.Step{Scenario: "order/gap"}, 0, "2 of 70: order/gap"},
		{&record.Wait{RealS: 5}, 3 * time.Second, "2 of 70: order/gap, Retry-After: 2 s left"},
		{&record.Step{Scenario: "dependency/cut"}, 2 * time.Second, "2 of 70: dependency/cut, fault 7 of 22, waiting: 2 s"},
		{&record.Reading{}, 6 * time.Second, "2 of 70: dependency/cut, fault 7 of 22, waiting: 8 s"},
		{&record.Attempt{Scenario: "order/gap"}, time.Second, "2 of 70: order/gap"},
		{&record.Progress{Scenario: "order/gap", Stage: record.Ended}, 0, "2 of 70"},
		{&record.Progress{Scenario: "order/gap", Stage: record.Observed}, 0, "2 of 70"},
		{&record.Result{ID: "order/gap"}, 0, "2 of 70"},
		{&record.Attempt{Scenario: "order/gap"}, 0, "2 of 70"},
		{&record.Waiting{For: "1 event", Scenario: "dependency/cut"}, time.Minute, "2 of 70: dependency/cut, fault 7 of 22"},
	} {
		a.Add(step.record, wall)
		wall = wall.Add(step.then)
		if got := a.Words(wall); got != step.want {
			t.Errorf("got %q, want %q", got, step.want)
		}
	}
}

func TestAWaitCountsUpAndItsLimitCountsDown(t *testing.T) {
	var a Activity
	wall := time.Unix(1_800_000_000, 0)
	for _, step := range []struct {
		waiting record.Waiting
		want    string
	}{
		{record.Waiting{For: "an event", Why: "a lease may hold it", AtMostS: 75}, "Waiting for an event: 10 s, at most 65 s more.A lease may hold it."},
		{record.Waiting{For: "an event", AtMostS: 30}, "Waiting for an event: 20 s, at most 20 s more."},
		{record.Waiting{For: "a start"}, "Waiting for a start: 10 s."},
		{record.Waiting{}, ""},
	} {
		a.Add(&step.waiting, wall)
		wall = wall.Add(10 * time.Second)
		if what, why := a.Wait(wall); what+why != step.want {
			t.Errorf("got %q, want %q", what+why, step.want)
		}
	}
}
