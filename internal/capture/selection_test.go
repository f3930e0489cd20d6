package capture_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/capture"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func attemptOf(id, webhook, outcome, body string) *record.Attempt {
	a := &record.Attempt{WebhookID: webhook, EventID: id, Outcome: outcome, Request: *signed(body, secret)}
	a.Request.Headers.Set("webhook-id", id)
	return a
}

func journal(t *testing.T) string {
	long := strings.Repeat("x", 200<<10)
	var b strings.Builder
	for _, r := range []record.Record{
		&record.Run{V: 1},
		attemptOf("retried", "a", record.Right, "forged"),
		attemptOf("retried", "a", record.Retry, "1"),
		attemptOf("retried", "a", record.Succeeded, "1"),
		attemptOf("long", "a", record.Succeeded, long),
		attemptOf("lost", "a", record.Exhausted, "2"),
		attemptOf("half", "a", record.Exhausted, "3"),
		attemptOf("half", "b", record.Succeeded, "3"),
		attemptOf("mended", "a", record.Exhausted, "4"),
		attemptOf("probe", "a", record.Wrong, "5"),
		&record.Delivery{EventID: "waiting", State: record.Pending},
		&record.Run{V: 1},
		attemptOf("mended", "c", record.Succeeded, "4"),
	} {
		b.WriteString(asJSON(t, r))
	}
	return b.String() + `{"kind":"attempt","webhook_id":"c`
}

func TestSelectionHoldsEachEventOnce(t *testing.T) {
	for _, tc := range []struct {
		filter capture.Filter
		want   []string
	}{
		{capture.Filter{}, []string{"retried:1", "long:204800", "lost:1", "half:1", "mended:1"}},
		{capture.Filter{Failed: true}, []string{"lost:1", "half:1"}},
		{capture.Filter{IDs: []string{"mended", "retried", "mended"}}, []string{"retried:1", "mended:1"}},
		{capture.Filter{IDs: []string{"long"}}, []string{"long:204800"}},
		{capture.Filter{IDs: []string{"retried"}, Failed: true}, nil},
	} {
		chosen, err := capture.Select(strings.NewReader(journal(t)), "j", tc.filter)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for i := range chosen.Len() {
			r, err := chosen.At(i)
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, fmt.Sprint(r.EventID(), ":", len(r.Body)))
		}
		notes := strings.Join(chosen.Notes, " ")
		if !slices.Equal(got, tc.want) || !strings.Contains(notes, "1 unfinished line") || (chosen.Unsent == 1) != (tc.filter.IDs == nil) {
			t.Errorf("%+v chose %v, with notes %q", tc.filter, got, notes)
		}
		if err := chosen.Close(); err != nil {
			t.Error(err)
		}
	}
}

func TestSelectionRefusesWhatItCannotSend(t *testing.T) {
	raw := signed(body, secret).HTTP()
	for _, tc := range []struct {
		want, input string
		filter      capture.Filter
	}{
		{`no event with the id "nope"`, journal(t), capture.Filter{IDs: []string{"lost", "nope"}}},
		{`no event with the id "nope"`, journal(t), capture.Filter{IDs: []string{"nope"}}},
		{"only in injected requests", journal(t), capture.Filter{IDs: []string{"probe"}}},
		{"never attempted", journal(t), capture.Filter{IDs: []string{"waiting"}}},
		{"holds only injected", asJSON(t, attemptOf("probe", "a", record.Right, "")), capture.Filter{}},
		{"line 3", asJSON(t, &record.Run{V: 1}) + asJSON(t, attemptOf("a", "a", record.Retry, "")) + "oops\n", capture.Filter{IDs: []string{"b"}}},
		{"--failed needs a journal", raw, capture.Filter{Failed: true}},
		{"exact bytes are unknown", raw[:len(raw)-3], capture.Filter{}},
		{"line break", asJSON(t, attemptOf("a\r\nX: y", "a", record.Retry, "")), capture.Filter{}},
	} {
		if _, err := capture.Select(strings.NewReader(tc.input), "j", tc.filter); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("want an error with %q, got %v", tc.want, err)
		}
	}
}

func BenchmarkSelect(b *testing.B) {
	var lines strings.Builder
	for i := range 10_000 {
		lines.WriteString(asJSON(b, attemptOf(fmt.Sprint("evt_", i), "a", record.Succeeded, strings.Repeat(body, 6))))
	}
	for name, filter := range map[string]capture.Filter{"all": {}, "one": {IDs: []string{"evt_9999"}}} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(lines.Len()))
			for b.Loop() {
				chosen, err := capture.Select(strings.NewReader(lines.String()), "j", filter)
				if err != nil || chosen.Close() != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestSelectionKnowsWhatWasNeverAttempted(t *testing.T) {
	queue := func(id, webhook string) record.Record {
		return &record.Delivery{EventID: id, WebhookID: webhook, State: record.Pending}
	}
	first := func(id, webhook, outcome string) record.Record {
		a := attemptOf(id, webhook, outcome, "{}")
		a.Attempt = 1
		return a
	}
	run := func(command string, planned int) record.Record {
		return &record.Run{V: 1, Command: command, Deliveries: planned}
	}
	stuck := []record.Record{queue("1", "a"), queue("2", "a"), first("1", "a", record.Retry)}
	for name, tc := range map[string]struct {
		records        []record.Record
		failed, unsent int
	}{
		"send":               {append([]record.Record{run("send", 9)}, stuck...), 1, 8},
		"replay of another":  {append([]record.Record{run("replay", 9)}, stuck...), 1, 8},
		"one event repeated": {[]record.Record{run("send", 9), queue("1", "a"), queue("1", "a"), first("1", "a", record.Retry)}, 1, 0},
		"one webhook paused": {[]record.Record{run("serve", 0), queue("1", "a"), queue("1", "b"), first("1", "a", record.Succeeded)}, 1, 0},
		"sent after a start": {[]record.Record{run("serve", 0), queue("1", "a"), run("serve", 0), queue("1", "a"), first("1", "a", record.Succeeded)}, 0, 0},
	} {
		var lines strings.Builder
		for _, r := range tc.records {
			lines.WriteString(asJSON(t, r))
		}
		chosen, err := capture.Select(strings.NewReader(lines.String()), "j", capture.Filter{Failed: true})
		if err != nil {
			t.Fatal(err)
		}
		if chosen.Len() != tc.failed || chosen.Unsent != tc.unsent {
			t.Errorf("%s: %d failed and %d unsent, want %d and %d", name, chosen.Len(), chosen.Unsent, tc.failed, tc.unsent)
		}
		if err := chosen.Close(); err != nil {
			t.Error(err)
		}
	}
}
