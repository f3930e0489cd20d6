// Package simtime holds simulated time and the way people write durations.
package simtime

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Time is a moment on the simulated clock, counted from its start. It has its
// own type so that it cannot be mixed with the wall time a receiver sees.
type Time time.Duration

const (
	// Day is 24 hours: the simulated clock has no calendar.
	Day = 24 * time.Hour
	// MaxDuration is the longest duration that Parse accepts.
	MaxDuration = 3650 * Day
	// Never is later than any deadline.
	Never Time = math.MaxInt64
)

// Add returns t+d, or Never if that is past the end of the clock.
func (t Time) Add(d time.Duration) Time {
	if d > 0 && t > Never-Time(d) {
		return Never
	}
	return t + Time(d)
}

// Sub returns t-u.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t - u) }

// Seconds returns the time since the start, as records hold it.
func (t Time) Seconds() float64 { return Seconds(time.Duration(t)) }

// Seconds returns d in seconds, to the millisecond.
func Seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// FromSeconds is the inverse of Seconds.
func FromSeconds(s float64) time.Duration {
	return time.Duration(math.Round(s*1000)) * time.Millisecond
}

var days = regexp.MustCompile(`^(\d+(?:\.\d+)?)d`)

// Parse reads a duration that is not negative: Go's syntax, with a leading
// number of days allowed, as in "2d12h".
func Parse(s string) (time.Duration, error) {
	rest := strings.ToLower(strings.ReplaceAll(s, " ", ""))
	var whole float64
	if m := days.FindStringSubmatch(rest); m != nil {
		whole, _ = strconv.ParseFloat(m[1], 64) // the pattern admits only numbers
		if rest = rest[len(m[0]):]; rest == "" {
			rest = "0"
		}
	}
	d, err := time.ParseDuration(rest)
	switch {
	case err != nil:
		return 0, fmt.Errorf("%q is not a duration: write a number and a unit, such as 500ms, 30s, 5m, 3h or 4d", s)
	case d < 0:
		return 0, fmt.Errorf("duration %q is negative", s)
	case whole*float64(Day)+float64(d) > float64(MaxDuration):
		return 0, fmt.Errorf("duration %q is over the limit of %s", s, Format(MaxDuration))
	}
	return d + time.Duration(whole*float64(Day)), nil
}

// Format writes d in its two largest units, such as "2d17h" or "4m51s".
func Format(d time.Duration) string {
	two := func(big time.Duration, bigName string, small time.Duration, smallName string) string {
		s := strconv.Itoa(int(d/big)) + bigName
		if n := int(d % big / small); n > 0 {
			s += strconv.Itoa(n) + smallName
		}
		return s
	}
	switch {
	case d < 0:
		return "-" + Format(-d)
	case d >= 2*Day:
		return two(Day, "d", time.Hour, "h")
	case d >= time.Hour:
		return two(time.Hour, "h", time.Minute, "m")
	case d >= time.Minute:
		return two(time.Minute, "m", time.Second, "s")
	case d >= 10*time.Second:
		return d.Truncate(time.Second).String()
	case d >= time.Second:
		return d.Truncate(100 * time.Millisecond).String()
	default:
		return d.Truncate(time.Millisecond).String()
	}
}
