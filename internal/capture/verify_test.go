package capture_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/sursa-sim/sursa-sim/internal/capture"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	body     = `{"id":"evt_1","type":"card.verified","data":{"card":{"title":"Возврат a/b","score":1.0}}}`
	signedAt = 1791194400
	stamp    = "1791194400"
)

var (
	secret = mustSecret("whsec_abc-defghijklmn_opqrstuvwxyzABCDEFGHIJKLMNA")
	other  = mustSecret("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
)

func mustSecret(s string) *signature.Secret {
	parsed, err := signature.Parse(s)
	if err != nil {
		panic(err)
	}
	return parsed
}

func signed(body string, secrets ...*signature.Secret) *record.Request {
	return &record.Request{URL: "http://localhost:3000/sursa", Body: body, Headers: record.Headers{
		{Name: "Content-Type", Value: "application/json"},
		{Name: "webhook-id", Value: "evt_1"},
		{Name: "webhook-timestamp", Value: stamp},
		{Name: "webhook-signature", Value: signature.Standard("evt_1", stamp, []byte(body), secrets...)},
		{Name: "X-KB-Signature", Value: signature.Legacy(stamp, []byte(body), secrets...)},
	}}
}

// edited returns a good request as raw HTTP, after a change.
func edited(change func(*record.Request)) string {
	r := signed(body, secret)
	change(r)
	return r.HTTP()
}

func withBody(sent string) string { return edited(func(r *record.Request) { r.Body = sent }) }

func without(capture string, names ...string) string {
	return regexp.MustCompile(`(?m)^(`+strings.Join(names, "|")+`).*\n`).ReplaceAllString(capture, "")
}

func lf(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

func asJSON(tb testing.TB, r record.Record) string {
	tb.Helper()
	line, err := record.AppendJSON(nil, r)
	if err != nil {
		tb.Fatal(err)
	}
	return string(line) + "\n"
}

func indented(s string) string {
	var b bytes.Buffer
	if err := json.Indent(&b, []byte(s), "", "  "); err != nil {
		panic(err)
	}
	return b.String()
}

func verify(v capture.Verifier, input string) ([]*capture.Verdict, error) {
	var verdicts []*capture.Verdict
	s := capture.Scanner{Request: func(r *capture.Request) error {
		verdict, err := v.Verify(r)
		verdicts = append(verdicts, verdict)
		return err
	}}
	return verdicts, s.Scan(strings.NewReader(input), "in")
}

func verifyOne(t *testing.T, v capture.Verifier, input string) *capture.Verdict {
	t.Helper()
	verdicts, err := verify(v, input)
	if err != nil || len(verdicts) != 1 {
		t.Fatalf("%d verdicts, error %v", len(verdicts), err)
	}
	return verdicts[0]
}

func onTime() capture.Verifier { return capture.Verifier{Secret: secret, Now: time.Unix(signedAt, 0)} }

// savedForms are the ways in which one request comes to be in a file.
func savedForms(t *testing.T, r *record.Request) map[string]string {
	raw := r.HTTP()
	head, sent, _ := strings.Cut(raw, "\r\n\r\n")
	unframed := without(raw, "Content-Length")
	chunked := without(head+"\r\n", "Content-Length") + "Transfer-Encoding: chunked\r\n\r\n"
	chunks := fmt.Sprintf("%x\r\n%s\r\n%X;x=y\r\n%s\r\n0\r\n\r\n", 63, sent[:63], len(sent)-63, sent[63:])
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(raw + "\r\n")
	printed, err2 := json.Marshal(r)
	if err != nil || err2 != nil {
		t.Fatal(err, err2)
	}
	attempt := asJSON(t, &record.Attempt{EventID: "evt_1", Request: *r})
	forms := map[string]string{
		"as sent": raw, "LF": lf(raw), "editor's newline": lf(raw) + "\n", "editor's CRLF": raw + "\r\n", "blank lines": "\n\n" + lf(raw) + "\n\n\n",
		"no length": unframed, "no length, newline": lf(unframed) + "\n", "no length, CRLF": unframed + "\r\n\r\n",
		"header case":     strings.NewReplacer("webhook-", "WEBHOOK-", "X-KB-Signature", "x-kb-signature", "Content-Length", "content-length").Replace(raw),
		"no request line": without(raw, "POST", "Host"), "HTTP/2": strings.Replace(raw, "HTTP/1.1", "HTTP/2", 1),
		"pseudo-headers": ":method: POST\n:path: /sursa\n" + without(raw, "POST", "Host"),
		"BOM":            "\ufeff" + raw, "UTF-16": utf16, "chunked": chunked + chunks, "chunked, LF": lf(chunked + chunks), "chunked, joined": chunked + sent + "\n",
		"indented": "    " + strings.ReplaceAll(lf(raw), "\n", "\n    "), "double-spaced": strings.ReplaceAll(raw, "\r\n", "\n\n"),
		"trailing spaces": strings.ReplaceAll(raw, "\r\n", " \n") + " \n", "no empty line": head + "\n" + sent,
		"in a log":        "[10:00:00] incoming\n" + raw + "\n[10:00:01] done\n",
		"with its answer": unframed + "\n\nHTTP/1.1 400 Bad Request\nContent-Length: 3\n\nbad\n",
		"print json":      string(printed), "record": attempt, "record through jq": indented(attempt), "array": "[" + attempt + "]",
		"journal": asJSON(t, &record.Run{V: 1}) + attempt + `{"kind":"att`,
	}
	maps.Copy(forms, toolForms(t, r))
	maps.Copy(forms, curlForms(r))
	return forms
}

func TestEverySavedFormGivesTheSameVerdict(t *testing.T) {
	for name, input := range savedForms(t, signed(body, secret)) {
		t.Run("good/"+name, func(t *testing.T) {
			if v := verifyOne(t, onTime(), input); v.Status != record.Pass || !v.Valid {
				t.Errorf("%+v", v)
			}
		})
	}
	changed := signed(body, secret)
	changed.Body = strings.Replace(body, "1.0", "2.0", 1)
	for name, input := range savedForms(t, changed) {
		t.Run("changed/"+name, func(t *testing.T) {
			if v := verifyOne(t, onTime(), input); v.Status != record.Fail || v.Valid {
				t.Errorf("%+v", v)
			}
		})
	}
}

func TestThePublicStandardWebhooksVector(t *testing.T) {
	v := verifyOne(t, capture.Verifier{Secret: other, Now: time.Unix(1614265330, 0)},
		"webhook-id: msg_p5jXN8AQM9LWM0D4loKWxJek\nwebhook-timestamp: 1614265330\nwebhook-signature: v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=\n\n{\"test\": 2432232314}\n")
	if v.Status != record.Pass {
		t.Errorf("%+v", v)
	}
}

func TestVerdictsAndTheirCauses(t *testing.T) {
	good := signed(body, secret).HTTP()
	set := func(name, value string) string { return edited(func(r *record.Request) { r.Headers.Set(name, value) }) }
	lines := "{\n  \"id\": \"evt_1\"\n}\n"
	for _, tc := range []struct {
		name, input   string
		late          int64
		status, cause string
	}{
		{"at the limit", good, 300, record.Pass, ""},
		{"stale", good, 301, record.Fail, "matches, but its timestamp is 5m1s old"},
		{"future", good, -301, record.Fail, "5m1s ahead"},
		{"rotation", signed(body, other, secret).HTTP(), 0, record.Pass, ""},
		{"another secret", signed(body, other).HTTP(), 0, record.Fail, "another secret"},
		{"only standard", without(good, "X-KB-Signature"), 0, record.Pass, ""},
		{"only legacy", without(good, "webhook-"), 0, record.Pass, ""},
		{"unsigned", without(good, "webhook-signature", "X-KB-Signature"), 0, record.Fail, "neither"},
		{"newline sent", withBody(body+"\n") + "\n", 0, record.Fail, "newline added"},
		{"pretty-printed", withBody(indented(body)), 0, record.Fail, "re-serialised"},
		{"pretty-printed by a viewer", strings.Replace(good, body, indented(body), 1), 0, record.Fail, "only this copy"},
		{"through Python", withBody(`{"id": "evt_1", "type": "card.verified", "data": {"card": {"title": "\u0412\u043e\u0437\u0432\u0440\u0430\u0442 a/b", "score": 1.0}}}`), 0, record.Fail, "parsed and re-serialised"},
		{"through PHP", withBody(`{"id":"evt_1","type":"card.verified","data":{"card":{"title":"\u0412\u043e\u0437\u0432\u0440\u0430\u0442 a\/b","score":1.0}}}`), 0, record.Fail, "parsed and re-serialised"},
		{"carets of Firefox", strings.Replace(without(signed(`{"a":"b&c|d"}`, secret).HTTP(), "Content-Length"), "b&c|d", "b^&c^|d", 1), 0, record.Fail, "Firefox"},
		{"byte appended", good + "x", 0, record.Fail, "other text after"},
		{"length in characters", strings.Replace(good, fmt.Sprint(": ", len(body), "\r"), fmt.Sprint(": ", len([]rune(body)), "\r"), 1), 0, record.Fail, "would not read these bytes"},
		{"signed with its newlines", signed(lines, secret).HTTP() + "\n", 0, record.Pass, ""},
		{"signed with its newlines, no length", without(signed(lines, secret).HTTP(), "Content-Length"), 0, record.Pass, ""},
		{"its newlines saved as CRLF", strings.ReplaceAll(lf(signed(lines, secret).HTTP()), "\n", "\r\n"), 0, record.Pass, ""},
		{"id changed", set("webhook-id", "evt_2"), 0, record.Warn, "webhook-id was changed"},
		{"old signature under a new timestamp", set("webhook-timestamp", fmt.Sprint(signedAt+3600)), 3600, record.Fail, "legacy signature matches, but its timestamp is 1h old"},
		{"empty signature", without(set("webhook-signature", "v1,"), "X-KB-Signature"), 0, record.Fail, "No signature matches"},
		{"unknown version", without(strings.Replace(good, "v1,", "v2,", 1), "X-KB-Signature"), 0, record.Fail, `starts with "v1,"`},
		{"timestamp not a number", without(set("X-KB-Signature", signature.Legacy("NaN", []byte(body), secret)), "webhook-"), 0, record.Fail, "not a whole number"},
		{"far future", without(set("X-KB-Signature", signature.Legacy("9223372036854775807", []byte(body), secret)), "webhook-"), 0, record.Fail, "over a century ahead"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			v := verifyOne(t, capture.Verifier{Secret: secret, Now: time.Unix(signedAt+tc.late, 0)}, tc.input)
			if v.Status != tc.status || v.Valid == (tc.status == record.Fail) || !strings.Contains(v.Cause, tc.cause) {
				t.Errorf("want %s with %q, got %+v", tc.status, tc.cause, v)
			}
		})
	}
}

func TestSecretsOfARotationAndInOtherSpellings(t *testing.T) {
	v := onTime()
	v.Previous = other
	if got := verifyOne(t, v, signed(body, other).HTTP()); got.Status != record.Warn || !strings.Contains(got.Cause, "previous secret") {
		t.Errorf("%+v", got)
	}
	v.Secret = mustSecret(secret.Standard())
	if got := verifyOne(t, v, signed(body, secret).HTTP()); got.Status != record.Warn || !strings.Contains(got.Cause, "converted to standard base64") {
		t.Errorf("%+v", got)
	}
}

func TestEachSharedMistakeIsNamed(t *testing.T) {
	for _, m := range signature.Mistakes() {
		value, _ := m.Sign(secret, signature.Message{ID: "evt_1", Timestamp: stamp, Body: []byte(body)})
		v := verifyOne(t, onTime(), edited(func(r *record.Request) {
			r.Headers = append(r.Headers[:3], record.Header{Name: m.Header, Value: value})
		}))
		want := map[string]string{"compact-json": "re-serialised", "body-newline": "lost a newline"}[m.Name]
		if v.Valid || !strings.Contains(v.Cause, m.Cause) && (want == "" || !strings.Contains(v.Cause, want)) {
			t.Errorf("%s in %s: %s", m.Name, m.Header, v.Cause)
		}
	}
}

func TestWhatCannotBeJudgedIsAnError(t *testing.T) {
	good := signed(body, secret).HTTP()
	for want, input := range map[string]string{
		"holds no request":              " \n",
		"Give a raw HTTP request":       "TOKEN=hunter2\n",
		"use verify --body":             body,
		"cut short, so nothing":         good[:len(good)-9],
		"body is missing":               strings.TrimSuffix(good, body),
		"in:7: this line is not":        strings.Replace(good, "v1,", "v1,\nhunter2", 1),
		"is there twice":                strings.Replace(good, "webhook-id", "Webhook-Id: evt_2\nwebhook-id", 1),
		"chunk 1 of the body":           "Host: a\nTransfer-Encoding: chunked\n\n2\nabc\n0\n",
		"Content-Length is not a":       "Content-Length: -1\n\n{}",
		"Content-Encoding":              "Content-Encoding: gzip\n\nx",
		"over the limit of 1000":        strings.Repeat("Host: a\n", 1001),
		"end in CR alone":               strings.ReplaceAll(good, "\n", ""),
		"must be a string":              `{"headers":{},"body":{}}`,
		"its record is cut short":       `{"kind":"attempt","event_id":"evt`,
		"UTF-16 with a byte order mark": "P\x00O\x00S\x00T\x00",
	} {
		if _, err := verify(onTime(), input); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestEveryRequestOfAFileIsJudged(t *testing.T) {
	good, bad := signed(body, secret).HTTP(), signed(body, other).HTTP()
	bare := func(s string) string { return without(s, "POST", "Content-Length") + "\n\n" }
	for _, input := range []string{good + bad + good, good + "\n\n" + bad + "\n---\n" + good, bare(good) + bare(bad) + bare(good)} {
		v, err := verify(onTime(), input)
		if err != nil || len(v) != 3 || !v[0].Valid || v[1].Valid || !v[2].Valid {
			t.Errorf("%d verdicts, error %v, for:\n%s", len(v), err, input)
		}
	}
}

func TestAVerdictHoldsNoSecretAndNoUsableSignature(t *testing.T) {
	got := asJSON(t, verifyOne(t, onTime(), edited(func(r *record.Request) {
		r.Headers.Set("webhook-signature", "v1,"+secret.Standard()[len(signature.Prefix):])
		r.Headers.Set("X-KB-Signature", "t="+stamp+",v1="+other.Reveal())
	})))
	for _, leak := range append(secret.Forms(), other.Forms()[0], signed(body, secret).Headers.Get("webhook-signature")[3:30]) {
		if strings.Contains(got, leak) {
			t.Errorf("%q is in %s", leak, got)
		}
	}
}

// FuzzOnlyTheSignedBodyIsValid holds that no input crashes the reader, and that
// none is called valid unless the signed bytes are in it.
func FuzzOnlyTheSignedBodyIsValid(f *testing.F) {
	const short = `{"a":1}`
	good := signed(short, secret).HTTP()
	for _, seed := range []string{good, lf(good) + "\n" + good, without(good, "Content-Length"), "Host: a\nTransfer-Encoding: chunked\n\n2\n{}\n0\n", "Content-Length:0\n{", `[{"headers":{},"body":""}]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		s := capture.Scanner{Request: func(r *capture.Request) error {
			v, err := onTime().Verify(r)
			if err == nil && v.Valid && strings.TrimSpace(r.Body) != short {
				t.Errorf("%q is valid", r.Body)
			}
			return err
		}}
		_ = s.Scan(strings.NewReader(input), "in")
	})
}
