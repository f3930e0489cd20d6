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
		{&record.Run{Scenarios: 70}, 3 * time.Second, "Starting, waiting for the receiver: 3 s"},
		{&record.Step{Scenario: "dependency/cut"}, 0, "1 of 70: dependency/cut"},
		{&record.Fault{Scenario: "dependency/cut", Case: 7, Cases: 22}, 0, "1 of 70: dependency/cut, fault 7 of 22"},
		{&record.Step{Scenario: "order/gap"}, 0, "2 of 70: order/gap"},
		{&record.Wait{RealS: 5}, 3 * time.Second, "2 of 70: order/gap, Retry-After: 2 s left"},
		{&record.Step{Scenario: "dependency/cut"}, 2 * time.Second, "2 of 70: dependency/cut, fault 7 of 22, waiting for the receiver: 2 s"},
		{&record.Reading{}, 6 * time.Second, "2 of 70: dependency/cut, fault 7 of 22, waiting for the receiver: 8 s"},
		{&record.Attempt{Scenario: "order/gap"}, time.Second, "2 of 70: order/gap"},
	} {
		a.Add(step.record, wall)
		wall = wall.Add(step.then)
		if got := a.Words(wall); got != step.want {
			t.Errorf("got %q, want %q", got, step.want)
		}
	}
}
