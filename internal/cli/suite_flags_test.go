package cli

import (
	"slices"
	"testing"

	"github.com/sursa-sim/sursa-sim/scenarios"
)

func TestWindowsClaimsNoDeployment(t *testing.T) {
	probes, err := scenarios.Library{}.Probes()
	if err != nil {
		t.Fatal(err)
	}
	chosen, err := withoutSIGTERM(probes)
	if got := leftOut(probes, chosen); err != nil || !slices.Contains(got, "crash/deploy") || !slices.Contains(got, "crash/rolling") || len(got) != 2 {
		t.Errorf("left out: %v, %v", got, err)
	}
	deploy := slices.DeleteFunc(probes, func(sc *scenarios.Scenario) bool { return sc.ID != "crash/deploy" })
	if _, err := withoutSIGTERM(deploy); err == nil {
		t.Error("a run of nothing would pass")
	}
}
