package signature

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func parse(t *testing.T, text string) *Secret {
	t.Helper()
	s, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestG3ThePublicStandardWebhooksVector(t *testing.T) {
	got := Standard("msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", []byte(`{"test": 2432232314}`), parse(t, "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"))
	if want := "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestG3G4OpensslAgrees(t *testing.T) {
	if _, err := exec.LookPath("openssl"); err != nil {
		t.Skip("needs openssl")
	}
	openssl := func(input string, args ...string) []byte {
		cmd := exec.Command("openssl", args...)
		cmd.Stdin = strings.NewReader(input)
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	const body = "{\"title\":\"Возврат <&>\"}\n"
	generated := Generate()
	for _, s := range []*Secret{generated, parse(t, generated.Standard())} {
		encoded := strings.NewReplacer("-", "+", "_", "/").Replace(s.Reveal()[6:])
		key := openssl(encoded+strings.Repeat("=", -len(encoded)&3), "base64", "-d", "-A")
		standard := openssl("evt_1.17."+body, "dgst", "-sha256", "-binary", "-mac", "HMAC", "-macopt", "hexkey:"+hex.EncodeToString(key))
		legacy := openssl("17."+body, "dgst", "-sha256", "-binary", "-hmac", s.Reveal())
		got := Standard("evt_1", "17", []byte(body), s) + " " + Legacy("17", []byte(body), s)
		if want := fmt.Sprintf("v1,%s t=17,v1=%x", base64.StdEncoding.EncodeToString(standard), legacy); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestA3AGeneratedSecretIs32BytesOfBase64URLAndOtherSpellingsAreAccepted(t *testing.T) {
	form, seen := regexp.MustCompile(`^whsec_[\w-]{43}$`), map[string]bool{}
	for range 200 {
		s := Generate()
		if !form.MatchString(s.Reveal()) || !s.URLSafe() || seen[s.Reveal()] {
			t.Fatalf("generated %s", s.Reveal())
		}
		seen[s.Reveal()] = true
		for _, spelling := range []string{s.Reveal(), s.Reveal() + "=", s.Standard(), strings.TrimRight(s.Standard(), "=")} {
			if !bytes.Equal(parse(t, spelling).key, s.key) {
				t.Fatalf("%s gives another key than %s", spelling, s.Reveal())
			}
		}
	}
}

func TestABadSecretIsExplainedAndNeverQuoted(t *testing.T) {
	for given, want := range map[string]string{
		"hunter22": "does not start", "whsec_": "nothing after", "whsec_hunter22\n": "line break", `"whsec_hunter22"`: "quotation",
		"whsec_hunter22!abc": "character 15", "whsec_hunter22x": "cut short",
	} {
		if _, err := Parse(given); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q gives %v, want an error about %q", given, err, want)
		}
	}
	s := parse(t, "whsec_hunter22")
	if printed := fmt.Sprintf("%v %s %q %+v", s, s, s, struct{ S *Secret }{s}); strings.Contains(printed, "hunter") {
		t.Errorf("a secret prints as %s", printed)
	}
}

// The decoded keys below are what Node 20 gives, and the bodies, apart from
// that of PHP, what Python 3 and Node 20 give.
func TestEachMistakeSignsWhatTheRealMistakeDoes(t *testing.T) {
	const (
		encoded = "QUJDREVG_-dISUpLTE0"
		secret  = Prefix + encoded
		body    = `{"a": "я/\u00e9", "n":[1.0]}`
	)
	unhex := func(s string) string { b, _ := hex.DecodeString(s); return string(b) }
	key, b64, b16 := unhex("414243444546ffe748494a4b4c4d"), base64.StdEncoding.EncodeToString, hex.EncodeToString
	type inputs struct {
		key, signed, body string
		encode            func([]byte) string
	}
	mistakes := map[string]inputs{
		"dropped-characters": {key: unhex("414243444546748494a4b4c4")},
		"undecoded-key":      {key: encoded}, "no-prefix": {key: encoded}, "whole-secret": {key: secret}, "decoded-key": {key: key},
		"cut-secret":       {key: "ABCDEF"},
		"decoded-prefix":   {key: unhex("c21b1e73f414243444546ffe748494a4b4c4")},
		"converted-secret": {key: "whsec_QUJDREVG/+dISUpLTE0="},
		"secret-newline":   {key: secret + "\n"}, "secret-crlf": {key: secret + "\r\n"}, "secret-cr": {key: secret + "\r"},
		"hex": {encode: b16}, "base64": {encode: b64}, "base64url": {encode: base64.RawURLEncoding.EncodeToString},
		"no-id": {signed: "17.BODY"}, "body-only": {signed: "BODY"}, "milliseconds": {signed: "ID.17000.BODY"},
		"empty-body": {signed: "ID.17."}, "body-newline": {body: body + "\n"}, "parsed-object": {body: "[object Object]"},
		"python-json":         {body: `{"a": "\u044f/\u00e9", "n": [1.0]}`},
		"python-json-unicode": {body: `{"a": "я/é", "n": [1.0]}`},
		"ascii-json":          {body: `{"a":"\u044f/\u00e9","n":[1.0]}`},
		"php-json":            {body: `{"a":"\u044f\/\u00e9","n":[1]}`},
		"compact-json":        {body: `{"a":"я/é","n":[1]}`},
	}
	for _, m := range Mistakes() {
		in, right, label, id := mistakes[m.Name], inputs{key, "ID.17.BODY", body, b64}, "v1,", "evt_1."
		if m.Header == LegacyHeader {
			right.key, right.encode, label, id = secret, b16, "t=17,v1=", ""
		}
		if in.encode == nil {
			in.encode = right.encode
		}
		mac := hmac.New(sha256.New, []byte(cmp.Or(in.key, right.key)))
		mac.Write([]byte(strings.NewReplacer("ID.", id, "BODY", cmp.Or(in.body, body)).Replace(cmp.Or(in.signed, right.signed))))
		got, differs := m.Sign(parse(t, secret), Message{"evt_1", "17", []byte(body)})
		if want := label + in.encode(mac.Sum(nil)); got != want || !differs {
			t.Errorf("%s in %s: got %s, %v; want %s", m.Name, m.Header, got, differs, want)
		}
		if _, differs := m.Sign(parse(t, secret), Message{"evt_1", "17", []byte("{}")}); differs && strings.Contains(m.Name, "json") {
			t.Errorf("%s claims to change {}", m.Name)
		}
	}
}

func TestReserialisingKeepsEachLanguagesHabits(t *testing.T) {
	const body = `{"s":"😀\u007f\u0001\n\"\\,: 1.0","n":[1.50,2.00,10,0.05]}`
	for d, want := range map[dialect]string{
		python:     `{"s": "\ud83d\ude00\u007f\u0001\n\"\\,: 1.0", "n": [1.5, 2.0, 10, 0.05]}`,
		javascript: `{"s":"😀` + "\x7f" + `\u0001\n\"\\,: 1.0","n":[1.5,2,10,0.05]}`,
	} {
		if got := string(d.rewrite([]byte(body))); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
