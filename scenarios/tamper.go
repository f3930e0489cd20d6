package scenarios

import (
	"net/textproto"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Tamper is how a single request differs from a genuine first attempt.
type Tamper struct {
	// Standard and Legacy are kinds of signature; empty means valid.
	Standard, Legacy string
	Shift            time.Duration
	Milliseconds     bool
	Literal          *string
	Headers          record.Headers
	Drop             []string
	HeaderCase, Body string
	Copies, Attempt  int
	NewDelivery      bool
}

const (
	// tolerance is how far a timestamp may be from the receiver's clock (guide §3).
	tolerance = 5 * time.Minute
	// In a header's value, newID stands for a fresh event id and presentTime for the Unix time.
	newID       = "{{new_id}}"
	presentTime = "{{now}}"
)

var headerCases = map[string]func(string) string{
	"lower": strings.ToLower,
	"upper": strings.ToUpper,
	"title": textproto.CanonicalMIMEHeaderKey,
}

// Counterfeit reports whether no correct receiver may act on the request.
func (t *Tamper) Counterfeit() bool {
	forged := !kindOf(t.Standard).valid && !kindOf(t.Legacy).valid
	mistimed := t.Shift.Abs() > tolerance || t.Milliseconds || t.Literal != nil
	return forged || mistimed || bodyKinds[t.Body].counterfeit
}

// RightAnswer is what a request expects when its step does not say.
func (t *Tamper) RightAnswer() Statuses {
	switch {
	case t.Body == BodyHalf:
		return Statuses{record.ErrClosed}
	case t.Counterfeit():
		return Statuses{StatusRefused}
	case kindOf(t.Standard).valid != kindOf(t.Legacy).valid: // a receiver may verify either
		return Statuses{StatusAccepted, StatusRefused}
	}
	return Statuses{StatusAccepted}
}

// NeedsAlias reports whether Apply puts a fresh event id into a header.
func (t *Tamper) NeedsAlias() bool {
	return slices.ContainsFunc(t.Headers, func(h record.Header) bool { return strings.Contains(h.Value, newID) })
}

// Apply changes a genuine request. alias is the fresh event id, if it needs one.
func (t *Tamper) Apply(r *sender.Request, alias string) {
	body := bodyKinds[t.Body]
	if body.beforeSigning != nil {
		body.beforeSigning(r)
	}
	t.sign(r)
	if body.afterSigning != nil {
		body.afterSigning(r)
	}
	fill := strings.NewReplacer(newID, alias, presentTime, strconv.FormatInt(r.Timestamp, 10))
	for _, h := range t.Headers {
		r.Headers.Set(h.Name, fill.Replace(h.Value))
	}
	for _, name := range t.Drop {
		r.Headers.Delete(name)
	}
	if recase := headerCases[t.HeaderCase]; recase != nil {
		for i, h := range r.Headers {
			r.Headers[i].Name = recase(h.Name)
		}
	}
}

// Words says how the request differs, as a list of phrases.
func (t *Tamper) Words() []string {
	var words []string
	say := func(when bool, phrase string) {
		if when {
			words = append(words, phrase)
		}
	}
	standard, legacy := kindOf(t.Standard).words, kindOf(t.Legacy).words
	say(t.Standard == t.Legacy && t.Standard != "", "each signature "+standard)
	say(t.Standard != t.Legacy, signature.StandardHeader+" "+standard+", "+signature.LegacyHeader+" "+legacy)
	say(t.Shift < 0, "signed "+simtime.Format(-t.Shift)+" ago")
	say(t.Shift > 0, "signed "+simtime.Format(t.Shift)+" ahead")
	say(t.Milliseconds, "signed with the timestamp in milliseconds")
	if t.Literal != nil {
		words = append(words, "signed with the timestamp "+strconv.Quote(*t.Literal))
	}
	for _, h := range t.Headers {
		words = append(words, h.Name+" changed")
	}
	say(len(t.Drop) > 0, "without "+strings.Join(t.Drop, " and "))
	say(t.HeaderCase != "", "header names in "+t.HeaderCase+" case")
	say(t.Body != "", bodyKinds[t.Body].words)
	say(t.Copies > 1, strconv.Itoa(t.Copies)+" copies at once")
	say(t.Attempt > 0, "as attempt "+strconv.Itoa(t.Attempt))
	say(t.NewDelivery, "as a new delivery")
	return words
}
