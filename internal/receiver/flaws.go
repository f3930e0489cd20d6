package receiver

import (
	"bytes"
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
)

// Flaws lists the ways to break the receiver, in the order of the probes.
func Flaws() []Trait {
	return slices.Concat(deliveryFlaws(), signingFlaws(), signatureFlaws(), timestampFlaws(), bodyFlaws(), inboxFlaws())
}

func before(run hook) func(*habits) {
	return func(h *habits) { h.beforeVerifying = append(h.beforeVerifying, run) }
}

func after(run hook) func(*habits) {
	return func(h *habits) { h.afterVerifying = append(h.afterVerifying, run) }
}

// failIf answers a verified delivery with status when it meets a condition.
func failIf(status int, reason string, when func(*Receiver, *delivery) bool) func(*habits) {
	return after(func(r *Receiver, d *delivery) *reply {
		if when(r, d) {
			return refuse(status, reason)
		}
		return nil
	})
}

func refuseAll(status int, reason string) func(*habits) {
	return before(func(*Receiver, *delivery) *reply { return refuse(status, reason) })
}

// ruinedBy gives one reply for ever, from the first delivery that meets a condition.
func ruinedBy(when func(*delivery) bool, end *reply) func(*habits) {
	return func(h *habits) {
		var ruined atomic.Bool
		after(func(_ *Receiver, d *delivery) *reply {
			if when(d) {
				ruined.Store(true)
			}
			if ruined.Load() {
				return end
			}
			return nil
		})(h)
	}
}

func holdsNUL(d *delivery) bool { return bytes.Contains(d.body, []byte(`\u0000`)) }

// trustIf verifies nothing in a delivery that meets a condition.
func trustIf(when func(*delivery) bool) func(*habits) {
	return func(h *habits) {
		verify := h.headers
		h.headers = func(r *Receiver, d *delivery) (string, error) {
			if when(d) {
				return "", nil
			}
			return verify(r, d)
		}
	}
}

// peek parses a body that has not been verified, and reports whether it could.
func (d *delivery) peek() bool { return d.event.parse(d.body) == nil }

func deliveryFlaws() []Trait {
	return []Trait{
		{"drop-events", "delivery/genuine", "answers 2xx and handles nothing", func(h *habits) { h.types = nil }},
		{"hang", "delivery/genuine", "never answers", before(func(r *Receiver, d *delivery) *reply {
			select {
			case <-d.request.Context().Done():
			case <-r.ctx.Done():
			}
			return refuse(0, "hung until the sender left")
		})},
		{"redirect", "delivery/genuine", "redirects to add a trailing slash", before(func(_ *Receiver, d *delivery) *reply {
			if strings.HasSuffix(d.request.URL.Path, "/") {
				return nil
			}
			d.w.Header().Set("Location", "/"+strings.TrimLeft(d.request.URL.EscapedPath(), "/")+"/")
			return refuse(http.StatusPermanentRedirect, "moved")
		})},
		{"csrf", "delivery/genuine", "demands a CSRF token", refuseAll(http.StatusForbidden, "CSRF token missing")},
		{"gone", "delivery/genuine", "answers 410 to everything", refuseAll(http.StatusGone, "gone")},
		{"local-time", "delivery/genuine", "mixes local time with UTC, and is 3 hours out", func(h *habits) { h.clockError = -3 * time.Hour }},
		{"missing-handler", "delivery/every-type", "answers 500 to card.archived",
			failIf(http.StatusInternalServerError, "no handler for card.archived", func(_ *Receiver, d *delivery) bool { return d.event.Type == "card.archived" })},
		{"slow-handler", "delivery/every-type", "works for 2.5 s on question.unanswered before it answers", after(func(r *Receiver, d *delivery) *reply {
			if d.event.Type == "question.unanswered" {
				r.sleep(2500 * time.Millisecond)
			}
			return nil
		})},
		{"worker-dies", "delivery/every-type", "goes on answering 2xx after question.unanswered has ended its worker",
			ruinedBy(func(d *delivery) bool { return d.event.Type == "question.unanswered" }, &reply{sender.Answer{Status: http.StatusNoContent}, Ignored, "the worker is dead"})},
		{"worker-crashes", "delivery/every-type", "exits 100 ms after answering card.archived, when its worker gets to it", func(h *habits) {
			h.workDelay, h.fatalType = 100*time.Millisecond, "card.archived"
		}},
		{"test-event-fails", "delivery/test-event", "answers 500 to the test event",
			failIf(http.StatusInternalServerError, "the event has no card", func(_ *Receiver, d *delivery) bool { return d.event.Test })},
		{"header-case", "delivery/header-case", "finds a header only as the guide spells it", func(h *habits) { h.exactCase, h.closes = true, true }},
		{"created-at-window", "delivery/late-retry", "refuses an event created more than a day ago",
			failIf(http.StatusBadRequest, "the event is too old", func(_ *Receiver, d *delivery) bool { return time.Since(d.event.CreatedAt) > 24*time.Hour })},
		{"crash-on-disconnect", "delivery/dropped-connection", "exits when a sender leaves in the middle of a body", func(h *habits) { h.diesOnHangUp = true }},
	}
}

func signatureFlaws() []Trait {
	return []Trait{
		{"no-verification", "signature/wrong-secret", "verifies nothing", trustIf(func(*delivery) bool { return true })},
		{"refuse-with-200", "signature/wrong-secret", "drops a forgery, but answers 200", func(h *habits) { h.refusal = http.StatusOK }},
		{"refuse-with-410", "signature/wrong-secret", "answers 410 to a forgery", func(h *habits) { h.refusal = http.StatusGone }},
		{"refuse-with-500", "signature/wrong-secret", "answers 500 to a forgery", func(h *habits) { h.refusal = http.StatusInternalServerError }},
		{"store-before-verify", "signature/wrong-secret", "stores an event, and only then refuses it", before(func(r *Receiver, d *delivery) *reply {
			if _, err := r.habits.headers(r, d); err != nil && d.peek() {
				r.store(&d.event, r.habits.identity(d))
			}
			return nil
		})},
		{"empty-previous-secret", "signature/wrong-secret", "tries a previous secret that is not set, and so an empty key", func(h *habits) { h.emptyKey = true }},
		{"length-only", "signature/changed-body", "compares only the length of a signature", func(h *habits) {
			h.equal = func(given, right string) bool { return len(given) == len(right) }
		}},
		{"unsigned-timestamp", "signature/changed-timestamp", "verifies X-KB-Signature, but takes the age from webhook-timestamp", func(h *habits) {
			h.headers, h.unsignedTime = legacyOnly, true
		}},
		{"optional-signature", "signature/missing", "verifies only if a signature header is there", trustIf(func(d *delivery) bool {
			return d.request.Header.Values(standardHeader) == nil && d.request.Header.Values(legacyHeader) == nil
		})},
		{"prefix-match", "signature/malformed", "accepts the start of the right signature", func(h *habits) {
			h.equal = func(given, right string) bool { return strings.HasPrefix(right, given) }
		}},
		{"no-v1-passes", "signature/malformed", "accepts a header that holds no v1 signature", func(h *habits) { h.passesNoV1 = true }},
		{"crash-on-length", "signature/malformed", "exits on a signature of the wrong length, as an uncaught timingSafeEqual does", before(func(r *Receiver, d *delivery) *reply {
			for _, given := range labelled(strings.Fields(d.header(standardHeader)), "v1,") {
				if len(given) != 44 {
					return r.crash("the signatures differ in length")
				}
			}
			return nil
		})},
		{"unchecked-fallback", "signature/downgrade", "trusts any X-KB-Signature when webhook-signature is absent", trustIf(func(d *delivery) bool {
			return d.request.Header.Values(standardHeader) == nil && d.header(legacyHeader) != ""
		})},
		{"trust-test-events", "signature/test-event", `does not verify a body that says "test":true`, trustIf(func(d *delivery) bool { return d.peek() && d.event.Test })},
		{"dedupe-before-verify", "signature/known-id", "answers 2xx to a known id without verifying", before(func(r *Receiver, d *delivery) *reply {
			if d.peek() && r.inbox.knows(r.habits.identity(d)) {
				return r.accept(Duplicate, "")
			}
			return nil
		})},
	}
}

func timestampFlaws() []Trait {
	const never = math.MaxInt64
	return []Trait{
		{"no-timestamp-check", "timestamp/stale", "ignores the timestamp's age", func(h *habits) { h.past, h.future, h.passesNaN = never, never, true }},
		{"wide-window", "timestamp/stale", "accepts a timestamp up to an hour old", func(h *habits) { h.past = 3600 }},
		{"ageless-fallback", "timestamp/fallback", "falls back to X-KB-Signature without checking its age", func(h *habits) { h.headers, h.legacyAnyAge = standardFirst, true }},
		{"accept-future", "timestamp/future", "accepts a timestamp any time ahead", func(h *habits) { h.future = never }},
		{"narrow-window", "timestamp/drift", "allows a timestamp only a minute off", func(h *habits) { h.past, h.future = 60, 60 }},
		{"nan-timestamp", "timestamp/not-a-number", "accepts a timestamp that is not a number, as a comparison with NaN does", func(h *habits) { h.passesNaN = true }},
		{"last-signature-only", "rotation/first", "looks only at a header's last signature", func(h *habits) {
			h.choose = func(all []string) []string { return all[len(all)-1:] }
		}},
		{"first-signature-only", "rotation/last", "looks only at a header's first signature", func(h *habits) {
			h.choose = func(all []string) []string { return all[:1] }
		}},
	}
}

func bodyFlaws() []Trait {
	signs := func(body func([]byte) []byte) func(*habits) {
		return func(h *habits) { h.standard.body, h.legacy.body = body, body }
	}
	return []Trait{
		{"reserialised-body", "body/raw-bytes", "verifies the body as JSON.stringify writes it back", signs(dialect{}.rewrite)},
		{"latin1-body", "body/non-ascii", "reads the body as Latin-1, and verifies it as UTF-8", signs(fromLatin1)},
		{"drop-non-ascii", "body/non-ascii", "answers 2xx to a title in Cyrillic, and then fails to handle it", after(func(r *Receiver, d *delivery) *reply {
			if strings.ContainsFunc(d.event.Data.Card.Title, func(c rune) bool { return unicode.Is(unicode.Cyrillic, c) }) {
				return r.accept(Ignored, "cannot encode the title")
			}
			return nil
		})},
		{"decode-each-chunk", "body/split", "turns each piece of the body into text as it arrives", func(h *habits) { h.decodeChunks = true }},
		{"unknown-type-fails", "body/unknown-type", "answers 400 to a type that it does not know",
			failIf(http.StatusBadRequest, "unknown event type", func(r *Receiver, d *delivery) bool {
				return !d.event.Test && !slices.Contains(r.habits.types, d.event.Type)
			})},
		{"strict-fields", "body/unknown-fields", "answers 422 to a field of the envelope that it does not know",
			failIf(http.StatusUnprocessableEntity, "unknown field", func(_ *Receiver, d *delivery) bool {
				fields := d.fields()
				for _, known := range []string{"id", "type", "created_at", "org_id", "api_version", "sequence", "object", "payload", "data", "test"} {
					delete(fields, known)
				}
				return len(fields) > 0
			})},
		{"small-body-limit", "body/large", "answers 413 above 100 KiB, as Express does", func(h *habits) { h.maxBody = 100 << 10 }},
		{"nul-fails", "body/awkward-values", `answers 500 to \u0000, as a jsonb column does`,
			failIf(http.StatusInternalServerError, "unsupported Unicode escape sequence", func(_ *Receiver, d *delivery) bool { return holdsNUL(d) })},
		{"nul-wedges", "body/awkward-values", `answers 500 to everything after \u0000, as in a transaction that is never rolled back`,
			ruinedBy(holdsNUL, refuse(http.StatusInternalServerError, "current transaction is aborted"))},
		{"int32-org", "body/awkward-values", "answers 500 to an org_id that does not fit 32 bits",
			failIf(http.StatusInternalServerError, "integer out of range", func(_ *Receiver, d *delivery) bool {
				return json.Unmarshal(d.fields()["org_id"], new(int32)) != nil
			})},
		{"needs-data", "body/thin", "answers 500 to an event without data",
			failIf(http.StatusInternalServerError, "cannot read properties of undefined", func(_ *Receiver, d *delivery) bool { return d.fields()["data"] == nil })},
	}
}

// fields returns the members of the body, or none if it is not a JSON object.
func (d *delivery) fields() (fields map[string]json.RawMessage) {
	_ = json.Unmarshal(d.body, &fields)
	return fields
}

func inboxFlaws() []Trait {
	keyed := func(identity func(*delivery) string) func(*habits) { return func(h *habits) { h.identity = identity } }
	byHeader := func(name string) func(*habits) {
		return keyed(func(d *delivery) string { return d.header(name) })
	}
	return []Trait{
		{"no-dedupe", "duplicate/retry", "handles an event each time it arrives", func(h *habits) { h.noDedupe = true }},
		{"dedupe-by-signature", "duplicate/retry", "tells duplicates by their signature", byHeader(standardHeader)},
		{"conflict-on-duplicate", "duplicate/retry", "answers 409 to a duplicate", func(h *habits) { h.duplicate = http.StatusConflict }},
		{"dedupe-by-delivery", "duplicate/redelivery", "tells duplicates by X-KB-Delivery", byHeader("X-KB-Delivery")},
		{"racy-dedupe", "duplicate/concurrent", "looks for the id, and inserts it 20 ms later with no unique key", func(h *habits) { h.raceWindow = 20 * time.Millisecond }},
		{"mark-before-verify", "duplicate/after-refusal", "marks an id as seen even when it refuses the request", before(func(r *Receiver, d *delivery) *reply {
			if _, err := r.habits.headers(r, d); err != nil && d.peek() {
				r.inbox.mark(r.habits.identity(d))
			}
			return nil
		})},
		{"dedupe-by-content", "duplicate/same-object", "tells duplicates by type, object and title", keyed(func(d *delivery) string {
			return d.event.Type + " " + d.event.Object.ID + " " + text.Clip(d.event.Data.Card.Title, maxText)
		})},
		{"dedupe-by-header", "duplicate/swapped-header", "tells duplicates by X-KB-Event-Id, which is not signed", byHeader("X-KB-Event-Id")},
		{"last-write-wins", "order/older-after-newer", "keeps whichever event came last", func(h *habits) { h.newer = func(_, _ *entry) bool { return true } }},
		{"strictly-newer", "order/same-second", "skips an event from the same second as the one it holds", func(h *habits) {
			h.newer = func(e, held *entry) bool { return e.CreatedAt > held.CreatedAt }
		}},
		{"global-sequence", "order/other-object", "skips any event below the highest sequence, whatever its object", func(h *habits) { h.globalSequence = true }},
		{"no-gaps", "order/gap", "answers 409 when sequence skips a number between two events of a card",
			failIf(http.StatusConflict, "events are missing before this one", func(r *Receiver, d *delivery) bool {
				held := r.inbox.held(d.event.Object.ID)
				return held != nil && d.event.Sequence > held.Sequence+1
			})},
		{"update-needs-card", "order/update-first", "answers 404 to card.updated for a card that it does not hold",
			failIf(http.StatusNotFound, "no such card", func(r *Receiver, d *delivery) bool {
				return d.event.Type == "card.updated" && r.inbox.held(d.event.Object.ID) == nil
			})},
		{"ack-before-store", "crash/after-ack", "answers first, and stores the event 300 ms later", func(h *habits) { h.storeDelay = 300 * time.Millisecond }},
		{"dedupe-in-memory", "crash/duplicate", "forgets which ids it has seen when it restarts", func(h *habits) { h.forgetsIDs = true }},
		{"first-page-only", "feed/reconcile", "reconciles with the first page of the feed alone", func(h *habits) { h.firstPageOnly = true }},
		{"feed-duplicates", "feed/reconcile", "handles the feed's events even if it has seen them", func(h *habits) { h.feedDuplicates = true }},
	}
}
