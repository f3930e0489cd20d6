package subject

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"io"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	// decodedBytes is how much of a text is searched for what is encoded in it.
	decodedBytes = 1 << 20
	// deepest is enough for SES: a form, with a mail in base64, with a part in base64.
	deepest = 3
)

var (
	form = regexp.MustCompile(`^[\w.%\[\]-]+=[^\s"]*$`)
	// Base64 may be in lines, as in a mail.
	base64Text  = regexp.MustCompile(`(?:[\w+/-]{60,76}\r?\n)+[\w+/-]*|[\w+/-]{24,}`)
	toStandard  = strings.NewReplacer("-", "+", "_", "/", "\r", "", "\n", "")
	jsonEscapes = strings.NewReplacer(`\/`, "/", `\r`, "\r", `\n`, "\n", `\u002B`, "+", `\u002b`, "+")
	// Quoted-printable breaks a line anywhere, even in an id.
	softBreaks = strings.NewReplacer("=\r\n", "", "=\n", "")
)

// readable returns a call's body, unzipped, and then the texts that are encoded
// in it. An SDK may put the event's id in any of them.
func readable(body []byte) string {
	text := string(unzipped(body, maxCallBody))
	all := []string{text}
	inner := text[:min(len(text), decodedBytes)]
	for range deepest {
		if inner = encodedIn(inner); inner == "" {
			break
		}
		all = append(all, inner)
	}
	return strings.Join(all, "\n")
}

// encodedIn takes off one layer of encoding.
func encodedIn(text string) string {
	if form.MatchString(text) {
		if plain, err := url.QueryUnescape(text); err == nil && plain != text {
			return plain
		}
	}
	var found strings.Builder
	for _, encoded := range base64Text.FindAllString(jsonEscapes.Replace(text), -1) {
		// What there is of a text that was cut short may still name its event.
		data, _ := base64.RawStdEncoding.DecodeString(toStandard.Replace(encoded))
		if data = unzipped(data, decodedBytes-found.Len()); len(data) > 0 && utf8.Valid(data) {
			found.WriteString(softBreaks.Replace(string(data)) + "\n")
		}
	}
	return found.String()
}

// unzipped returns data as it is, unless it is in gzip or deflate.
func unzipped(data []byte, limit int) []byte {
	var r io.Reader
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		r, err = zlib.NewReader(bytes.NewReader(data))
	}
	if err != nil {
		return data
	}
	// What there is of a damaged body may still name its event.
	if plain, _ := io.ReadAll(io.LimitReader(r, int64(limit))); len(plain) > 0 {
		return plain
	}
	return data
}
