package diagnosis

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Experiment is a delivery with one of a receiver's possible mistakes copied.
// If the receiver accepts it, and not a genuine one, the Diagnosis holds.
type Experiment struct {
	Name   string
	Tamper func(*sender.Request)
	Diagnosis
	// aboutBody is set if the fix is to verify the raw body.
	aboutBody bool
}

// Explain returns the experiment's Diagnosis, with a fix that suits the framework
// which gave the refused attempt's answer.
func (x Experiment) Explain(refused *record.Attempt) Diagnosis {
	d := x.Diagnosis
	if x.aboutBody {
		d.Fix = RawBodyFix(refused)
	}
	return d
}

func message(headers record.Headers, body string) signature.Message {
	return signature.Message{ID: headers.Get(signature.IDHeader), Timestamp: headers.Get(signature.TimestampHeader), Body: []byte(body)}
}

// Experiments lists those that would differ from the refused request. The
// header that a mistake does not touch stays right, for a receiver that checks both.
func Experiments(secret *signature.Secret, refused *record.Request) []Experiment {
	copying := func(where string, mistakes ...signature.Mistake) Experiment {
		return Experiment{
			Name: mistakes[0].Name,
			Tamper: func(r *sender.Request) {
				for _, m := range mistakes {
					value, _ := m.Sign(secret, message(r.Headers, r.Body))
					r.Headers.Set(m.Header, value)
				}
			},
			Diagnosis: Diagnosis{Cause: "When it verifies " + where + ", the receiver " + mistakes[0].Cause + ". A delivery signed that way was accepted.", Fix: mistakes[0].Fix},
			aboutBody: mistakes[0].RewritesBody(),
		}
	}
	var single, paired []Experiment
	var tried []string
	earlier := map[string]signature.Mistake{}
	for _, m := range signature.Mistakes() {
		value, differs := m.Sign(secret, message(refused.Headers, refused.Bytes()))
		if !differs || slices.Contains(tried, value) {
			continue
		}
		tried, single = append(tried, value), append(single, copying(m.Header, m))
		if twin, ok := earlier[m.Name]; ok {
			paired = append(paired, copying(twin.Header+" and "+m.Header, twin, m))
		}
		earlier[m.Name] = m
	}
	milliseconds := Experiment{
		Name:   "milliseconds-header",
		Tamper: func(r *sender.Request) { r.Sign(r.Headers.Get(signature.TimestampHeader)+"000", secret) },
		Diagnosis: Diagnosis{
			Cause: "The receiver reads the timestamp (webhook-timestamp, or t= in X-KB-Signature) as milliseconds, so every delivery looks decades old. One stamped in milliseconds was accepted.",
			Fix:   "The timestamp is in Unix seconds: compare it with Date.now() / 1000.",
		},
	}
	return slices.Concat(unsetSecrets(), single, []Experiment{milliseconds}, paired, timeZones(secret))
}

// otherVariable is the fix for a receiver that never got the secret.
const otherVariable = "--exec gives the receiver its secret in SURSA_WEBHOOK_SECRET. If it reads a variable of another name, " +
	"add --env 'NAME=$SURSA_WEBHOOK_SECRET'; without --exec, set that variable yourself."

// unsetSecrets finds a receiver whose variable for the secret is not set, so that
// it verifies with an empty key, or with its language's word for nothing.
func unsetSecrets() []Experiment {
	signedWith := func(name, key string, secret *signature.Secret) Experiment {
		return Experiment{
			Name:   name,
			Tamper: func(r *sender.Request) { r.Sign(r.Headers.Get(signature.TimestampHeader), secret) },
			Diagnosis: Diagnosis{
				Cause: "The receiver has no secret: it accepted a delivery signed with " + key + ", as anyone could sign one. " +
					"It probably reads a variable that is not set, and not SURSA_WEBHOOK_SECRET, which --env can pass under another name.",
				Fix: otherVariable + " Make the receiver refuse to start without a secret.",
			},
		}
	}
	list := []Experiment{signedWith("empty-key", "an empty key", signature.Blank())}
	for _, word := range []string{"undefined", "None"} {
		asText, decoded := signature.FromText(word)
		key := "the text " + strconv.Quote(word)
		list = append(list, signedWith("key-"+word, key, asText), signedWith("decoded-"+word, key, decoded))
	}
	return list
}

// timeZones finds a receiver that is whole hours out, which its Date header
// does not show when only its arithmetic is wrong.
func timeZones(secret *signature.Secret) []Experiment {
	var list []Experiment
	for hours := int64(1); hours <= 12; hours++ {
		for _, shift := range []int64{-hours, hours} {
			list = append(list, Experiment{
				Name:   fmt.Sprintf("clock%+dh", shift),
				Tamper: func(r *sender.Request) { r.Sign(strconv.FormatInt(r.Timestamp+shift*3600, 10), secret) },
				Diagnosis: Diagnosis{
					Cause: fmt.Sprintf("The receiver refuses the present time, and accepted a timestamp %+d h from it: it mixes local time with UTC, its clock is wrong, or its test of the age is the wrong way round.", shift),
					Fix:   "Compare the timestamp with Unix time, such as time.time(), and accept within 300 seconds. Python's datetime.utcnow().timestamp() is off by the time zone.",
				},
			})
		}
	}
	return list
}

// PlainSecret is the note for a run whose secret cannot show a fault in reading base64url.
const PlainSecret = "The secret has no - or _, so this run could not show whether the receiver reads base64url, " +
	"as three in four of Sursa's secrets need. Try once with one from `sursa-sim secret`."

// UnreadSecret is the diagnosis of a library that cannot read the secret.
func UnreadSecret() Diagnosis {
	return Diagnosis{Cause: "The receiver's library cannot read Sursa's secret, which is base64url without padding.", Fix: ConvertSecret}
}

// Unexplained widens the diagnosis of an answer once no experiment was accepted.
func Unexplained(d Diagnosis, secret *signature.Secret) Diagnosis {
	if d.pointed {
		d.Cause += " None of the usual signing mistakes was accepted."
		d.Fix += " If that is not it, the two sides may hold different secrets, or a stock library may have refused this base64url one: give it the output of `sursa-sim secret --standard` to tell which. " + otherVariable
		return d
	}
	d.Cause += " None of the usual signing mistakes was accepted, so the two sides probably hold different secrets"
	d.Fix += " " + otherVariable
	if secret.Standard() == secret.Reveal() {
		return Diagnosis{Cause: d.Cause + ". " + PlainSecret, Fix: d.Fix}
	}
	d.Cause += ", or the receiver's library refused this base64url secret."
	if !secret.URLSafe() {
		d.Cause += " " + PlainSecret
	}
	d.Fix = "To tell which, give the receiver the output of `sursa-sim secret --standard` and run this again: if it passes, it is the library, " +
		"and the secret must be converted in the same way in your code. If not: " + d.Fix
	return d
}

var aboutSecret = regexp.MustCompile(`(?i)secret|base64|webhook|padding|decod`)

// MentionsSecret reports whether a receiver's last words may be about its secret.
func MentionsSecret(output string) bool { return aboutSecret.MatchString(output) }

// lacksVariable is what programs say when they start without a setting that they need.
var lacksVariable = regexp.MustCompile(`(?i)secret|\benv|\bkey|undefined|NoneType|\bnil\b|not set|required|missing|placeholder`)

// OfStart explains a receiver that did not come up.
func OfStart(how, output string) Diagnosis {
	if RefusedBase64(output) {
		d := UnreadSecret()
		d.Cause = "The receiver died at start. " + d.Cause
		return d
	}
	d := Diagnosis{
		Cause: "The receiver did not start: " + how + ".",
		Fix:   "Read its output. The command must keep running and listen on $PORT; if it has a port of its own, give that with --to, and if it is slow to start, raise --wait.",
	}
	if lacksVariable.MatchString(output) {
		d.Fix = otherVariable + " " + d.Fix
	}
	return d
}
