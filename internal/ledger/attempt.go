package ledger

import "github.com/sursa-sim/sursa-sim/sender/record"

// Attempt is an attempt or an extra request in brief: its record without the
// request and the response. The tags are those of a server's database.
type Attempt struct {
	Answer
	Number      int     `json:"-"`
	ElapsedS    float64 `json:"elapsed_s"`
	DurationMS  float64 `json:"duration_ms"`
	WaitS       float64 `json:"wait_s,omitempty"`
	NominalS    float64 `json:"nominal_s,omitempty"`
	JitteredS   float64 `json:"jittered_s,omitempty"`
	RetryAfterS float64 `json:"retry_after_s,omitempty"`
	Failures    int     `json:"failures,omitempty"`

	// The rest is for the ledger's owner to fill in, since each keeps a different amount.

	// Ended is wall time, in Unix seconds.
	Ended int64 `json:"ended"`
	// Text is the start of the answer's body, or what explains the Error.
	Text string `json:"text,omitempty"`
	// Whole is the record itself.
	Whole *record.Attempt `json:"-"`
}

// Answer is what came of an attempt.
type Answer struct {
	Status   int    `json:"status,omitempty"`
	Error    string `json:"error,omitempty"`
	Outcome  string `json:"outcome"`
	Injected string `json:"injected,omitempty"`
	Expected string `json:"expected,omitempty"`
}

// Extra reports whether the request went outside the queue.
func (a *Answer) Extra() bool { return (&record.Attempt{Outcome: a.Outcome}).Extra() }

// Failed reports whether the answer was any but the one that was hoped for.
func (a *Answer) Failed() bool { return a.Outcome != record.Succeeded && a.Outcome != record.Right }

// Brief returns an attempt in brief.
func Brief(a *record.Attempt) *Attempt {
	return &Attempt{
		Answer: Answer{a.Status, a.Error, a.Outcome, a.Injected, a.Expected},
		Number: a.Attempt, ElapsedS: a.ElapsedS, DurationMS: a.DurationMS, Failures: a.Failures,
		WaitS: a.WaitS, NominalS: a.NominalS, JitteredS: a.JitteredS, RetryAfterS: a.RetryAfterS,
	}
}

// Record returns as much of the attempt's record as was kept. It belongs to the
// delivery "of".
func (a *Attempt) Record(of *record.Delivery) *record.Attempt {
	if a.Whole != nil {
		return a.Whole
	}
	r := &record.Attempt{
		WebhookID: of.WebhookID, DeliveryID: of.DeliveryID, EventID: of.EventID, EventType: of.EventType, Sequence: of.Sequence,
		Status: a.Status, Error: a.Error, Outcome: a.Outcome, Injected: a.Injected, Expected: a.Expected,
		Attempt: a.Number, ElapsedS: a.ElapsedS, DurationMS: a.DurationMS, Failures: a.Failures,
		WaitS: a.WaitS, NominalS: a.NominalS, JitteredS: a.JitteredS, RetryAfterS: a.RetryAfterS,
	}
	if a.Error != "" {
		r.Detail = a.Text
	} else {
		r.Response = &record.Response{Status: a.Status, Body: a.Text}
	}
	return r
}
