package describe

import (
	"fmt"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Soaked says how much a soak has played, as in "37 histories, 4796 events, 236 faults".
func Soaked(s *record.Soak) string {
	return text.Count(s.Histories, "history", "histories") + ", " + text.Count(s.Events, "event", "events") + ", " + text.Count(s.Faults, "fault", "faults")
}

// soakWords says how a soak stands, some time after its latest record.
func soakWords(s *record.Soak, since time.Duration) string {
	left := (simtime.FromSeconds(s.LeftS) - since).Round(time.Second)
	if s.Phase == record.Shrinking {
		words := fmt.Sprintf("Shrinking a violation: %s after %s", text.Count(s.Steps, "step", "steps"), text.Count(s.Replays, "replay", "replays"))
		if left <= 0 {
			return words
		}
		return words + ", at most " + simtime.Format(left) + " left"
	}
	if left <= 0 {
		return Soaked(s) + ", ending"
	}
	return Soaked(s) + ", " + simtime.Format(left) + " left"
}

// Backlog says how fast a backlog was drained. It is empty for none.
func Backlog(b *record.Backlog) string {
	if b == nil {
		return ""
	}
	words := fmt.Sprintf("%d events accepted at %s a second", b.Events, rate(b.AcceptedPerS))
	switch b.Handled {
	case 0:
		return words + "."
	case b.Events:
		return words + ", and drained at " + rate(b.DrainedPerS) + "."
	}
	return fmt.Sprintf("%s; the %d that showed were drained at %s.", words, b.Handled, rate(b.DrainedPerS))
}

func rate(perSecond float64) string {
	if perSecond < 10 {
		return fmt.Sprintf("%.1f", perSecond)
	}
	return fmt.Sprintf("%.0f", perSecond)
}

// Delay says how long a backlog's events took to be handled. It is empty if that was not seen.
func Delay(b *record.Backlog) string {
	if b == nil || b.DelayMS == nil {
		return ""
	}
	d := b.DelayMS
	return fmt.Sprintf("From answer to handling: p50 %s, p95 %s, p99 %s, most %s.",
		record.Latency(d.P50), record.Latency(d.P95), record.Latency(d.P99), record.Latency(d.Max))
}
