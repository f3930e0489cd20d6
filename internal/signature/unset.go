package signature

import (
	"crypto/hmac"
	"crypto/sha256"
)

// FromText returns the secrets that a receiver may end up with when it takes a
// word such as "undefined" for its secret: one that has the word itself as the
// key of webhook-signature, and one that decodes it first. They are good only
// for signing.
func FromText(word string) (asText, decoded *Secret) {
	withKey := func(key []byte) *Secret {
		s := &Secret{}
		s.standard.New = func() any { return hmac.New(sha256.New, key) }
		s.legacy.New = func() any { return hmac.New(sha256.New, []byte(word)) }
		return s
	}
	return withKey([]byte(word)), withKey(leniently(word))
}
