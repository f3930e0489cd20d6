package tui

import (
	"fmt"
	"time"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// clock follows the simulated clock between records.
type clock struct {
	record.Clock
	// since is the wall time at which it read ElapsedS.
	since time.Time
}

func newClock(pace string, wall time.Time) clock {
	c := clock{record.Clock{Pace: pace}, wall}
	if pace == sender.Real.String() {
		c.Rate = 1
	}
	return c
}

// at returns the simulated seconds at a wall time.
func (c *clock) at(wall time.Time) float64 {
	if c.Rate == 0 {
		return c.ElapsedS
	}
	now := c.ElapsedS + c.Rate*max(wall.Sub(c.since).Seconds(), 0)
	if c.UntilS > 0 {
		return min(now, max(c.UntilS, c.ElapsedS))
	}
	return now
}

func (c *clock) moving(wall time.Time) bool {
	return c.Rate > 0 && (c.UntilS == 0 || c.at(wall) < c.UntilS)
}

// reach moves the clock up to the time of a record. At the instant pace the clock
// jumps without a Clock record, so this is the only way to follow it.
func (c *clock) reach(elapsed float64, wall time.Time) {
	if elapsed > c.at(wall) {
		c.ElapsedS, c.since = elapsed, wall
	}
}

func (c *clock) stop(wall time.Time) { c.ElapsedS, c.Rate = c.at(wall), 0 }

// face writes simulated seconds as "2d 17:35:12".
func face(seconds float64, toTheSecond bool) string {
	s := int64(seconds)
	minutes := fmt.Sprintf("%dd %02d:%02d", s/86400, s/3600%24, s/60%60)
	if toTheSecond {
		return fmt.Sprintf("%s:%02d", minutes, s%60)
	}
	return minutes
}
