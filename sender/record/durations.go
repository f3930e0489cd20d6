package record

import (
	"fmt"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
)

// Span writes a record's number of seconds as a short duration.
func Span(seconds float64) string { return simtime.Format(simtime.FromSeconds(seconds)) }

// Latency writes a record's number of milliseconds.
func Latency(ms float64) string {
	switch {
	case ms >= 1000:
		return fmt.Sprintf("%.1f s", ms/1000)
	case ms >= 10:
		return fmt.Sprintf("%.0f ms", ms)
	case ms >= 1:
		return fmt.Sprintf("%.1f ms", ms)
	}
	return fmt.Sprintf("%.2f ms", ms)
}
