package sender

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Answer is a scripted answer: a status, with a Retry-After if that is not zero.
type Answer struct {
	Status     int
	RetryAfter time.Duration
}

// ParseAnswer reads an answer such as "500" or "429:2h".
func ParseAnswer(s string) (Answer, error) {
	status, wait, hasWait := strings.Cut(strings.TrimSpace(s), ":")
	var a Answer
	var err error
	if a.Status, err = strconv.Atoi(status); err != nil || a.Status < 200 || a.Status > 599 {
		return a, fmt.Errorf("%q is not an answer: write a status from 200 to 599, with an optional Retry-After, such as 500 or 429:2h", s)
	}
	if _, notSeconds := strconv.Atoi(wait); notSeconds == nil {
		wait += "s" // as Retry-After itself is written
	}
	if hasWait {
		a.RetryAfter, err = simtime.Parse(wait)
	}
	return a, err
}

// RetryAfterHeader returns the value of Retry-After, or "" for none.
func (a Answer) RetryAfterHeader() string {
	if a.RetryAfter == 0 {
		return ""
	}
	return strconv.FormatInt(int64((a.RetryAfter+time.Second-1)/time.Second), 10)
}

func (a Answer) wire() *wire.Answer {
	resp := &record.Response{Status: a.Status}
	if value := a.RetryAfterHeader(); value != "" {
		resp.Headers.Set("Retry-After", value)
	}
	return &wire.Answer{Response: resp}
}
