package report

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// timelineOf returns the output and the messages after a real time of 1.05 s.
func timelineOf(t *testing.T, records ...record.Record) (string, string) {
	var out, messages strings.Builder
	synctest.Test(t, func(t *testing.T) {
		console := NewConsole(&out, &messages, Style{Live: true})
		defer console.Close()
		sink := Timeline(console)
		for _, r := range append([]record.Record{&record.Run{Pace: "real", Deliveries: 1}, &record.Webhook{}}, records...) {
			if err := sink(r); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(1050 * time.Millisecond)
	})
	return out.String(), messages.String()
}

func TestTimelineCountsARealWaitDownAndErasesTheLine(t *testing.T) {
	for want, r := range map[string]record.Record{
		"Retry-After: 4 s left": &record.Wait{RealS: 5},
		"Next attempt in 59s":   &record.Attempt{Status: 500, Outcome: record.Retry, WaitS: 60, NominalS: 60, JitteredS: 60},
	} {
		if _, messages := timelineOf(t, r); !strings.HasSuffix(messages, want+"\x1b[?7h\r\x1b[K") {
			t.Errorf("got %q, want it to end in %q", messages, want)
		}
	}
}

func TestTimelineKeepsAReceiversTextFromActingOnTheTerminal(t *testing.T) {
	const hostile = "\x1b[2J\rOK\u202e"
	out, _ := timelineOf(t,
		&record.Attempt{DeliveryID: 1, Status: 302, Outcome: record.Exhausted, Response: &record.Response{Headers: record.Headers{{Name: "Location", Value: hostile}}, Body: hostile}},
		&record.Summary{Exhausted: 1})
	if strings.ContainsAny(out, "\x1b\r\u202e") || strings.Count(out, `\x1b[2J`) != 2 {
		t.Errorf("got %q", out)
	}
}
