package receiver

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
)

// signingFlaws are mistakes in computing a signature. Each refuses every
// genuine delivery, and `check` has to find out why.
func signingFlaws() []Trait {
	standard := func(name, does string, spoil func(*scheme)) Trait {
		return Trait{name, "delivery/genuine", does, func(h *habits) {
			h.verifier.headers = standardOnly
			spoil(&h.verifier.standard)
		}}
	}
	legacy := func(name, does string, spoil func(*scheme)) Trait {
		return Trait{name, "delivery/genuine", does, func(h *habits) {
			h.verifier.headers = legacyOnly
			spoil(&h.verifier.legacy)
		}}
	}
	keyed := func(key func(secret, encoded string) []byte) func(*scheme) {
		return func(s *scheme) {
			s.key = func(secret string) []byte { return key(secret, strings.TrimPrefix(secret, secretPrefix)) }
		}
	}
	undecoded := keyed(func(_, encoded string) []byte { return []byte(encoded) })
	dropsDashes := keyed(func(_, encoded string) []byte {
		return decodeLoosely(strings.NewReplacer("-", "", "_", "").Replace(encoded))
	})
	// The same mistake passes the control, if the run's secret has neither.
	plainBase64 := standard("plain-base64", "reads the secret as standard base64, and was given one without - and _", dropsDashes)
	plainBase64.Probe = "secret/base64url"
	return []Trait{
		plainBase64,
		standard("other-secret", "holds a different secret", keyed(func(_, encoded string) []byte { return []byte("not " + encoded) })),
		standard("undecoded-key", "uses the text after whsec_ as the standard key", undecoded),
		standard("whole-secret", "uses the whole secret as the standard key", keyed(func(secret, _ string) []byte { return []byte(secret) })),
		standard("dropped-characters", "decodes the secret with its - and _ dropped", dropsDashes),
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
