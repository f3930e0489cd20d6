// Package signature makes Sursa's secrets and both of its signature formats.
package signature

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"sync"
)

// Prefix starts every secret.
const Prefix = "whsec_"

// Secret is a signing secret. It prints as a placeholder, so that it cannot
// leak by accident; Reveal gives its text.
type Secret struct {
	text  string
	key   []byte
	forms []string
	// Keyed MACs are pooled, since keying one costs as much as a small body.
	standard, legacy sync.Pool
}

var toURLAlphabet = strings.NewReplacer("+", "-", "/", "_")

// Parse reads a secret in base64url or standard base64, padded or not. Its
// errors do not quote the text.
func Parse(text string) (*Secret, error) {
	encoded, ok := strings.CutPrefix(text, Prefix)
	switch {
	case strings.ContainsAny(text, " \t\r\n"):
		return nil, errors.New("the secret holds a space or a line break")
	case strings.ContainsAny(text, `"'`):
		return nil, errors.New("the secret holds a quotation mark")
	case !ok:
		return nil, errors.New("the secret does not start with " + Prefix)
	}
	encoded = toURLAlphabet.Replace(strings.TrimRight(encoded, "="))
	key, err := base64.RawURLEncoding.DecodeString(encoded)
	var at base64.CorruptInputError
	switch {
	case errors.As(err, &at):
		return nil, fmt.Errorf("the secret is not base64url after %s: it is cut short, or character %d is wrong", Prefix, len(Prefix)+int(at)+1)
	case len(key) == 0:
		return nil, errors.New("the secret has nothing after " + Prefix)
	}
	return newSecret(text, key), nil
}

func newSecret(text string, key []byte) *Secret {
	s := &Secret{text: text, key: key}
	s.forms = []string{strings.TrimRight(s.encoded(), "="), base64.RawStdEncoding.EncodeToString(key), hex.EncodeToString(key)}
	s.standard.New = func() any { return hmac.New(sha256.New, key) }
	s.legacy.New = func() any { return hmac.New(sha256.New, []byte(text)) }
	return s
}

// Blank returns the secret that a receiver ends up with when a variable is not
// set: its key is empty in both formats. It is good only for signing.
func Blank() *Secret {
	s := &Secret{}
	s.standard.New = func() any { return hmac.New(sha256.New, nil) }
	s.legacy.New = s.standard.New
	return s
}

// Generate makes a secret of 32 random bytes. It holds both - and _, so that a
// receiver which misreads base64url fails now and not after some rotation. It
// also still gives a key with those dropped, or when cut at its _, which lets
// those mistakes be diagnosed.
func Generate() *Secret {
	key := make([]byte, 32)
	for {
		_, _ = rand.Read(key) // documented never to fail
		encoded := base64.RawURLEncoding.EncodeToString(key)
		dashes, underscores := strings.Count(encoded, "-"), strings.Count(encoded, "_")
		if dashes > 0 && strings.Index(encoded, "_") >= 4 && (len(encoded)-dashes-underscores)%4 != 1 {
			return newSecret(Prefix+encoded, key)
		}
	}
}

// Reveal returns the secret as it was given.
func (s *Secret) Reveal() string { return s.text }

// Standard returns the secret in padded standard base64, as stock Standard
// Webhooks libraries need it.
func (s *Secret) Standard() string { return Prefix + base64.StdEncoding.EncodeToString(s.key) }

// URLSafe reports whether the secret holds a - or _ after its prefix.
func (s *Secret) URLSafe() bool { return strings.ContainsAny(s.encoded(), "-_") }

// Forms returns the spellings in which a receiver might print the secret.
func (s *Secret) Forms() []string { return s.forms }

func (s *Secret) encoded() string { return s.text[len(Prefix):] }

// String implements fmt.Stringer without giving the secret away.
func (s *Secret) String() string { return Prefix + "[hidden]" }
