package signature

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strings"
)

// Message is what a signature covers.
type Message struct {
	ID        string
	Timestamp string
	Body      []byte
}

// Mistake is a common way to compute a signature wrongly. check copies each in
// turn to see which one a receiver accepts, and verify to see which one
// explains a captured request.
type Mistake struct {
	Name string
	// Header is the one whose signature the mistake changes.
	Header string
	// Cause continues a sentence such as "The receiver ...".
	Cause string
	Fix   string
	apply func(*recipe, *Secret)
}

// recipe is every choice that goes into one signature.
type recipe struct {
	key    []byte
	fields []string
	body   []byte
	encode func([]byte) string
}

// Sign returns the value that Header would have if it were computed with the
// mistake. It reports false when the mistake makes no difference here.
func (m Mistake) Sign(s *Secret, msg Message) (string, bool) {
	r := recipe{s.key, []string{msg.ID, msg.Timestamp}, msg.Body, base64.StdEncoding.EncodeToString}
	label, right := "v1,", Standard(msg.ID, msg.Timestamp, msg.Body, s)
	if m.Header == LegacyHeader {
		r = recipe{[]byte(s.text), []string{msg.Timestamp}, msg.Body, hex.EncodeToString}
		label, right = "t="+msg.Timestamp+",v1=", Legacy(msg.Timestamp, msg.Body, s)
	}
	m.apply(&r, s)
	mac := hmac.New(sha256.New, r.key)
	for _, field := range r.fields {
		mac.Write([]byte(field + "."))
	}
	mac.Write(r.body)
	value := label + r.encode(mac.Sum(nil))
	return value, value != right
}

// leniently decodes base64 as Node and PHP do: a last lone character is dropped.
func leniently(encoded string) []byte {
	encoded = toURLAlphabet.Replace(strings.TrimRight(encoded, "="))
	if len(encoded)%4 == 1 {
		encoded = encoded[:len(encoded)-1]
	}
	key, _ := base64.RawURLEncoding.DecodeString(encoded) // Parse has checked the alphabet
	return key
}

func keyed(key func(*Secret) []byte) func(*recipe, *Secret) {
	return func(r *recipe, s *Secret) { r.key = key(s) }
}

func rewritten(body func([]byte) []byte) func(*recipe, *Secret) {
	return func(r *recipe, _ *Secret) { r.body = body(r.body) }
}

// Mistakes lists the mistakes, the likeliest first. Those that can be made in
// either format appear once for each, under the same name.
func Mistakes() []Mistake {
	const (
		standardKey = "Remove whsec_ and decode the rest as base64url without padding: those bytes are the key."
		legacyKey   = "For X-KB-Signature the key is the whole secret as text, whsec_ included."
		rawBody     = "Verify the bytes as they arrived, before any JSON parsing (express.raw, request.get_data(), php://input)."
		trim        = "Trim the secret where you read it; a file or `echo` has left a line break on it."
	)
	undecoded := keyed(func(s *Secret) []byte { return []byte(s.encoded()) })
	list := []Mistake{
		{"dropped-characters", StandardHeader, "decodes the secret as standard base64, with its - and _ dropped, as the stock Python, Ruby and PHP libraries do",
			"Decode it as base64url, or give the library the output of `sursa-sim secret --standard`.",
			keyed(func(s *Secret) []byte { return leniently(strings.NewReplacer("-", "", "_", "").Replace(s.encoded())) })},
		{"undecoded-key", StandardHeader, "uses the text after whsec_ as the key, without decoding it", standardKey, undecoded},
		{"whole-secret", StandardHeader, "uses the whole secret, whsec_ included, as the key, which is right only for X-KB-Signature", standardKey,
			keyed(func(s *Secret) []byte { return []byte(s.text) })},
		{"cut-secret", StandardHeader, "cuts the secret at its second _, as split(\"_\")[1] does", "Remove only the first six characters, whsec_; the rest may hold _ too.",
			keyed(func(s *Secret) []byte { first, _, _ := strings.Cut(s.encoded(), "_"); return leniently(first) })},
		{"decoded-prefix", StandardHeader, "decodes the secret with whsec_ still on it", standardKey,
			keyed(func(s *Secret) []byte { return leniently(s.text) })},
		{"no-id", StandardHeader, "signs TIMESTAMP.BODY, leaving out the webhook-id", "Sign ID.TIMESTAMP.BODY, joined by dots.",
			func(r *recipe, _ *Secret) { r.fields = r.fields[1:] }},
		{"hex", StandardHeader, "writes the signature in hex instead of base64", "Compare the standard base64 of the HMAC with the text after \"v1,\".",
			func(r *recipe, _ *Secret) { r.encode = hex.EncodeToString }},
		{"base64url", StandardHeader, "writes the signature in base64url instead of padded standard base64", "Only the secret is base64url: the signature is standard base64, with padding.",
			func(r *recipe, _ *Secret) { r.encode = base64.RawURLEncoding.EncodeToString }},
		{"no-prefix", LegacyHeader, "uses the secret without whsec_ as the key", legacyKey, undecoded},
		{"decoded-key", LegacyHeader, "uses the decoded secret as the key, which is right only for webhook-signature", legacyKey,
			keyed(func(s *Secret) []byte { return s.key })},
		{"converted-secret", LegacyHeader, "uses the secret converted to standard base64 as the key", "X-KB-Signature needs the secret exactly as Sursa gave it.",
			keyed(func(s *Secret) []byte { return []byte(s.Standard()) })},
		{"secret-newline", LegacyHeader, "has a trailing newline on the secret", trim,
			keyed(func(s *Secret) []byte { return []byte(s.text + "\n") })},
		{"secret-crlf", LegacyHeader, "has a trailing CR and newline on the secret", trim,
			keyed(func(s *Secret) []byte { return []byte(s.text + "\r\n") })},
		{"secret-cr", LegacyHeader, "has a trailing carriage return on the secret", trim,
			keyed(func(s *Secret) []byte { return []byte(s.text + "\r") })},
		{"base64", LegacyHeader, "writes the signature in base64 instead of hex", "Compare the lower-case hex of the HMAC with the text after \"v1=\".",
			func(r *recipe, _ *Secret) { r.encode = base64.StdEncoding.EncodeToString }},
	}
	for _, m := range []Mistake{
		{Name: "body-only", Cause: "signs only the body",
			Fix:   "Sign ID.TIMESTAMP.BODY for webhook-signature, or TIMESTAMP.BODY for X-KB-Signature.",
			apply: func(r *recipe, _ *Secret) { r.fields = nil }},
		{Name: "milliseconds", Cause: "signs the timestamp in milliseconds", Fix: "Sign the timestamp exactly as the header has it, in seconds.",
			apply: func(r *recipe, _ *Secret) { r.fields[len(r.fields)-1] += "000" }},
		{Name: "python-json", Cause: "signs the body re-serialised, as Python's json.dumps writes it", Fix: rawBody, apply: rewritten(python.rewrite)},
		{Name: "python-json-unicode", Cause: "signs the body re-serialised, as Python's json.dumps writes it with ensure_ascii off", Fix: rawBody, apply: rewritten(pythonUnicode.rewrite)},
		{Name: "php-json", Cause: "signs the body re-serialised, as PHP's json_encode writes it", Fix: rawBody, apply: rewritten(php.rewrite)},
		{Name: "ascii-json", Cause: "signs the body re-serialised, with \\u escapes for all but ASCII", Fix: rawBody, apply: rewritten(compactASCII.rewrite)},
		{Name: "compact-json", Cause: "signs the body re-serialised, as JSON.stringify writes it", Fix: rawBody, apply: rewritten(javascript.rewrite)},
		{Name: "parsed-object", Cause: "signs the text \"[object Object]\": a JSON parser such as express.json() ran before the verification", Fix: rawBody,
			apply: rewritten(func([]byte) []byte { return []byte("[object Object]") })},
		{Name: "empty-body", Cause: "signs an empty body: something read the request before the verification", Fix: rawBody,
			apply: rewritten(func([]byte) []byte { return nil })},
		{Name: "body-newline", Cause: "signs the body with a newline added", Fix: rawBody,
			apply: rewritten(func(b []byte) []byte { return append(b[:len(b):len(b)], '\n') })},
	} {
		for _, m.Header = range []string{StandardHeader, LegacyHeader} {
			list = append(list, m)
		}
	}
	return list
}
