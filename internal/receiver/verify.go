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
		key:    func(secret string) []byte { k, _ := standardKey(secret); return k }, // SetSecrets has checked it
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
		return r.habits.standard.sign(k.standard, id, timestamp, d.body)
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
	if r.habits.unsignedTime {
		judged = d.header(timestampHeader)
	}
	return legacyHeader, r.verify(legacyHeader, labelled(items, "v1="), judged, func(k key) string {
		return r.habits.legacy.sign(k.legacy, "", times[0], d.body)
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
	h := &r.habits
	if len(given) == 0 {
		if h.passesNoV1 {
			return nil
		}
		return errors.New(header + " holds no v1 signature")
	}
	for _, k := range *r.keys.Load() {
		right := sign(k)
		for _, signature := range h.choose(given) {
			switch {
			case !h.equal(signature, right):
			case h.legacyAnyAge && header == legacyHeader:
				return nil
			default:
				return h.checkTime(timestamp, time.Now().Add(h.clockError))
			}
		}
	}
	return errors.New(header + " does not match")
}

// errTimestamp marks the refusal of a request whose signature is right.
var errTimestamp = errors.New("timestamp")

func (h *habits) checkTime(timestamp string, now time.Time) error {
	seconds, err := strconv.ParseUint(timestamp, 10, 63)
	switch age := now.Unix() - int64(seconds); {
	case err != nil && h.passesNaN:
	case err != nil:
		return fmt.Errorf("%w is not a number", errTimestamp)
	case age > h.past:
		return fmt.Errorf("%w is %d s old", errTimestamp, age)
	case -age > h.future:
		return fmt.Errorf("%w is %d s ahead", errTimestamp, -age)
	}
	return nil
}
