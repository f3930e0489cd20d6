package cli_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/cli"
	"github.com/sursa-sim/sursa-sim/internal/testserver"
)

// startServer runs serve until the test ends, and exports the key that it makes.
func (d desk) startServer(args ...string) (url string) {
	d.Helper()
	ctx, stop := context.WithCancelCause(context.Background())
	messages, stderr := io.Pipe()
	exit := make(chan int)
	go func() {
		code := cli.Main(ctx, append([]string{"serve", "--listen", "0"}, args...), nil, io.Discard, stderr)
		_ = stderr.Close()
		exit <- code
	}()
	d.Cleanup(func() {
		if stop(cli.Interrupt{Signal: syscall.SIGTERM}); <-exit != 0 {
			d.Error("SIGTERM is not a clean exit")
		}
	})
	var said string
	for lines := bufio.NewScanner(messages); !strings.Contains(said, "export") && lines.Scan(); {
		said += lines.Text() + "\n"
	}
	go func() { _, _ = io.Copy(io.Discard, messages) }()
	found := regexp.MustCompile(`(?s)listening on (http://127.0.0.1:\d+).*export SURSA_ADMIN_KEY=(\w+)`).FindStringSubmatch(said)
	if found == nil {
		d.Fatal(said)
	}
	d.Setenv("SURSA_ADMIN_KEY", found[2])
	return found[1]
}

func TestTriggerAndAdvanceActOnAServer(t *testing.T) {
	d := newDesk(t)
	to, take := d.inbox(takeAll)
	if err := os.Mkdir("own", 0o700); err != nil {
		t.Fatal(err)
	}
	d.write("own/card.updated.json", `{"data":{"card":{"mine":"<1>"}}}`)
	d.write("own/order.paid.json", `{"data":{"order":{}}}`)
	d.write("events.json", "\ufeff{\"type\":\"card.updated\"}\r\n\r\n{\"type\":\"a.b\",\"data\":{\"n\":1.50,\"t\":\"<&>\"}}\r\n")
	server := "--server=" + d.startServer("--to", to, "--secret", deskSecret, "--fixtures", "own")

	d.says(d.run(0, `{"type":"card.archived"}`, "trigger", server, "Order.Paid", "events.json", "-", "--count", "2", "--set", "org_id:=7", "--set", "data.x=я"),
		"order.paid order_", "8 events accepted, 8 deliveries queued.")
	d.says(d.run(0, "", "trigger", server, "card.verified", "--feed-only"), "1 event accepted, in the feed only.")
	d.says(d.run(0, "", "trigger", server, "card.verified", "--inject", "duplicate", "--json"), `{"id":"evt_`)
	d.says(d.run(0, "", "advance", server, "2d"), "Advanced by 2d", "0 pending deliveries")
	d.says(d.run(0, "", "advance", server, "0", "--json"), `{"elapsed_s":1728`)
	got := take()
	if len(got) != 10 {
		t.Fatalf("%d requests", len(got))
	}
	d.says(got[1].body, `"org_id":7`, `"mine":"<1>"`, `"x":"я"`)
	d.says(got[2].body, `{"n":1.50,"t":"<&>",`)

	d.says(d.run(2, "", "trigger", server, "order.payd"), `did you mean "order.paid"?`)
	d.says(d.run(2, "", "trigger", server, "missing.json"), "missing.json")
	d.says(d.run(2, "", "trigger", server), "no event")
	d.says(d.run(2, "{\n,", "trigger", server, "-"), "standard input:2: not JSON")
	d.says(d.run(2, "", "trigger", server, "card.updated", "--set", "org_id:=x"), "x is not JSON")
	d.says(d.run(2, "", "advance", server, "25"), "not a duration")
	d.says(d.run(2, "", "advance", server), "one duration")
	d.says(d.run(2, "", "advance", server, "1h", "--api-key", "wrong"), "refused the API key")
}

func TestCommandsMakeAServerFailPauseAndForget(t *testing.T) {
	d := newDesk(t)
	failing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer failing.Close()
	server := "--server=" + d.startServer("--to", failing.URL, "--secret", deskSecret)

	d.says(d.run(0, "", "api", server, "500,429:2", "slow:5s", "--count", "2"), "The next 6 calls under /v1 will get: 500, 429:2s, slow:5s, and so on.")
	d.says(d.run(0, "", "pause", server), "Paused 1 webhook.")
	d.says(d.run(0, "", "pause", server), "no webhook is active")
	d.run(0, "", "trigger", server, "card.published", "card.updated", "--set", "object.id=..")
	d.says(d.run(0, "", "advance", server, "1h"), "2 waiting for `sursa-sim resume`: the webhook is paused")
	d.says(d.run(0, "", "delete", server, ".."), "The card .. is deleted")
	d.says(d.run(0, "", "resume", server), "Resumed 1 webhook.")
	said := d.run(0, "", "advance", server, "0")
	for _, attempt := range []string{"2", "3", "4", "5", "6", "7", "8", "9"} {
		found := regexp.MustCompile(`2 waiting for attempt ` + attempt + `, in (\w+); the last one was answered with 502`).FindStringSubmatch(said)
		if found == nil {
			t.Fatalf("attempt %s: %s", attempt, said)
		}
		said = d.run(0, "", "advance", server, found[1])
	}
	d.says(said, "1 waiting for `sursa-sim resume`: 10 failed attempts in a row")
	d.says(d.run(0, "", "api", server, "--json"), `"left":6`)
	d.says(d.run(0, "", "api", server, "--clear"), "as usual")

	d.says(d.run(2, "", "api", server, "42"), "not an answer")
	d.says(d.run(2, "", "api", server, "--count", "2"), "needs answers")
	d.says(d.run(2, "", "api", server, "500", "--clear"), "not both")
	d.says(d.run(2, "", "delete", server, "question", "a/b"), `no question "a/b"`)
	d.says(d.run(2, "", "delete", server, "c1", "c2"), "one id")
	d.says(d.run(2, "", "pause", server, "wh_none"), "no webhook")
}

func TestTriggerNamesWhatIsWrongWithTheServer(t *testing.T) {
	d := newDesk(t)
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	d.says(d.run(2, "", "trigger", "card.updated", "--server", other.URL), "no API key")
	d.says(d.run(2, "", "trigger", "card.updated", "--server", other.URL, "--api-key", "k"), "404 Not Found, and not as `sursa-sim serve` does")
	d.says(d.run(2, "", "trigger", "card.updated", "--server", "http://"+testserver.Address(t), "--api-key", "k"), "no answer from")
}

func TestServeCannotRun(t *testing.T) {
	d := newDesk(t)
	taken := httptest.NewServer(http.NotFoundHandler())
	defer taken.Close()
	d.write("notes.txt", "my notes")
	for cause, args := range map[string][]string{
		"cannot open the API's port": {"--listen", taken.Listener.Addr().String()},
		"HOST:PORT":                  {"--listen", "localhost"},
		"no secret":                  {"--to", taken.URL},
		"no receiver":                {"--secret", deskSecret},
		"must use https":             {"--to", taken.URL, "--secret", deskSecret, "--strict-url"},
		"without spaces":             {"--api-key", "a b"},
		"must differ":                {"--api-key", "same", "--read-key", "same"},
		"It has not been changed":    {"--db", "notes.txt"},
		"cannot open the database":   {"--db", "nowhere/db"},
	} {
		d.says(d.run(2, "", append([]string{"serve", "--listen", "0"}, args...)...), cause)
	}
}
