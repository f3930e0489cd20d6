package record

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// version1 is what testdata/v1.jsonl holds. That file is never regenerated:
// every later release must go on reading it.
func version1() []Record {
	attempt := &Attempt{
		WebhookID: "wh_1", DeliveryID: 99812, EventID: "evt_1", EventType: "card.verified", Sequence: 1042, Attempt: 2, ElapsedS: 61.5,
		Status: 429, DurationMS: 1.25, Outcome: Retry, WaitS: 7200, NominalS: 300, JitteredS: 310, RetryAfterS: 7200, Failures: 2, Injected: "reorder", Scenario: "s",
		Request:  Request{URL: "http://localhost:3000/sursa", Headers: Headers{{"webhook-id", "evt_1"}, {"Authorization", Hidden}}, Body: "{ \"t\":\"<я>\\u0026\u2028\" }\n"},
		Response: &Response{Status: 429, Headers: Headers{{"Retry-After", "7200"}}, Body: "slow\x1b", Truncated: true},
	}
	return []Record{
		&Run{V: 1, Seed: 7, Command: "send", StartedAt: "2026-10-05T10:00:00Z", URL: "http://localhost:3000/sursa", Pace: "instant", Deliveries: 2, Scenarios: 1},
		&Step{Scenario: "s", Line: 3, Caption: "c"},
		&Webhook{WebhookID: "wh_1", State: Paused, Reason: ReasonFailures, ElapsedS: 1, Name: "1", Scenario: "s", URL: "u", Failures: 10, OverlapUntilS: 2, OutageUntilS: 3, Notice: "n"},
		&Delivery{WebhookID: "wh_1", DeliveryID: 99812, EventID: "evt_1", EventType: "card.verified", Sequence: 1042, State: Pending, ElapsedS: 1, RedeliveryOf: 5},
		attempt,
		&Attempt{Attempt: 1, Error: ErrTimeout, Detail: "d", Outcome: Wrong, Injected: "stale", Expected: "2xx", Request: Request{BodyBase64: []byte{0xff, 0}}},
		&Clock{ElapsedS: 1, Rate: 60, UntilS: 61, Pace: "1s", Held: true},
		&Wait{WebhookID: "wh_1", DeliveryID: 99812, RealS: 2},
		&Lag{Missed: 4},
		&Result{ID: "s", Status: Fail, Name: "n", File: "f", Advised: true, Known: true, Rule: "r", Cause: "c", Fix: "f", Cost: "c", Needs: []string{"--handled"}, Repeat: "r", DurationMS: 2, Output: "o",
			Findings: []Finding{{Status: Fail, Line: 3, Sent: "s", Expected: "e", Actual: "a", Attempt: attempt}}},
		&Summary{Succeeded: 1, Exhausted: 2, Pending: 3, Cancelled: 4, Attempts: 5, Injected: Injected{1, 2, 3}, ElapsedS: 6, DurationMS: 7, Interrupted: true, Error: "e",
			Results: Results{1, 2, 3, 4, 5}, Verdict: VerdictFailed, Verifies: "standard", Notes: []string{"n"}},
	}
}

func readAll(t *testing.T, r *Reader) []Record {
	t.Helper()
	var records []Record
	for {
		rec, err := r.Next()
		if errors.Is(err, io.EOF) {
			return records
		}
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, rec)
	}
}

func readFile(t *testing.T, path string) *Reader {
	t.Helper()
	b, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return NewReader(bytes.NewReader(b))
}

func appendTo(t *testing.T, path string, records ...Record) {
	t.Helper()
	w, err := OpenJournal(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range records {
		err = errors.Join(err, w.Write(r))
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
}

func same(t *testing.T, got, want []Record) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func TestAVersion1JournalIsStillRead(t *testing.T) {
	same(t, readAll(t, readFile(t, "testdata/v1.jsonl")), version1())
}

func TestRecordsSurviveAJournalThatIsAppendedTo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	long := &Attempt{Request: Request{Body: strings.Repeat("я\n", 300_000)}}
	appendTo(t, path, version1()...)
	appendTo(t, path, long)
	same(t, readAll(t, readFile(t, path)), append(version1(), long))
}

func TestALineTornAtAnyByteLosesOnlyItself(t *testing.T) {
	line, _ := AppendJSON(nil, version1()[4])
	for cut := 1; cut < len(line); cut++ {
		growing := bytes.NewBufferString(`{"kind":"lag","missed":1}` + "\n" + string(line[:cut]))
		r := NewReader(growing)
		same(t, readAll(t, r), []Record{&Lag{1}})
		growing.Write(line[cut:])
		same(t, readAll(t, r), version1()[4:5])

		r = NewReader(strings.NewReader(string(line[:cut]) + "\n" + `{"kind":"lag","missed":2}`))
		if same(t, readAll(t, r), []Record{&Lag{2}}); r.Torn != 1 {
			t.Fatalf("%d torn lines counted after a cut at %d", r.Torn, cut)
		}
	}
}

func TestAppendingAfterATornLineStartsANewOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	if err := os.WriteFile(path, []byte(`{"kind":"attempt","webh`), 0o600); err != nil {
		t.Fatal(err)
	}
	appendTo(t, path, &Lag{1})
	same(t, readAll(t, readFile(t, path)), []Record{&Lag{1}})
}

func TestAReaderSkipsWhatIsNewAndRefusesWhatIsWrong(t *testing.T) {
	same(t, readAll(t, NewReader(strings.NewReader("\r\n"+`{"kind":"later","x":1}`+"\r\n"+`{"missed":1, "later":2, "kind":"lag"}`+"\r\n"))), []Record{&Lag{1}})
	for journal, want := range map[string]string{
		`{"kind":"run","v":2}`: "upgrade", "\nhello\n": "line 2", `{"id":"evt_1"}`: `no "kind"`, `{"kind":"lag","missed":"x"}`: "line 1",
	} {
		if _, err := NewReader(strings.NewReader(journal)).Next(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want an error about %q", journal, err, want)
		}
	}
}

func TestAWriterWritesUnaskedAndKeepsItsFirstError(t *testing.T) {
	in, out := io.Pipe()
	w := NewWriter(out)
	err := w.Write(&Lag{1})
	got, readErr := NewReader(in).Next()
	if err := errors.Join(err, readErr, in.Close(), w.Write(&Lag{2})); err != nil {
		t.Fatal(err)
	}
	same(t, []Record{got}, []Record{&Lag{1}})
	for _, err := range []error{w.Flush(), w.Write(&Lag{3}), w.Close()} {
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("got %v after a failed write", err)
		}
	}
}
