package cli_test

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/signature"
)

func takeAll(*http.Request) int { return http.StatusNoContent }

func TestReplaySendsEachEventOnceSignedAnew(t *testing.T) {
	d := newDesk(t)
	first, atFirst := d.inbox(func(r *http.Request) int {
		if r.Header.Get("X-KB-Event") == "card.updated" {
			return http.StatusInternalServerError
		}
		return http.StatusOK
	})
	second, atSecond := d.inbox(takeAll)
	record := []string{"--to", first, "--secret", deskSecret, "--journal", "j", "--attempts", "2"}
	d.run(1, "", append([]string{"send", "card.published", "card.updated", "--inject", "duplicate"}, record...)...)
	d.run(0, "\ufeff\xff not JSON\r\n", append([]string{"send", "--raw", "-"}, record...)...)
	sent := atFirst()
	events := []arrival{sent[0], sent[2], sent[4]}

	fresh := signature.Generate()
	d.Setenv("SURSA_WEBHOOK_SECRET", fresh.Reveal())
	d.says(d.run(2, "", "replay", "j"), "--to")
	d.says(d.run(2, "", "replay", "j", events[0].header.Get("webhook-id"), "evt_nope", "--to", second), "evt_nope")
	for _, tc := range []struct {
		args []string
		want []arrival
	}{
		{nil, events},
		{[]string{events[2].header.Get("webhook-id")}, events[2:]},
		{[]string{"--failed", "--journal", "j"}, events[1:2]},
		{[]string{"--failed"}, nil},
	} {
		d.run(0, "", append([]string{"replay", "j", "--to", second}, tc.args...)...)
		got := atSecond()
		if len(got) != len(tc.want) {
			t.Fatalf("%v: %d requests, want %d", tc.args, len(got), len(tc.want))
		}
		for i, want := range tc.want {
			h := got[i].header
			if got[i].body != want.body || h.Get("X-KB-Sequence") != want.header.Get("X-KB-Sequence") ||
				h.Get("webhook-signature") != signature.Standard(want.header.Get("webhook-id"), h.Get("webhook-timestamp"), []byte(want.body), fresh) {
				t.Errorf("%v: got %+v, want %+v signed anew", tc.args, got[i], want)
			}
		}
	}
	if len(atFirst()) > 0 {
		t.Error("the recorded address got a request")
	}
	d.says(d.run(1, d.read("j"), "replay", "-", "--to", first, "--attempts", "1"), "1 exhausted")
}

func TestReplayVerbatimSendsRecordedHeadersButNoPlaceholder(t *testing.T) {
	d := newDesk(t)
	url, take := d.inbox(takeAll)
	d.run(0, "", "send", "card.published", "--to", url, "--secret", deskSecret, "--journal", "j", "-H", "Authorization: Bearer hunter2hunter2", "-H", "User-Agent: tests")
	want := take()
	d.run(0, "", "replay", "j", "--verbatim", "--to", url, "-H", "Authorization: Bearer hunter2hunter2")
	if got := take(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	d.says(d.run(0, "", "replay", "j", "--verbatim", "--to", url), "Authorization was not recorded", "1 accepted")
	want[0].header.Del("Authorization")
	if got := take(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestReplayVerbatimOfAnOldCapture(t *testing.T) {
	d := newDesk(t)
	url, take := d.inbox(func(*http.Request) int { return http.StatusBadRequest })
	d.write("old.http", "POST / HTTP/1.1\nHost: hooks.example.com\nX-Api-Key: hunter2hunter2\nwebhook-id: evt_1\nwebhook-timestamp: 1600000000\n\n{}\n")
	d.says(d.run(1, "", "replay", "old.http", "--verbatim", "--to", url, "--journal", "j"), "which a correct receiver refuses")
	got := take()
	if len(got) != 1 || got[0].body != "{}" || "http://"+got[0].host != url || got[0].header.Get("X-Api-Key") != "hunter2hunter2" {
		t.Errorf("got %+v", got)
	}
	if strings.Contains(d.read("j"), "hunter2") {
		t.Error("the capture's credential is in the journal")
	}
}

func TestReplaySendsWhatWasNeverAttempted(t *testing.T) {
	for status, unsent := range map[int]string{http.StatusInternalServerError: "38", http.StatusGone: "39"} {
		d := newDesk(t)
		d.Setenv("SURSA_WEBHOOK_SECRET", deskSecret)
		down, _ := d.inbox(func(*http.Request) int { return status })
		up, take := d.inbox(takeAll)
		d.run(1, "", "send", "card.published", "--count", "40", "--sequence", "1", "--webhooks", "2", "--to", down, "--journal", "j")
		d.says(d.run(2, "", "replay", "j", "--verbatim", "--to", up), unsent+" events could not be replayed")
		take()

		d.run(1, "", "replay", "j", "--failed", "--to", down, "--journal", "j")
		d.run(0, "", "replay", "j", "--failed", "--to", up, "--journal", "j")
		got := take()
		if len(got) != 40 {
			t.Fatalf("after %d: %d requests, want 40", status, len(got))
		}
		for i, r := range got {
			d.says(r.body, fmt.Sprintf(`"sequence":%d,`, i+1), r.header.Get("Webhook-Id"))
		}
		d.says(d.run(0, "", "replay", "j", "--failed", "--to", up), "Nothing to replay")
	}
}
