package capture

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Verifier judges requests as a receiver that follows the guide would (§3).
type Verifier struct {
	// Previous, which may be nil, is accepted as during a rotation.
	Secret, Previous *signature.Secret
	Now              time.Time
}

// Verdict is a result record with the steps that led to it. Its Status is Warn
// for a valid request that some correct receivers would still refuse.
type Verdict struct {
	record.Result
	Valid bool     `json:"valid"`
	Steps []Step   `json:"steps"`
	Notes []string `json:"notes,omitempty"`
}

// Step is one thing that was checked.
type Step struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Detail string `json:"detail"`
}

// inquiry is the verification of one request.
type inquiry struct {
	Verifier
	*Request
	verdict Verdict
	// body is the reading that is judged.
	body string
}

// Verify says whether r is valid: whether either format has a matching signature
// over a timestamp of its own that is fresh. An error means that the capture
// cannot show it either way.
func (v Verifier) Verify(r *Request) (*Verdict, error) {
	if err := r.checkRepeats(); err != nil {
		return nil, err
	}
	q := &inquiry{Verifier: v, Request: r, body: r.Body}
	formats := []*format{standardFormat(r.Headers), legacyFormat(r.Headers)}
	q.verdict.Notes = r.Notes
	for _, body := range append([]string{r.Body}, r.Others...) {
		if q.signed(formats, body) {
			if q.body = body; body != r.Body {
				q.verdict.Notes = []string{"The capture leaves the body's white space and line ends open. The signature settles them, as a body of " + text.Count(len(body), "byte", "bytes") + "."}
			}
			break
		}
	}
	if d := r.Doubt; d != nil && len(d.Found) < d.Declared && !json.Valid([]byte(d.Found)) && !q.signed(formats, q.body) {
		return nil, fmt.Errorf("%s: the capture is cut short, so nothing can be said of the request: %s", r.Where, d)
	}
	q.headerSteps(formats)
	for _, f := range formats {
		q.signatureStep(f)
	}
	q.ageSteps(formats)
	q.conclude(formats)
	return &q.verdict, nil
}

// checkRepeats refuses a header that servers would read in different ways.
func (r *Request) checkRepeats() error {
	for _, name := range []string{signature.IDHeader, signature.TimestampHeader, signature.StandardHeader, signature.LegacyHeader, "Content-Length"} {
		first := r.Headers.Get(name)
		if slices.ContainsFunc(r.Headers, func(h record.Header) bool { return strings.EqualFold(h.Name, name) && h.Value != first }) {
			return fmt.Errorf("%s: %s is there twice, with different values, and servers differ in which they use: keep the one that your receiver saw", r.Where, name)
		}
	}
	return nil
}

func (q *inquiry) secrets() []*signature.Secret {
	if q.Previous == nil {
		return []*signature.Secret{q.Secret}
	}
	return []*signature.Secret{q.Secret, q.Previous}
}

// signed reports whether any signature of the formats covers body.
func (q *inquiry) signed(formats []*format, body string) bool {
	return slices.ContainsFunc(formats, func(f *format) bool {
		secret, _ := f.match(body, q.secrets())
		return secret != nil
	})
}

// show returns the capture's own text for printing, without a secret in it.
func (q *inquiry) show(s string) string {
	for _, secret := range q.secrets() {
		for _, form := range secret.Forms() {
			s = strings.ReplaceAll(s, form, record.Hidden)
		}
	}
	if before, _, found := strings.Cut(s, signature.Prefix); found {
		s = before + signature.Prefix + record.Hidden
	}
	return text.Safe(text.Clip(s, 200))
}

func (q *inquiry) step(name, status, detail string) {
	q.verdict.Steps = append(q.verdict.Steps, Step{name, status, detail})
}

func (q *inquiry) headerSteps(formats []*format) {
	for _, name := range []string{signature.IDHeader, signature.TimestampHeader, signature.StandardHeader, signature.LegacyHeader} {
		status, detail := record.Pass, q.show(q.Headers.Get(name))
		if detail == "" {
			status, detail = record.Warn, "missing"
		}
		for _, f := range formats {
			if f.faultIn == name {
				status = record.Fail
			}
		}
		q.step(name, status, detail)
	}
	var event struct{ ID string }
	status, detail := record.Pass, text.Count(len(q.body), "byte", "bytes")
	switch id := q.Headers.Get(signature.IDHeader); {
	case q.Doubt != nil:
		status, detail = record.Fail, q.Doubt.String()
	case json.Unmarshal([]byte(q.body), &event) != nil:
		status, detail = record.Warn, detail+", not a JSON event"
	case id != "" && event.ID != "" && event.ID != id:
		status, detail = record.Warn, detail+`, but its "id" is `+q.show(event.ID)
	}
	q.step("body", status, detail)
}

func (q *inquiry) signatureStep(f *format) {
	name := f.name + " signature"
	secret, position := f.match(q.body, q.secrets())
	f.matched = secret
	switch {
	case f.absent:
		q.step(name, record.Skip, "not checked: there is no "+f.header)
	case f.fault != "":
		q.step(name, record.Fail, "cannot be checked: "+f.fault)
	case secret == nil:
		// Show only the start. The whole would give the reader a valid signature for a forged
		// request.
		q.step(name, record.Fail, "does not match: the secret gives "+text.Clip(f.compute(q.body, q.Secret), 12))
	default:
		detail := "matches"
		if secret != q.Secret {
			detail += " the previous secret only"
		}
		if len(f.given) > 1 {
			detail += fmt.Sprintf(" (signature %d of %d)", position+1, len(f.given))
		}
		q.step(name, record.Pass, detail)
	}
}

// ageSteps has one step, or two if the formats disagree about the time.
func (q *inquiry) ageSteps(formats []*format) {
	dated := slices.DeleteFunc(slices.Clone(formats), func(f *format) bool { return !f.dated })
	dated = slices.CompactFunc(dated, func(a, b *format) bool { return a.seconds == b.seconds })
	if len(dated) == 0 {
		q.step("age", record.Skip, "not checked: there is no timestamp in Unix seconds")
	}
	for _, f := range dated {
		name, status := "age", record.Pass
		if len(dated) > 1 {
			name = f.name + " age"
		}
		if !Fresh(f.seconds, q.Now) {
			status = record.Fail
		}
		q.step(name, status, Age(f.seconds, q.Now)+" at "+q.Now.UTC().Format(time.RFC3339)+"; the limit is 5m")
	}
}

func (q *inquiry) conclude(formats []*format) {
	v := &q.verdict
	v.ID, v.File, v.Name = cmp.Or(q.show(q.EventID()), "request"), q.Where, q.show(q.Headers.Get("X-KB-Event"))
	if q.Attempt != nil && q.Attempt.Extra() {
		v.Notes = append(slices.Clip(v.Notes), "This is an injected request ("+q.show(q.Attempt.Injected)+"), which may be invalid on purpose.")
	}
	var good, bad []*format
	for _, f := range formats {
		if f.matched != nil && Fresh(f.seconds, q.Now) {
			good = append(good, f)
		} else {
			bad = append(bad, f)
		}
	}
	var why reason
	switch v.Valid = len(good) > 0 && q.Doubt == nil; {
	case !v.Valid:
		v.Status, why = record.Fail, q.explain(formats)
	case len(bad) > 0 && !bad[0].absent:
		v.Status, why = record.Warn, q.explainOne(good[0], bad[0])
	case good[0].matched != q.Secret:
		v.Status, why = record.Warn, reason{"It is signed with the previous secret only, so a receiver that holds just the current one refuses it.",
			"Accept either secret until the overlap ends. After a rotation Sursa signs with the new one as well, so check that the two are not swapped."}
	default:
		v.Status = record.Pass
		if len(bad) > 0 {
			v.Notes = append(slices.Clip(v.Notes), "Sursa sends both signatures. If "+bad[0].header+" was missing from the request itself, a receiver that checks only that one refused it.")
		}
	}
	v.Cause, v.Fix = why.cause, why.fix
}
