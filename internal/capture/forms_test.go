package capture_test

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sursa-sim/sursa-sim/internal/capture"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// TestMain fixes the seed of the property tests; -rapid.seed chooses another.
func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// toolForms are the ways in which other tools save a request as JSON.
func toolForms(t *testing.T, r *record.Request) map[string]string {
	type object = map[string]any
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	lists, keyed := object{}, object{}
	named, pairs := []any{object{"name": ":path", "value": "/"}}, []any{}
	for _, h := range r.Headers {
		lists[h.Name], keyed[h.Name] = []string{h.Value}, []any{object{"key": h.Name, "value": h.Value}}
		named, pairs = append(named, object{"name": h.Name, "value": h.Value}), append(pairs, []string{h.Name, h.Value})
	}
	unrelated := object{"request": object{"headers": []any{object{"name": "Accept", "value": "*/*"}}}}
	echo := object{"headers": named, "content": object{"text": "ok"}}
	forms := map[string]string{}
	for name, value := range map[string]any{
		"API Gateway":       object{"headers": r.Headers, "multiValueHeaders": nil, "body": r.Body, "isBase64Encoded": false},
		"base64":            object{"headers": r.Headers, "body": encode(r.Body), "isBase64Encoded": true},
		"load balancer":     object{"multiValueHeaders": lists, "body": encode(r.Body), "isBase64Encoded": true},
		"CloudFront":        object{"Records": []any{object{"cf": object{"request": object{"headers": keyed, "body": object{"encoding": "base64", "data": encode(r.Body)}}}}}},
		"HAR":               object{"log": object{"entries": []any{unrelated, object{"request": object{"headers": named, "postData": object{"text": r.Body}}, "response": echo}}}},
		"webhook.site":      object{"headers": lists, "content": r.Body},
		"webhook.site list": object{"data": []any{object{"headers": lists, "content": r.Body}}, "total": 1},
		"ngrok":             object{"requests": []any{object{"request": object{"headers": lists, "raw": encode(r.HTTP())}}}},
		"a logger":          object{"kind": "log", "req": object{"Headers": pairs, "Body": object{"id": 1}, "RawBody": r.Body}},
	} {
		saved, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		forms[name] = indented(string(saved))
	}
	return forms
}

// curlForms are the ways in which people and browsers write a request for curl.
func curlForms(r *record.Request) map[string]string {
	headers := func(format string) string {
		var b strings.Builder
		for _, h := range r.Headers {
			fmt.Fprintf(&b, format, h.Name+": "+h.Value)
		}
		return b.String()
	}
	return map[string]string{
		"our curl":            r.Curl(),
		"curl, CRLF":          strings.ReplaceAll("# saved\n"+r.Curl()+"\n", "\n", "\r\n"),
		"curl after a prompt": "$ curl -X POST $URL" + headers(` -sSH'%s'`) + " -d'" + r.Body + "' | jq .",
		"curl, double quotes": "curl" + headers(` --header "%s"`) + fmt.Sprintf(" --json %q localhost", r.Body),
		"curl of a browser":   "curl 'http://a/'" + headers(` -H '%s'`) + " --data-raw $'" + strings.ReplaceAll(r.Body, "В", `\u0412`) + "' --compressed",
		"curl after printf":   "printf %s '" + r.Body + "' | curl" + headers(` -H '%s'`) + " --data-binary @-",
	}
}

func TestOurCurlCommandGivesBackItsExactRequest(t *testing.T) {
	awkward := []string{"a", "я", " ", "'", `"`, `\`, "%", "$x", "`", "\n", "\r\n", "\t", "\x00", "\xff", "@", "-", "{1,2}", "~", "*", "7"}
	rapid.Check(t, func(t *rapid.T) {
		body := strings.Join(rapid.SliceOf(rapid.SampledFrom(awkward)).Draw(t, "body"), "")
		sent := record.Request{URL: "http://a/?b&c", Body: body, Headers: record.Headers{{Name: "A", Value: "it's\t%"}, {Name: "B", Value: "it's"}, {Name: "Empty"}}}
		var got *capture.Request
		s := capture.Scanner{Request: func(r *capture.Request) error { got = r; return nil }}
		if err := s.Scan(strings.NewReader(sent.Curl()), "in"); err != nil {
			t.Fatal(err)
		}
		if got.Body != body || !slices.Equal(got.Headers, sent.Headers) {
			t.Fatalf("%s\ngave %q and %q", sent.Curl(), got.Headers, got.Body)
		}
	})
}

func TestEscapesOfBrowsersGiveTheTextThatWasSent(t *testing.T) {
	for quoted, want := range map[string]string{
		`\xab\u0412\xbb caf\xe9 \ud83d\ude00\041`: "«В» café 😀!", // Firefox and Safari
		`caf\xe9`:                     "café",
		`\ud83d\ude00`:                "😀",
		`\xc9\xbb \u0412`:             "É» В",
		`caf\xc3\xa9 \\u0412`:         `café \u0412`, // bytes, from another tool
		`\\xe9 \\ud83d\\ude00 \\\xe9`: `\xe9 \ud83d\ude00 \é`,
	} {
		var got string
		s := capture.Scanner{Request: func(r *capture.Request) error { got = r.Body; return nil }}
		if err := s.Scan(strings.NewReader("curl a --data-raw $'"+quoted+"'"), "in"); err != nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", quoted, got, err, want)
		}
	}
}

func TestAFormThatLacksTheRequestSaysWhatToGive(t *testing.T) {
	for input, want := range map[string]string{
		`curl -H 'A: hunter2' -d @body.json`:                                      "write it out in the command",
		`curl -H "A: hunter2$TOKEN" -d x`:                                         "write it out in the command",
		`curl -H"A: hunter2$TOKEN" -d x`:                                          "write it out in the command",
		`curl -d "$(cat hunter2)"`:                                                "write it out in the command",
		`cat hunter2 | curl --data-binary @-`:                                     "write it out in the command",
		"curl a \\\n -d 'hunter2":                                                 "in:2: this is not a whole command",
		"curl ^\"a^\" ^\n -H ^\"A: hunter2^\"":                                    "copy it as cURL for bash",
		`{"log":{"entries":[{"request":{"headers":{"A":"hunter2"},"body":""}}]}}`: "a request from Sursa",
		`{"a":[{"headers":{"webhook-id":"hunter2"}}]}`:                            "at a.0: the request was saved without its body",
		`{"headers":{},"body":"hunter2!","isBase64Encoded":true}`:                 "should be in base64",
		`{"headers":{},"body":{"data":{"card":"hunter2"}}}`:                       "must be a string",
	} {
		if _, err := verify(onTime(), input); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: want an error with %q, got %v", input, want, err)
		}
	}
}
