package receiver

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	secretPrefix    = "whsec_"
	idHeader        = "webhook-id"
	timestampHeader = "webhook-timestamp"
	standardHeader  = "webhook-signature"
	legacyHeader    = "X-KB-Signature"
)

// tolerance is how many seconds a timestamp may be from the clock (guide §3).
const tolerance = 5 * 60

// verifier is the part of the habits that decides whether a request is Sursa's.
type verifier struct {
	needsSecret bool
	// keys returns the keys to try, given those of the live secrets.
	keys             func(live []key) []key
	headers          policy
	standard, legacy scheme
	// choose returns those of a header's signatures that are looked at.
	choose      func(given []string) []string
	equal       func(given, right string) bool
	acceptsNoV1 bool

	// maxAge and maxLead are how many seconds a timestamp may be behind and ahead.
	maxAge, maxLead   int64
	clockError        time.Duration
	acceptsNonNumbers bool
	ignoresLegacyAge  bool
	// trustsUnsignedTime takes X-KB-Signature's age from webhook-timestamp.
	trustsUnsignedTime bool
}

func usualVerifier() verifier {
	return verifier{
		needsSecret: true,
		keys:        func(live []key) []key { return live },
		headers:     eitherHeader,
		standard:    standardScheme(),
		legacy:      legacyScheme(),
		choose:      func(given []string) []string { return given },
		equal:       constantTime,
		maxAge:      tolerance,
		maxLead:     tolerance,
	}
}

// key is one secret, as each format uses it.
type key struct{ standard, legacy []byte }

// standardKey decodes a secret. Like the guide's openssl recipe, it takes
// either base64 alphabet, padded or not.
func standardKey(secret string) ([]byte, error) {
	encoded, ok := strings.CutPrefix(secret, secretPrefix)
	encoded = strings.NewReplacer("+", "-", "/", "_").Replace(strings.TrimRight(encoded, "="))
	decoded, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ok || err != nil || len(decoded) == 0 {
		return nil, errors.New("a secret is " + secretPrefix + " followed by base64url")
	}
	return decoded, nil
}

// scheme is how one header's signature is computed (guide §3).
type scheme struct {
	key    func(secret string) []byte
	prefix func(id, timestamp string) string
	body   func([]byte) []byte
	encode func([]byte) string
}

func asItCame(body []byte) []byte { return body }

func standardScheme() scheme {
	return scheme{
		key: func(secret string) []byte {
			decoded, _ := standardKey(secret) // SetSecrets has checked it
			return decoded
		},
		prefix: func(id, timestamp string) string { return id + "." + timestamp + "." },
		body:   asItCame,
		encode: base64.StdEncoding.EncodeToString,
	}
}

func legacyScheme() scheme {
	return scheme{
		key:    func(secret string) []byte { return []byte(secret) },
		prefix: func(_, timestamp string) string { return timestamp + "." },
		body:   asItCame,
		encode: hex.EncodeToString,
	}
}

func (s scheme) sign(key []byte, id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(s.prefix(id, timestamp)))
	mac.Write(s.body(body))
	return s.encode(mac.Sum(nil))
}

func constantTime(given, right string) bool { return hmac.Equal([]byte(given), []byte(right)) }

// policy says which headers must verify. It returns the ones that did.
type policy func(*Receiver, *delivery) (verified string, err error)

func standardOnly(r *Receiver, d *delivery) (string, error) {
	id, timestamp := d.header(idHeader), d.header(timestampHeader)
	for _, name := range []string{standardHeader, idHeader, timestampHeader} {
		if d.header(name) == "" {
			return "", errors.New("no " + name + " header")
		}
	}
	given := labelled(strings.Fields(d.header(standardHeader)), "v1,")
	return standardHeader, r.verify(standardHeader, given, timestamp, func(k key) string {
		return r.habits.verifier.standard.sign(k.standard, id, timestamp, d.body)
	})
}

func legacyOnly(r *Receiver, d *delivery) (string, error) {
	value := d.header(legacyHeader)
	if value == "" {
		return "", errors.New("no " + legacyHeader + " header")
	}
	items := strings.Split(value, ",")
	times := labelled(items, "t=")
	if len(times) != 1 {
		return "", errors.New(legacyHeader + " needs one t=")
	}
	judged := times[0]
	if r.habits.verifier.trustsUnsignedTime {
		judged = d.header(timestampHeader)
	}
	return legacyHeader, r.verify(legacyHeader, labelled(items, "v1="), judged, func(k key) string {
		return r.habits.verifier.legacy.sign(k.legacy, "", times[0], d.body)
	})
}

func eitherHeader(r *Receiver, d *delivery) (string, error) {
	verified, err := standardOnly(r, d)
	if err == nil || d.header(legacyHeader) == "" {
		return verified, err
	}
	verified, legacyErr := legacyOnly(r, d)
	if legacyErr == nil || d.header(standardHeader) == "" {
		return verified, legacyErr
	}
	return "", err
}

func standardFirst(r *Receiver, d *delivery) (string, error) {
	if d.header(standardHeader) != "" {
		return standardOnly(r, d)
	}
	return legacyOnly(r, d)
}

func bothHeaders(r *Receiver, d *delivery) (string, error) {
	if _, err := standardOnly(r, d); err != nil {
		return "", err
	}
	_, err := legacyOnly(r, d)
	return standardHeader + " and " + legacyHeader, err
}

// labelled returns what follows label in each item that starts with it.
func labelled(items []string, label string) []string {
	var values []string
	for _, item := range items {
		if value, ok := strings.CutPrefix(strings.TrimSpace(item), label); ok {
			values = append(values, value)
		}
	}
	return values
}

// verify checks one header: any signature may match any live secret.
func (r *Receiver) verify(header string, given []string, timestamp string, sign func(key) string) error {
	v := &r.habits.verifier
	if len(given) == 0 {
		if v.acceptsNoV1 {
			return nil
		}
		return errors.New(header + " holds no v1 signature")
	}
	for _, k := range *r.keys.Load() {
		right := sign(k)
		for _, signature := range v.choose(given) {
			switch {
			case !v.equal(signature, right):
			case v.ignoresLegacyAge && header == legacyHeader:
				return nil
			default:
				return v.checkTime(timestamp, time.Now().Add(v.clockError))
			}
		}
	}
	return errors.New(header + " does not match")
}

// errTimestamp marks the refusal of a request whose signature is right.
var errTimestamp = errors.New("timestamp")

func (v *verifier) checkTime(timestamp string, now time.Time) error {
	seconds, err := strconv.ParseUint(timestamp, 10, 63)
	age := now.Unix() - int64(seconds)
	switch {
	case err != nil && v.acceptsNonNumbers:
	case err != nil:
		return fmt.Errorf("%w is not a number", errTimestamp)
	case age > v.maxAge:
		return fmt.Errorf("%w is %d s old", errTimestamp, age)
	case -age > v.maxLead:
		return fmt.Errorf("%w is %d s ahead", errTimestamp, -age)
	}
	return nil
}
