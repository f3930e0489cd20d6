package receiver

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
)

// signingFlaws are mistakes in computing a signature. Each refuses every
// genuine delivery, and `check` has to find out why.
func signingFlaws() []Trait {
	standard := func(name, does string, change func(*scheme)) Trait {
		return Trait{name, "delivery/genuine", does, func(h *habits) { h.headers = standardOnly; change(&h.standard) }}
	}
	legacy := func(name, does string, change func(*scheme)) Trait {
		return Trait{name, "delivery/genuine", does, func(h *habits) { h.headers = legacyOnly; change(&h.legacy) }}
	}
	keyed := func(key func(secret, encoded string) []byte) func(*scheme) {
		return func(s *scheme) {
			s.key = func(secret string) []byte { return key(secret, strings.TrimPrefix(secret, secretPrefix)) }
		}
	}
	undecoded := keyed(func(_, encoded string) []byte { return []byte(encoded) })
	return []Trait{
		standard("other-secret", "holds a different secret", keyed(func(_, encoded string) []byte { return []byte("not " + encoded) })),
		standard("undecoded-key", "uses the text after whsec_ as the standard key", undecoded),
		standard("whole-secret", "uses the whole secret as the standard key", keyed(func(secret, _ string) []byte { return []byte(secret) })),
		standard("dropped-characters", "decodes the secret with its - and _ dropped", keyed(func(_, encoded string) []byte {
			return decodeLoosely(strings.NewReplacer("-", "", "_", "").Replace(encoded))
		})),
		standard("cut-secret", "cuts the secret at its second _", keyed(func(secret, _ string) []byte { return decodeLoosely(strings.Split(secret, "_")[1]) })),
		standard("no-id", "leaves webhook-id out of the standard signature", func(s *scheme) { s.prefix = legacyScheme().prefix }),
		standard("body-only", "signs only the body", func(s *scheme) { s.prefix = func(_, _ string) string { return "" } }),
		standard("hex-signature", "writes the standard signature in hex", func(s *scheme) { s.encode = hex.EncodeToString }),
		standard("milliseconds", "signs the timestamp in milliseconds", func(s *scheme) {
			s.prefix = func(id, timestamp string) string { return id + "." + timestamp + "000." }
		}),
		standard("python-json", "verifies the body as Python's json.dumps writes it back", func(s *scheme) { s.body = dialect{space: " ", ascii: true}.rewrite }),
		standard("php-json", "verifies the body as PHP's json_encode writes it back", func(s *scheme) { s.body = dialect{ascii: true, slashes: true}.rewrite }),
		legacy("secret-newline", "has a newline after the secret, in the legacy key", keyed(func(secret, _ string) []byte { return []byte(secret + "\n") })),
		legacy("legacy-no-prefix", "leaves whsec_ out of the legacy key", undecoded),
		legacy("legacy-decoded-key", "decodes the legacy key", func(s *scheme) { s.key = standardScheme().key }),
	}
}

// decodeLoosely decodes as much as it can, as Node's Buffer.from does.
func decodeLoosely(encoded string) []byte {
	encoded = strings.TrimRight(encoded, "=")
	if len(encoded)%4 == 1 {
		encoded = encoded[:len(encoded)-1]
	}
	decoded, _ := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(encoded))
	return decoded
}

func fromLatin1(body []byte) []byte {
	var out bytes.Buffer
	for _, b := range body {
		out.WriteRune(rune(b))
	}
	return out.Bytes()
}

// chunkDecoder spoils a character that is split between two writes.
type chunkDecoder struct{ to io.Writer }

func (c chunkDecoder) Write(p []byte) (int, error) {
	_, err := c.to.Write(bytes.ToValidUTF8(p, []byte("\uFFFD")))
	return len(p), err
}

// dialect is how a language writes parsed JSON back. The zero value is JavaScript.
type dialect struct {
	space          string
	ascii, slashes bool
}

func (d dialect) rewrite(body []byte) []byte {
	if !json.Valid(body) { // which also bounds the depth
		return body
	}
	return d.value(nil, json.NewDecoder(bytes.NewReader(body)))
}

func (d dialect) value(out []byte, in *json.Decoder) []byte {
	token, _ := in.Token() // only a number beyond float64 fails, and becomes null as in JavaScript
	switch t := token.(type) {
	case json.Delim:
		out = append(out, byte(t))
		for i := 0; in.More(); i++ {
			if t == '{' && i%2 == 1 {
				out = append(out, ":"+d.space...)
			} else if i > 0 {
				out = append(out, ","+d.space...)
			}
			out = d.value(out, in)
		}
		end, _ := in.Token()
		return fmt.Append(out, end)
	case string:
		return d.quote(out, t)
	case float64:
		return strconv.AppendFloat(out, t, 'f', -1, 64)
	case bool:
		return strconv.AppendBool(out, t)
	}
	return append(out, "null"...)
}

func (d dialect) quote(out []byte, s string) []byte {
	out = append(out, '"')
	for _, r := range s {
		switch {
		case strings.ContainsRune("\"\\\b\f\n\r\t", r):
			quoted := strconv.Quote(string(r))
			out = append(out, quoted[1:len(quoted)-1]...)
		case r == '/' && d.slashes:
			out = append(out, `\/`...)
		case r < ' ' || r > 0x7f && d.ascii:
			for _, unit := range utf16.Encode([]rune{r}) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		default:
			out = append(out, string(r)...)
		}
	}
	return append(out, '"')
}
