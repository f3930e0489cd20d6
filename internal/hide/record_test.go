package hide

import (
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

const token = "t0ken-0123456789"

// later is a kind of record that this package has not heard of.
type later struct {
	record.Step
	Text  output
	Lines []string
	Calls []*struct{ URL string }
	Env   map[string]any
	Last  *string
}

type output string

func line(t *testing.T, r record.Record) string {
	t.Helper()
	b, err := record.AppendJSON(nil, r)
	if err != nil {
		t.Fatal(err)
	}
	return string(b)
}

func TestEveryTextOfAnyKindIsHiddenInACopy(t *testing.T) {
	var h Hider
	h.Add(token)
	last := token
	var r record.Record = &later{
		Step: record.Step{Caption: token}, Text: token, Lines: []string{"kept", token}, Last: &last,
		Calls: []*struct{ URL string }{nil, {"/" + token + "?a=1"}}, Env: map[string]any{token: []any{token, nil, 1}},
	}
	before := line(t, r)
	hidden := Record(&h, r)
	want := strings.NewReplacer(token, record.Hidden, "a=1", "a="+record.Hidden).Replace(before)
	if got := line(t, hidden); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	if line(t, r) != before {
		t.Errorf("the original became %s", line(t, r))
	}
	if Record(&h, hidden) != hidden {
		t.Error("a record with nothing to hide was copied")
	}
}

func TestWhatProgramsReadIsNeverChanged(t *testing.T) {
	var h Hider
	h.Add(token, "signature", "unverified")
	h.AddHeader(record.Header{Name: "X-Signature", Value: "1"})
	h.AddHeader(record.Header{Name: "Webhook-Signature", Value: "v1," + token})
	result := func(header, answer string) *record.Result {
		return &record.Result{ID: "signature/missing", Status: record.Unverified, Findings: []record.Finding{{Attempt: &record.Attempt{
			Outcome: record.Unverified, Leaked: record.LeakedSignature,
			Request:  record.Request{Body: token, Headers: record.Headers{{Name: "webhook-signature", Value: "v1," + token}, {Name: "x-signature", Value: header}}},
			Response: &record.Response{Body: answer},
		}}}}
	}
	if got, want := line(t, Record(&h, result("1", token))), line(t, result(record.Hidden, record.Hidden)); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func BenchmarkRecord(b *testing.B) {
	var h Hider
	h.Add(token)
	a := &record.Attempt{
		Request: record.Request{URL: "http://localhost:3000/sursa"},
		Response: &record.Response{Body: `{"ok":true,"message":"the event was received and queued"}`, Headers: record.Headers{
			{Name: "Content-Type", Value: "application/json; charset=utf-8"}, {Name: "Date", Value: "Sat, 02 Jan 2027 13:15:06 GMT"},
		}},
	}
	for b.Loop() {
		Record(&h, a)
	}
}
