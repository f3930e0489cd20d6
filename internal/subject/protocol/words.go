package protocol

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
)

// shortestEncoded keeps a few letters of base64 from being found by chance.
const shortestEncoded = 12

// Words are the spellings by which an event shows in a message, in lower case.
type Words [][]byte

// Spell returns the words as they are, in hexadecimal as PostgreSQL has bytea,
// and in base64 as Celery has its tasks. A UUID is also spelt as its 16 bytes.
func Spell(words ...string) Words {
	var spellings []string
	for _, word := range words {
		if word == "" {
			continue
		}
		spellings = append(spellings, word)
		for _, cased := range []string{word, strings.ToLower(word), strings.ToUpper(word)} {
			spellings = append(spellings, hex.EncodeToString([]byte(cased)))
		}
		digits := strings.ReplaceAll(word, "-", "")
		if uuid, err := hex.DecodeString(digits); err == nil && len(uuid) == 16 {
			spellings = append(spellings, digits, string(uuid))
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
		lower := Searchable([]byte(spelling))
		if !slices.ContainsFunc(all, func(known []byte) bool { return bytes.Equal(known, lower) }) {
			all = append(all, lower)
		}
	}
	return all
}

// In reports whether any of the messages holds one of the words.
func (w Words) In(messages ...[]byte) bool { return Searchable(messages...).Holds(w) }

// Text is messages made ready to be searched for the words of many events.
type Text []byte

// Searchable copies messages in lower case. It leaves bytes outside ASCII
// alone, which bytes.ToLower does not.
func Searchable(messages ...[]byte) Text {
	text := bytes.Join(messages, []byte{'\n'})
	for i, c := range text {
		if 'A' <= c && c <= 'Z' {
			text[i] = c + 'a' - 'A'
		}
	}
	return text
}

// Holds reports whether the text has one of the words.
func (t Text) Holds(words Words) bool {
	return slices.ContainsFunc(words, func(word []byte) bool { return bytes.Contains(t, word) })
}
