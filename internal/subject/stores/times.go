package stores

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// A value is taken for a time only if it lies this near to now.
const earliest, latest = -60 * day, 400 * day

// perSecond lists the units that epoch times come in. The last is milliseconds
// with twelve bits left free for a counter.
var perSecond = []int64{1, 1e3, 1e6, 1e9, 1e3 << 12}

// julianEpoch is the start of 1970 in the days that SQLite's julianday counts.
const julianEpoch = 2440587.5

var (
	writtenTime = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)([ T])(\d\d:\d\d:\d\d)(\.\d+)? ?(?:(Z|UTC)|([+-]\d\d):?(\d\d)?(?: .*)?)?$`)
	number      = regexp.MustCompile(`^\d{7,19}(\.\d+)?$|^\d(\.\d+)?e\+\d\d$`)
)

// storedTime is a value that stands for a time.
type storedTime struct {
	time.Time
	// zoneless is set for a date with no zone, which is read as UTC and may be local.
	zoneless bool
	// earlier writes the time so many seconds before, in the same form.
	earlier func(seconds int64) string
}

// parseTime reads a date with its time of day, or an epoch time.
func parseTime(text string, now time.Time) (storedTime, bool) {
	const longest = 64
	var readings []storedTime
	switch {
	case len(text) > longest:
	case number.MatchString(text):
		readings = epochTimes(text)
	default:
		readings = writtenTimes(text)
	}
	for _, t := range readings {
		if t.After(now.Add(earliest)) && t.Before(now.Add(latest)) {
			return t, true
		}
	}
	return storedTime{}, false
}

func writtenTimes(text string) []storedTime {
	match := writtenTime.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	layout := time.DateOnly + match[2] + time.TimeOnly
	wall, err := time.Parse(layout, text[:len(layout)]+match[4])
	if err != nil {
		return nil
	}
	utc, hours, minutes := match[5], match[6], match[7]
	var offset time.Duration
	if hours != "" {
		offset, _ = time.ParseDuration(hours + "h0" + minutes + "m") // the pattern has checked both
	}
	earlier := func(seconds int64) string {
		return wall.Add(-time.Duration(seconds)*time.Second).Format(layout) + text[len(layout):]
	}
	return []storedTime{{Time: wall.Add(-offset), zoneless: utc+hours == "", earlier: earlier}}
}

// epochTimes returns what a number means in each unit.
func epochTimes(text string) []storedTime {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil
	}
	digits, fraction, hasFraction := strings.Cut(text, ".")
	whole, err := strconv.ParseInt(digits, 10, 64)
	if strings.Contains(text, "e") {
		whole, err, hasFraction = int64(value), nil, false
	}
	if err != nil {
		return nil
	}
	var readings []storedTime
	for _, unit := range perSecond {
		earlier := func(seconds int64) string {
			moved := strconv.FormatInt(whole-seconds*unit, 10)
			if hasFraction {
				moved += "." + fraction
			}
			return moved
		}
		readings = append(readings, storedTime{Time: fromSeconds(value / float64(unit)), earlier: earlier})
	}
	if hasFraction {
		earlier := func(seconds int64) string {
			return strconv.FormatFloat(value-float64(seconds)/day.Seconds(), 'f', -1, 64)
		}
		readings = append(readings, storedTime{Time: fromSeconds((value - julianEpoch) * day.Seconds()), earlier: earlier})
	}
	return readings
}

func fromSeconds(seconds float64) time.Time {
	const farOff = 1 << 40
	return time.UnixMilli(int64(math.Round(min(seconds, farOff) * 1000)))
}

// is reports whether it is that second, or would be in some time zone.
func (t storedTime) is(second time.Time) bool {
	const zoneStep, widestZone = 15 * time.Minute, 14 * time.Hour
	apart := t.Sub(second).Abs()
	return apart == 0 || t.zoneless && apart <= widestZone && apart%zoneStep == 0
}
