package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/sursa-sim/sursa-sim/internal/receiver"
	"github.com/sursa-sim/sursa-sim/internal/text"
)

// receiptLog prints what `receive` does. It does not buffer, so that a receipt
// is out before its answer and survives a kill.
type receiptLog struct {
	out, messages io.Writer
	json, quiet   bool
	// fail ends the command when its output cannot be written.
	fail func(error)

	mu       sync.Mutex
	requests int
	outcomes map[string]int
	ended    bool
}

func (l *receiptLog) receipt(r receiver.Receipt) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.outcomes == nil {
		l.outcomes = map[string]int{}
	}
	l.requests++
	l.outcomes[r.Outcome]++
	switch {
	case l.quiet || l.ended:
	case l.json:
		l.record(struct {
			Kind string `json:"kind"`
			receiver.Receipt
		}{"receipt", r})
	default:
		l.line(receiptLine(r))
	}
}

func receiptLine(r receiver.Receipt) string {
	show := func(s string) string { return cmp.Or(text.Safe(text.Clip(s, 60)), "-") }
	status, outcome := "no answer", r.Outcome
	if r.Status != 0 {
		status = strconv.Itoa(r.Status)
	}
	if r.RetryAfter != "" {
		status += " (Retry-After: " + r.RetryAfter + ")"
	}
	if r.Reason != "" && r.Outcome != receiver.Scripted {
		outcome += ": " + text.Safe(r.Reason)
	}
	return fmt.Sprintf("%s  %s  %-14s  delivery %s #%s  signature %s  %s  %s",
		r.Time.Format("15:04:05.000"), show(r.EventID), show(r.EventType), show(r.DeliveryID), show(r.Attempt), r.Signature, status, outcome)
}

func (l *receiptLog) summary() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended = true
	line, separator := text.Count(l.requests, "request", "requests"), ": "
	counts := map[string]int{}
	for _, outcome := range []string{receiver.Fresh, receiver.Duplicate, receiver.Ignored, receiver.Scripted, receiver.Refused} {
		if counts[outcome] = l.outcomes[outcome]; counts[outcome] > 0 {
			line, separator = fmt.Sprint(line, separator, counts[outcome], " ", outcome), ", "
		}
	}
	if !l.json {
		l.line(line + ".")
		return
	}
	l.record(struct {
		Kind     string         `json:"kind"`
		Requests int            `json:"requests"`
		Outcomes map[string]int `json:"outcomes"`
	}{"summary", l.requests, counts})
}

func (l *receiptLog) message(s string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintln(l.messages, text.Safe(s))
}

func (l *receiptLog) line(s string) {
	_, err := fmt.Fprintln(l.out, s)
	l.check(err)
}

func (l *receiptLog) record(v any) { l.check(json.NewEncoder(l.out).Encode(v)) }

func (l *receiptLog) check(err error) {
	if err != nil {
		l.fail(fmt.Errorf("cannot print a receipt: %w", err))
	}
}
