package receiver_test

import (
	"strings"
	"testing"
)

// A kill by time can miss on a busy machine, so the flaw gets several runs to show.
func TestKillsByTimeFindAGapBetweenTwoWrites(t *testing.T) {
	t.Parallel()
	var v verdict
	for range 10 {
		v = underExec(t, "--flaw claim-outlives-kill").check("--only", "crash/mid-work", "--settle", "2s")
		if v.exit != 0 {
			break
		}
	}
	if v.exit != 1 || !strings.Contains(v.String(), "marked as seen") {
		t.Errorf("exit %d: %s", v.exit, v)
	}
}
