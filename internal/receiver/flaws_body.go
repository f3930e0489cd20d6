package receiver

import (
	"bytes"
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

func bodyFlaws() []Trait {
	const serverError = http.StatusInternalServerError
	return []Trait{
		{"reserialised-body", "body/raw-bytes", "verifies the body as JSON.stringify writes it back", verifyBodyAs(dialect{}.rewrite)},
		{"latin1-body", "body/non-ascii", "reads the body as Latin-1, and verifies it as UTF-8", verifyBodyAs(fromLatin1)},
		{"drop-non-ascii", "body/non-ascii", "answers 2xx to a title in Cyrillic, and then fails to handle it", dropIf("cannot encode the title", hasCyrillicTitle)},
		{"decode-each-chunk", "body/split", "turns each piece of the body into text as it arrives", beforeVerifying(func(_ *Receiver, d *delivery) *reply {
			d.body = d.decodeEachChunk()
			return nil
		})},
		{"garbled-latin1", "body/intact", "verifies the raw bytes, and then reads them as Latin-1", parseBodyAs(func(d *delivery) []byte { return fromLatin1(d.body) })},
		{"garbled-chunks", "body/intact", "verifies the raw bytes, and then decodes each piece by itself", parseBodyAs((*delivery).decodeEachChunk)},
		{"apostrophe", "body/quotes", "answers 500 to a ' in a title, as SQL that is glued together does",
			failIf(serverError, "syntax error: unterminated quoted string", func(_ *Receiver, d *delivery) bool { return strings.Contains(d.event.Data.Card.Title, "'") })},
		{"unknown-type-fails", "body/unknown-type", "answers 400 to a type that it does not know",
			failIf(http.StatusBadRequest, "unknown event type", func(r *Receiver, d *delivery) bool {
				return !d.event.Test && !slices.Contains(r.habits.types, d.event.Type)
			})},
		{"strict-fields", "body/unknown-fields", "answers 422 to a field of the envelope that it does not know",
			failIf(http.StatusUnprocessableEntity, "unknown field", hasUnknownField)},
		{"needs-author", "body/optional-fields", "answers 500 to a card whose author is null or absent",
			failIf(serverError, "cannot read properties of null (reading 'name')", lacksAuthor)},
		{"closed-status", "body/optional-fields", "answers 500 to a new value of status, as an enum column does",
			failIf(serverError, "invalid input value for enum card_status", func(_ *Receiver, d *delivery) bool {
				return !slices.Contains([]string{"", "published", "verified", "archived"}, d.event.Data.Card.Status)
			})},
		{"small-body-limit", "body/large", "answers 413 above 100 KiB, as Express does", func(h *habits) { h.maxBody = 100 << 10 }},
		{"short-title-column", "body/long-values", "answers 500 to a title of more than 255 characters",
			failIf(serverError, "value too long for type character varying(255)", func(_ *Receiver, d *delivery) bool {
				return utf8.RuneCountInString(d.event.Data.Card.Title) > 255
			})},
		{"int32-sequence", "body/long-values", "answers 500 to a sequence that does not fit 32 bits",
			failIf(serverError, "integer out of range", func(_ *Receiver, d *delivery) bool { return d.event.Sequence > math.MaxInt32 })},
		{"nul-fails", "body/awkward-values", `answers 500 to \u0000, as a jsonb column does`, failIf(serverError, "unsupported Unicode escape sequence", holdsNUL)},
		{"drop-nul", "body/awkward-values", `answers 2xx to \u0000, and then fails to handle it`, dropIf("unsupported Unicode escape sequence", holdsNUL)},
		{"nul-wedges", "body/awkward-values", `answers 500 to everything after \u0000, as in a transaction that is never rolled back`,
			failIf(serverError, "current transaction is aborted", fromThenOn(holdsNUL))},
		{"int32-org", "body/awkward-values", "answers 500 to an org_id that does not fit 32 bits",
			failIf(serverError, "integer out of range", func(_ *Receiver, d *delivery) bool { return json.Unmarshal(d.fields()["org_id"], new(int32)) != nil })},
		{"needs-data", "body/thin", "answers 500 to an event without data",
			failIf(serverError, "cannot read properties of undefined", func(_ *Receiver, d *delivery) bool { return d.fields()["data"] == nil })},
	}
}

func verifyBodyAs(rewrite func([]byte) []byte) change {
	return func(h *habits) {
		h.verifier.standard.body = rewrite
		h.verifier.legacy.body = rewrite
	}
}

// parseBodyAs takes the event from a spoilt copy of the verified body.
func parseBodyAs(spoil func(*delivery) []byte) change {
	return afterVerifying(func(_ *Receiver, d *delivery) *reply {
		if err := d.event.parse(spoil(d)); err != nil {
			return refuse(http.StatusBadRequest, err.Error())
		}
		return nil
	})
}

func fromLatin1(body []byte) []byte {
	var out bytes.Buffer
	for _, b := range body {
		out.WriteRune(rune(b))
	}
	return out.Bytes()
}

// decodeEachChunk spoils every character that was split between two reads.
func (d *delivery) decodeEachChunk() []byte {
	var decoded []byte
	rest := d.body
	for _, size := range d.chunkSizes {
		size = min(size, len(rest))
		decoded = append(decoded, bytes.ToValidUTF8(rest[:size], []byte("\uFFFD"))...)
		rest = rest[size:]
	}
	return append(decoded, rest...)
}

// fields returns the members of the body, or none if it is not a JSON object.
func (d *delivery) fields() (fields map[string]json.RawMessage) {
	_ = json.Unmarshal(d.body, &fields)
	return fields
}

func holdsNUL(_ *Receiver, d *delivery) bool { return bytes.Contains(d.body, []byte(`\u0000`)) }

func hasCyrillicTitle(_ *Receiver, d *delivery) bool {
	return strings.ContainsFunc(d.event.Data.Card.Title, func(c rune) bool { return unicode.Is(unicode.Cyrillic, c) })
}

func hasUnknownField(_ *Receiver, d *delivery) bool {
	fields := d.fields()
	for _, known := range []string{"id", "type", "created_at", "org_id", "api_version", "sequence", "object", "payload", "data", "test"} {
		delete(fields, known)
	}
	return len(fields) > 0
}

func lacksAuthor(r *Receiver, d *delivery) bool {
	var data struct{ Card map[string]any }
	_ = json.Unmarshal(d.fields()["data"], &data) // a thin event has no card to look at
	return r.whyIgnored(&d.event) == "" && data.Card != nil && data.Card["author"] == nil
}
