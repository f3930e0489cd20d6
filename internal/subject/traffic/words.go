// Package traffic looks at the messages that pass a proxy: whether one holds an
// event's words, whether it is encrypted, and how its command reads. None of
// this changes what is passed on, so a protocol that it does not know works too.
package traffic

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
)

const (
	// overlap is how much of a stream is kept, for a word that two reads divide.
	overlap = 256
	// shortestEncoded keeps a few letters of base64 from being found by chance.
	shortestEncoded = 12
)

// Words are the spellings by which an event shows in a message, in lower case.
type Words [][]byte

// Spell returns the words as they are, in hexadecimal as PostgreSQL has bytea,
// and in base64 as Celery has its tasks.
func Spell(words []string) Words {
	var spellings []string
	for _, word := range words {
		if word == "" {
			continue
		}
		spellings = append(spellings, word)
		for _, cased := range []string{word, strings.ToLower(word), strings.ToUpper(word)} {
			spellings = append(spellings, hex.EncodeToString([]byte(cased)))
		}
		// Base64 takes three bytes at a time, and the word may start at any of them.
		for skip := range min(3, len(word)) {
			rest := word[skip:]
			encoded := base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3]))
			if len(encoded) >= shortestEncoded {
				spellings = append(spellings, encoded)
			}
		}
	}
	var all Words
	for _, spelling := range spellings {
		lower := appendLower(nil, []byte(spelling))
		if !slices.ContainsFunc(all, func(known []byte) bool { return bytes.Equal(known, lower) }) {
			all = append(all, lower)
		}
	}
	return all
}

// Window is the last message in one direction, with the end of what came before it.
type Window struct {
	text  []byte
	start int
}

// Advance moves on to a message.
func (w *Window) Advance(message []byte) {
	w.text = append(w.text[:0], w.text[max(len(w.text)-overlap, 0):]...)
	w.start = len(w.text)
	w.text = appendLower(w.text, message)
}

// Holds reports whether one of the words ends in the last message.
func (w *Window) Holds(words Words) bool {
	return slices.ContainsFunc(words, func(word []byte) bool {
		return bytes.Contains(w.text[max(w.start-len(word)+1, 0):], word)
	})
}

// appendLower leaves bytes outside ASCII alone, which bytes.ToLower does not.
func appendLower(to, text []byte) []byte {
	start := len(to)
	to = append(to, text...)
	for i, c := range to[start:] {
		if 'A' <= c && c <= 'Z' {
			to[start+i] = c + 'a' - 'A'
		}
	}
	return to
}
