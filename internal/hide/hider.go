// Package hide keeps secrets and credentials out of all that a run puts out.
//
// A Hider is told what to hide, at any time. The engine passes every record
// through it, and the command line every error, so no other code has to hide
// anything. The exception is code that cuts a text short: it calls Text first,
// since half of a credential cannot be recognised.
package hide

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"sync"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// minAlone is the shortest text that is hidden wherever it stands. A shorter
	// one would blank ordinary words.
	minAlone = 8
	// minWord is the shortest known credential that is hidden as a word of its own.
	minWord = 5
	// minNamed is the shortest text that is hidden after its name.
	minNamed = 3
)

// Hider knows what to hide. Its zero value is ready, and safe for concurrent use.
type Hider struct {
	mu sync.RWMutex
	// needles are indexed by their last two bytes, which differ even where all
	// start alike, so that a text is read once however many there are. ends has a
	// bit for each key of the index.
	needles map[uint16][]needle
	ends    [1 << 16 / 64]uint64
	added   map[needle]bool
	// headers names the request headers whose values are hidden.
	headers []string
	// secrets holds the text of each secret that was added, since webhooks share them.
	secrets sync.Map
	// accounts holds the names of users and databases.
	accounts sync.Map
}

// needle is one spelling of something to hide.
type needle struct {
	text string
	// name, if set, must stand before the text, as in name=text or "name": "text".
	name string
	// isWord lets a short text be hidden without its name, where no letter or digit touches it.
	isWord bool
	// secret is the signing secret that the text spells, if it spells one.
	secret string
}

func (n needle) shortest() int {
	switch {
	case n.name != "":
		return minNamed
	case n.isWord:
		return minWord
	}
	return minAlone
}

func indexKey(s string) uint16 { return uint16(s[len(s)-2])<<8 | uint16(s[len(s)-1]) }

func (h *Hider) add(n needle) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.needles == nil {
		h.needles, h.added = map[uint16][]needle{}, map[needle]bool{}
	}
	// The prefix of a secret stays, to tell the reader what stood there.
	if key, isSecret := strings.CutPrefix(n.text, signature.Prefix); isSecret {
		n.text = key
		if n.name != "" {
			n.name = signature.Prefix
		}
	}
	plain, _ := unescape(n.text)
	// A query writes a space as +, and its readers take a + for a space.
	for _, text := range []string{n.text, plain, strings.ReplaceAll(plain, " ", "+"), strings.ReplaceAll(plain, "+", " ")} {
		if len(text) < n.shortest() {
			continue
		}
		n.text = text
		key := indexKey(text)
		if !h.added[n] {
			h.added[n] = true
			h.needles[key] = append(h.needles[key], n)
			h.ends[key/64] |= 1 << (key % 64)
		}
	}
}

// Add hides texts wherever they stand, also when they are escaped for a URL, JSON
// or HTML. It passes over one of under 8 bytes: see AddNamed.
func (h *Hider) Add(texts ...string) {
	for _, text := range texts {
		h.add(needle{text: text})
	}
}

// AddNamed hides the value of a variable, a parameter or a header. A value that
// is short, or that may well be an ordinary word, is hidden only after its name.
func (h *Hider) AddNamed(name, value string) {
	h.add(needle{text: value, name: name})
	if namesCredential(name) && !plainWord.MatchString(value) || !ordinaryWords.MatchString(value) {
		h.Add(value)
	}
}

// AddURL hides the tokens in the path of an address, and the values in its query.
func (h *Hider) AddURL(address string) {
	h.Add(PathTokens(address)...)
	_, query, ok := strings.Cut(address, "?")
	if !ok {
		return
	}
	for parameter := range strings.SplitSeq(query, "&") {
		name, value, named := strings.Cut(parameter, "=")
		if !named {
			name, value = "?", parameter
		}
		h.AddNamed(name, value)
	}
}

// AddHeader hides the value of a header that the user adds to requests, unless
// the header is plainly harmless.
func (h *Hider) AddHeader(header record.Header) {
	if harmlessHeader(header.Name) {
		return
	}
	h.addHeaderValue(header.Name, header.Value)
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.hidesHeader(header.Name) {
		h.headers = append(h.headers, header.Name)
	}
}

func (h *Hider) hidesHeader(name string) bool {
	return slices.ContainsFunc(h.headers, func(hidden string) bool { return strings.EqualFold(hidden, name) })
}

// addHeaderValue also hides the parts that a receiver may print on their own: the
// token after a scheme, the password of Basic, and each cookie.
func (h *Hider) addHeaderValue(name, value string) {
	h.AddNamed(name, value)
	if scheme, token, ok := strings.Cut(value, " "); ok && namesCredential(name) {
		h.add(needle{text: token, name: scheme})
		h.Add(token)
		if login, err := base64.StdEncoding.DecodeString(token); err == nil {
			user, password, _ := strings.Cut(string(login), ":")
			h.add(needle{text: password, name: user})
			h.Add(password)
		}
	}
	for part := range strings.SplitSeq(value, ";") {
		if name, value, ok := strings.Cut(strings.TrimSpace(part), "="); ok {
			h.AddNamed(name, value)
		}
	}
}

// AddSecret hides signing secrets in every form. It passes over a nil one.
func (h *Hider) AddSecret(secrets ...*signature.Secret) {
	for _, secret := range secrets {
		if secret == nil {
			continue
		}
		text := secret.Reveal()
		if _, known := h.secrets.Load(text); known {
			continue
		}
		key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret.Standard(), signature.Prefix)) // Standard encoded it
		// The whole text is the key of the legacy format.
		for _, form := range slices.Concat(secret.Forms(), Encodings(key), Encodings([]byte(text))) {
			n := needle{text: form, secret: text}
			if len(form) < minAlone {
				n.name = signature.Prefix
			}
			h.add(n)
		}
		h.secrets.Store(text, true)
	}
}

// Encodings returns the ways in which programs print bytes: base64 in both
// alphabets, without its padding, and hex in both cases.
func Encodings(b []byte) []string {
	digits := hex.EncodeToString(b)
	return []string{base64.RawStdEncoding.EncodeToString(b), base64.RawURLEncoding.EncodeToString(b), digits, strings.ToUpper(digits)}
}
