package simtime

import (
	"strings"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	for given, want := range map[string]time.Duration{"0": 0, "500ms": 500 * time.Millisecond, "4d": 96 * time.Hour, "1.5D": 36 * time.Hour, "2d 12h": 60 * time.Hour, "3650d": MaxDuration} {
		if got, err := Parse(given); got != want || err != nil {
			t.Errorf("%q gives %v, %v", given, got, err)
		}
	}
	for given, want := range map[string]string{"": "not a duration", "5": "unit", "3days": "not a duration", "-1s": "negative", "1d-1h": "negative", "3651d": "limit", "99999999999999999999d": "limit"} {
		if _, err := Parse(given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want an error about %q", given, err, want)
		}
	}
}

func TestFormatKeepsTheTwoLargestUnits(t *testing.T) {
	for given, want := range map[string]string{"0": "0s", "1.26s": "1.2s", "59.9s": "59s", "291s": "4m51s", "47h59m59s": "47h59m", "65h30m": "2d17h", "72h": "3d"} {
		if d, _ := Parse(given); Format(d) != want {
			t.Errorf("%s is written %s, want %s", given, Format(d), want)
		}
	}
}

func TestAddDoesNotOverflow(t *testing.T) {
	if got := (Never - 1).Add(Day); got != Never {
		t.Errorf("got %d", got)
	}
}
