package receiver

import (
	"math"
	"net/http"
	"strings"
)

func signatureFlaws() []Trait {
	return []Trait{
		{"no-verification", "signature/wrong-secret", "verifies nothing", trustIf(func(*Receiver, *delivery) bool { return true })},
		{"refuse-with-200", "signature/wrong-secret", "drops a forgery, but answers 200", refuseForgeriesWith(http.StatusOK)},
		{"refuse-with-410", "signature/wrong-secret", "answers 410 to a forgery", refuseForgeriesWith(http.StatusGone)},
		{"refuse-with-500", "signature/wrong-secret", "answers 500 to a forgery", refuseForgeriesWith(http.StatusInternalServerError)},
		{"store-before-verify", "signature/wrong-secret", "stores an event, and only then refuses it",
			beforeRefusing(func(r *Receiver, d *delivery) { r.storeDelivery(d) })},
		{"empty-previous-secret", "signature/wrong-secret", "tries a previous secret that is not set, and so an empty key", func(h *habits) {
			h.verifier.keys = func(live []key) []key { return append(live, key{}) }
		}},
		{"length-only", "signature/changed-body", "compares only the length of a signature", func(h *habits) {
			h.verifier.equal = func(given, right string) bool { return len(given) == len(right) }
		}},
		{"unsigned-timestamp", "signature/changed-timestamp", "verifies X-KB-Signature, but takes the age from webhook-timestamp", func(h *habits) {
			h.verifier.headers = legacyOnly
			h.verifier.trustsUnsignedTime = true
		}},
		{"optional-signature", "signature/missing", "verifies only if a signature header is there", trustIf(func(_ *Receiver, d *delivery) bool {
			return d.request.Header.Values(standardHeader) == nil && d.request.Header.Values(legacyHeader) == nil
		})},
		{"prefix-match", "signature/malformed", "accepts the start of the right signature", func(h *habits) {
			h.verifier.equal = func(given, right string) bool { return strings.HasPrefix(right, given) }
		}},
		{"no-v1-passes", "signature/malformed", "accepts a header that holds no v1 signature", func(h *habits) { h.verifier.acceptsNoV1 = true }},
		{"crash-on-length", "signature/malformed", "exits on a signature of the wrong length, as an uncaught timingSafeEqual does", beforeVerifying(crashOnLength)},
		{"unchecked-fallback", "signature/downgrade", "trusts any X-KB-Signature when webhook-signature is absent", trustIf(func(_ *Receiver, d *delivery) bool {
			return d.request.Header.Values(standardHeader) == nil && d.header(legacyHeader) != ""
		})},
		{"trust-test-events", "signature/test-event", `does not verify a body that says "test":true`,
			trustIf(func(_ *Receiver, d *delivery) bool { return d.peek() && d.event.Test })},
		{"dedupe-before-verify", "signature/known-id", "answers 2xx to a known id without verifying", beforeVerifying(func(r *Receiver, d *delivery) *reply {
			if d.peek() && r.inbox.knows(r.habits.keyOf(d)) {
				return r.accept(Duplicate, "")
			}
			return nil
		})},
	}
}

func timestampFlaws() []Trait {
	const anyAge = math.MaxInt64
	acceptNonNumbers := func(h *habits) { h.verifier.acceptsNonNumbers = true }
	return []Trait{
		{"no-timestamp-check", "timestamp/stale", "ignores the timestamp's age", all(allowAges(anyAge, anyAge), acceptNonNumbers)},
		{"wide-window", "timestamp/stale", "accepts a timestamp up to an hour old", func(h *habits) { h.verifier.maxAge = 3600 }},
		{"ageless-fallback", "timestamp/fallback", "falls back to X-KB-Signature without checking its age", func(h *habits) {
			h.verifier.headers = standardFirst
			h.verifier.ignoresLegacyAge = true
		}},
		{"accept-future", "timestamp/future", "accepts a timestamp any time ahead", func(h *habits) { h.verifier.maxLead = anyAge }},
		{"narrow-window", "timestamp/drift", "allows a timestamp only a minute off", allowAges(60, 60)},
		{"nan-timestamp", "timestamp/not-a-number", "accepts a timestamp that is not a number, as a comparison with NaN does", acceptNonNumbers},
		{"last-signature-only", "rotation/first", "looks only at a header's last signature", func(h *habits) {
			h.verifier.choose = func(given []string) []string { return given[len(given)-1:] }
		}},
		{"first-signature-only", "rotation/last", "looks only at a header's first signature", func(h *habits) {
			h.verifier.choose = func(given []string) []string { return given[:1] }
		}},
	}
}

func secretFlaws() []Trait {
	return []Trait{
		{"leak-secret", "secret/leak", "quotes its secret in a refusal", addToRefusals(func(r *Receiver, _ *delivery) string {
			return " for the secret " + string(r.firstKey().legacy)
		})},
		{"leak-signature", "secret/leak", "quotes the right signature in a refusal", addToRefusals(func(r *Receiver, d *delivery) string {
			return ": expected v1," + r.habits.verifier.standard.sign(r.firstKey().standard, d.header(idHeader), d.header(timestampHeader), d.body)
		})},
		{"leak-stack-trace", "secret/leak", "adds a stack trace to a refusal, as Express does outside production", addToRefusals(func(*Receiver, *delivery) string {
			return "\n    at verify (/srv/app/webhook.js:41:11)" +
				"\n    at /srv/app/server.js:18:3" +
				"\n    at Layer.handleRequest (/srv/app/node_modules/router/lib/layer.js:152:17)"
		})},
		{"unset-secret", "secret/unset", "starts without a secret, and then verifies nothing", func(h *habits) {
			h.verifier.needsSecret = false
			trustIf(func(r *Receiver, _ *delivery) bool { return len(*r.keys.Load()) == 0 })(h)
		}},
		{"empty-secret", "secret/unset", "starts without a secret, and then verifies with an empty key", func(h *habits) {
			h.verifier.needsSecret = false
			h.verifier.keys = func(live []key) []key {
				if len(live) == 0 {
					return []key{{}}
				}
				return live
			}
		}},
	}
}

func verifyHeaders(p policy) change {
	return func(h *habits) { h.verifier.headers = p }
}

func allowAges(maxAge, maxLead int64) change {
	return func(h *habits) {
		h.verifier.maxAge = maxAge
		h.verifier.maxLead = maxLead
	}
}

func refuseForgeriesWith(status int) change {
	return func(h *habits) { h.refuse = refuseWith(status) }
}

// trustIf verifies nothing in a delivery that meets a condition.
func trustIf(when func(*Receiver, *delivery) bool) change {
	return func(h *habits) {
		verify := h.verifier.headers
		h.verifier.headers = func(r *Receiver, d *delivery) (string, error) {
			if when(r, d) {
				return "", nil
			}
			return verify(r, d)
		}
	}
}

// peek parses a body that has not been verified, and reports whether it could.
func (d *delivery) peek() bool { return d.event.parse(d.body) == nil }

// beforeRefusing acts on the event of a request that failed verification.
func beforeRefusing(act func(*Receiver, *delivery)) change {
	return func(h *habits) {
		usual := h.refuse
		h.refuse = func(r *Receiver, d *delivery, reason error) *reply {
			if d.peek() {
				act(r, d)
			}
			return usual(r, d, reason)
		}
	}
}

func addToRefusals(detail func(*Receiver, *delivery) string) change {
	return func(h *habits) {
		usual := h.refuse
		h.refuse = func(r *Receiver, d *delivery, reason error) *reply {
			end := usual(r, d, reason)
			end.detail += detail(r, d)
			return end
		}
	}
}

// firstKey returns the key of the current secret, or an empty one.
func (r *Receiver) firstKey() key {
	keys := *r.keys.Load()
	if len(keys) == 0 {
		return key{}
	}
	return keys[0]
}

func crashOnLength(r *Receiver, d *delivery) *reply {
	const rightLength = 44 // a SHA-256 in base64
	for _, given := range labelled(strings.Fields(d.header(standardHeader)), "v1,") {
		if len(given) != rightLength {
			return r.crash("the signatures differ in length")
		}
	}
	return nil
}
