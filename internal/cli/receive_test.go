package cli_test

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/cli"
	"github.com/sursa-sim/sursa-sim/internal/receiver/demodb"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/testserver"
)

// receiving starts `receive` on a free port. Stop interrupts it and returns its stdout.
func (d desk) receiving(args ...string) (url string, stop func() string) {
	d.Helper()
	d.Setenv("PORT", "0")
	ctx, cancel := context.WithCancelCause(d.Context())
	messages, stderr := io.Pipe()
	var stdout bytes.Buffer
	exit := make(chan int, 1)
	go func() {
		exit <- cli.Main(ctx, append([]string{"receive", "--secret", deskSecret}, args...), nil, &stdout, stderr)
		_ = stderr.Close()
	}()
	first, _ := bufio.NewReader(messages).ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, messages) }()
	if url = regexp.MustCompile(`http://127\.0\.0\.1:\d+/sursa`).FindString(first); url == "" {
		d.Fatalf("receive said %q", first)
	}
	return url, func() string {
		cancel(cli.Interrupt{})
		if code := <-exit; code != 130 {
			d.Errorf("exit %d, want 130", code)
		}
		return stdout.String()
	}
}

func TestReceivePrintsAReceiptForEachRequest(t *testing.T) {
	d := newDesk(t)
	url, stop := d.receiving("--answers", "500,429:2h,202")
	d.run(0, "", "send", "card.verified", "--to", url, "--secret", deskSecret, "--inject", "forged,duplicate")
	req, _ := http.NewRequest(http.MethodPost, url, nil)
	req.Header.Set("webhook-id", "evt\u009b2J")
	resp, err := testserver.Client.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	d.says(stop(),
		"#1 signature invalid 400 refused: webhook-signature does not match", "#1 signature valid 500 scripted",
		"#2 signature valid 429 (Retry-After: 7200) scripted", "#3 signature valid 202 new", "#4 signature valid 202 duplicate",
		`evt\u009b2J`, "6 requests: 1 new, 1 duplicate, 2 scripted, 2 refused.")
}

func TestReceiveTakesThePreviousSecretAndPrintsRecords(t *testing.T) {
	d := newDesk(t)
	previous := signature.Generate().Reveal()
	t.Setenv("SURSA_WEBHOOK_SECRET_PREVIOUS", previous)
	url, stop := d.receiving("--json")
	d.run(0, "", "send", "card.verified", "--to", url, "--secret", previous)
	out := stop()
	d.says(out, `{"kind":"receipt",`, `"signature":"valid","header":"webhook-signature","outcome":"new","status":204}`, `{"kind":"summary","requests":1,`)
	if strings.Count(out, "\n") != 2 {
		t.Errorf("want two records and nothing else:\n%s", out)
	}
}

func TestReceiveTakesItsDatabaseAndChatFromTheEnvironment(t *testing.T) {
	d := newDesk(t)
	db, err := demodb.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	keys := make(chan string, 2)
	chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { keys <- req.Header.Get("Idempotency-Key") }))
	defer chat.Close()
	t.Setenv("SURSA_DEMO_DB", db.Address())
	t.Setenv("SURSA_DEMO_CHAT", chat.URL)
	for _, outcome := range []string{"1 new", "1 duplicate"} {
		url, stop := d.receiving()
		d.run(0, "", "send", "card.verified", "--to", url, "--secret", deskSecret, "--set", "id=evt_1")
		if outcome == "1 new" {
			d.says(<-keys, "evt_1")
		}
		d.says(stop(), outcome)
	}
	d.says(d.run(2, "", "receive", "--secret", deskSecret, "--store", "inbox"), "unset SURSA_DEMO_DB")
}

func TestReceiveNamesWhatIsWrongWithItsFlags(t *testing.T) {
	d := newDesk(t)
	t.Setenv("PORT", "0")
	t.Setenv("SURSA_API_URL", "")
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	d.says(d.run(2, "", "receive"), "no secret")
	for args, want := range map[string]string{
		"--flaw no-dedup":                   `did you mean "no-dedupe"?`,
		"--variant qeued":                   `did you mean "queued"?`,
		"--answers 500,teapot":              `--answers: "teapot" is not an answer`,
		"--listen localhost":                "write a port",
		"--listen " + taken.Addr().String(): "choose another address with --listen",
		"--previous-secret old":             "--previous-secret: the secret does not start with whsec_",
		"--store no/such/folder":            "cannot open the store",
		"--reconcile":                       "set SURSA_API_URL",
	} {
		d.says(d.run(2, "", append([]string{"receive", "--secret", deskSecret}, strings.Fields(args)...)...), want)
	}
	d.says(d.run(0, "", "receive", "--list-flaws"), "racy-dedupe duplicate/concurrent", "legacy-only verifies only X-KB-Signature")
	d.says(d.run(0, "", "__complete", "receive", "--flaw", "racy"), "racy-dedupe")
}
