package receiver

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender"
)

type rig struct {
	*Receiver
	t      testing.TB
	url    string
	secret *signature.Secret
}

func start(t testing.TB, config Config) *rig {
	t.Helper()
	secret := signature.Generate()
	config.Secrets = append(config.Secrets, secret.Reveal())
	r, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(r)
	t.Cleanup(func() { r.Close(); server.Close() })
	return &rig{r, t, server.URL, secret}
}

func cardEvent(id, card string, second, sequence int, more string) string {
	return fmt.Sprintf(`{"id":%q,"type":"card.updated","created_at":"2026-10-05T10:00:%02dZ","sequence":%d,"object":{"type":"card","id":%q}%s}`, id, second, sequence, card, more)
}

func signed(url, body string, secret *signature.Secret, age time.Duration) *http.Request {
	req, _ := http.NewRequest(http.MethodPost, url+"/any/path", strings.NewReader(body))
	stamp := strconv.FormatInt(time.Now().Add(-age).Unix(), 10)
	req.Header.Set(idHeader, "evt")
	req.Header.Set(timestampHeader, stamp)
	req.Header.Set(standardHeader, signature.Standard("evt", stamp, []byte(body), secret))
	req.Header.Set(legacyHeader, signature.Legacy(stamp, []byte(body), secret))
	return req
}

// do returns the status, any Retry-After, and the body.
func (r *rig) do(req *http.Request) string {
	r.t.Helper()
	resp, err := caller.Do(req)
	if err != nil {
		r.t.Fatal(err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return strings.Join(strings.Fields(fmt.Sprint(resp.StatusCode, " ", resp.Header.Get("Retry-After"), " ", string(body))), " ")
}

func (r *rig) post(body string) string {
	r.t.Helper()
	return r.do(signed(r.url, body, r.secret, 0))
}

func (r *rig) awaitHandled(want string) {
	r.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); r.Handled() != want && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	equal(r.t, r.Handled(), want)
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func TestThePublicStandardWebhooksVector(t *testing.T) {
	s := standardScheme()
	got := s.sign(s.key("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"), "msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", []byte(`{"test": 2432232314}`))
	equal(t, got, "g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=")
}

func TestARefusalNamesTheStepThatFailed(t *testing.T) {
	receipts := make(chan Receipt, 1)
	r := start(t, Config{OnReceipt: func(c Receipt) { receipts <- c }})
	body := cardEvent("e1", "c1", 0, 1, "")
	unsigned := signed(r.url, body, r.secret, 0)
	unsigned.Header = nil
	for _, c := range []struct {
		req               *http.Request
		signature, answer string
	}{
		{unsigned, "invalid", "400 no webhook-signature header"},
		{signed(r.url, body, signature.Generate(), 0), "invalid", "400 webhook-signature does not match"},
		{signed(r.url, body, r.secret, 650*time.Second), "valid", "400 timestamp is 6"},
		{signed(r.url, "{", r.secret, 0), "valid", "400 the body is not a JSON event"},
		{signed(r.url, "[]", r.secret, 0), "valid", "400 the event has no id"},
	} {
		if got := r.do(c.req); !strings.HasPrefix(got, c.answer) {
			t.Errorf("got %q, want %q", got, c.answer)
		}
		equal(t, (<-receipts).Signature, c.signature)
	}
	equal(t, r.Handled(), "")
}

func TestScriptedAnswersGoToVerifiedDeliveriesOnly(t *testing.T) {
	r := start(t, Config{})
	body := cardEvent("e1", "c1", 0, 1, "")
	r.Script([]sender.Answer{{Status: 429, RetryAfter: 2 * time.Hour}, {Status: 202}})
	r.Always(&sender.Answer{Status: 500})
	equal(t, r.do(signed(r.url, body, signature.Generate(), 0))[:3], "400")
	equal(t, r.post(body), "429 7200 a scripted answer")
	equal(t, r.Handled(), "")
	equal(t, r.post(body), "202")
	equal(t, r.post(body), "500 a scripted answer")
	r.Always(nil)
	equal(t, r.post(body), "204")
	equal(t, r.Handled(), "e1 card.updated\n")
}

func TestSetSecretsRotates(t *testing.T) {
	r := start(t, Config{})
	body, next := cardEvent("e1", "c1", 0, 1, ""), signature.Generate()
	equal(t, r.SetSecrets([]string{next.Reveal(), r.secret.Reveal()}), nil)
	equal(t, r.post(body), "204")
	equal(t, r.SetSecrets([]string{next.Reveal()}), nil)
	equal(t, r.post(body)[:3], "400")
	if r.SetSecrets(nil) == nil || r.SetSecrets([]string{"whsec_"}) == nil {
		t.Error("an empty secret was taken")
	}
	equal(t, r.do(signed(r.url, body, next, 0)), "204")
}

func TestStateIsTheNewestEventOfEachCardAsText(t *testing.T) {
	r := start(t, Config{})
	r.post(cardEvent("newer", "c1", 5, 2, `,"data":{"card":{"title":"Да\n\u001b[2J"}}`))
	r.post(cardEvent("tied", "c1", 5, 1, ""))
	r.post(cardEvent("older", "c1", 4, 3, ""))
	r.post(cardEvent("other", "c2", 0, 1, `,"data":{"card":[]}`))
	equal(t, r.State(), `c1 newer Да\n\x1b[2J`+"\nc2 other\n")
}

func TestTheStoreKeepsTheInboxAndItsQueue(t *testing.T) {
	path := filepath.Join(t.TempDir(), "inbox")
	asked := make(chan bool, 1)
	stuck := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { asked <- true; <-req.Context().Done() }))
	defer stuck.Close()
	first := start(t, Config{Store: path, API: API{URL: stuck.URL}})
	first.post(cardEvent("done", "c1", 0, 1, ""))
	first.post(cardEvent("waiting", "c2", 0, 2, `,"payload":"thin"`))
	<-asked
	first.Close()
	whole, _ := os.ReadFile(path)
	equal(t, os.WriteFile(path, append(whole, `{"key":"to`...), 0o600), nil)

	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		fmt.Fprintf(w, `{"title":%q}`, req.URL.Path+" "+req.Header.Get("Authorization"))
	}))
	defer api.Close()
	for range 2 {
		r := start(t, Config{Store: path, API: API{api.URL, "key"}})
		r.post(cardEvent("done", "c1", 0, 1, ""))
		r.awaitHandled("done card.updated\nwaiting card.updated\n")
		equal(t, r.State(), "c1 done\nc2 waiting /v1/cards/c2 Bearer key\n")
		r.Close()
	}
}

func TestAStoreTakesOneReceiverAtATime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "inbox")
	start(t, Config{Store: path})
	_, err := New(Config{Secrets: []string{signature.Generate().Reveal()}, Store: path})
	if err == nil || !strings.Contains(err.Error(), "another run is writing") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestAnotherFileIsNotTakenForAStore(t *testing.T) {
	for content, want := range map[string]string{"notes": "is not a store", storeHead + "oops\n{}\n": ":2: the store is damaged"} {
		path := filepath.Join(t.TempDir(), "file")
		equal(t, os.WriteFile(path, []byte(content), 0o600), nil)
		_, err := New(Config{Secrets: []string{signature.Generate().Reveal()}, Store: path})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		after, _ := os.ReadFile(path)
		equal(t, string(after), content)
	}
}

func TestReconcileReadsEveryPageAndNeedsTheSecret(t *testing.T) {
	pages := map[string]string{
		"":  `{"data":[` + cardEvent("e1", "c1", 1, 0, "") + `],"next_cursor":"2"}`,
		"2": `{"data":[` + cardEvent("e2", "c1", 2, 0, "") + `],"next_cursor":null}`,
	}
	feed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { fmt.Fprint(w, pages[req.FormValue("cursor")]) }))
	defer feed.Close()
	r := start(t, Config{})
	r.post(cardEvent("e1", "c1", 1, 7, ""))
	if _, err := Reconcile(t.Context(), API{URL: feed.URL}, r.url, signature.Generate().Reveal()); err == nil {
		t.Error("a page signed with another secret was taken")
	}
	for _, added := range []int{1, 0} {
		tally, err := Reconcile(t.Context(), API{URL: feed.URL}, r.url, r.secret.Reveal())
		equal(t, err, nil)
		equal(t, tally, Tally{Read: 2, New: added})
	}
	equal(t, r.State(), "c1 e2\n")
}

func TestNothingIsForgottenInALongRun(t *testing.T) {
	r := start(t, Config{})
	r.post(cardEvent("first", "c1", 5, 2, ""))
	for i := range 210_000 {
		id := strconv.Itoa(i)
		if _, err := r.inbox.add(&entry{Key: id, ID: id, Object: id}); err != nil {
			t.Fatal(err)
		}
	}
	r.post(cardEvent("first", "c1", 5, 2, ""))
	r.post(cardEvent("older", "c1", 4, 1, ""))
	equal(t, strings.Count(r.Handled(), "first"), 1)
	equal(t, strings.HasSuffix(r.State(), "c1 first\n"), true)
}

func TestSourcesAreKeptFromWebPages(t *testing.T) {
	for _, c := range []struct{ listen, host, origin, want string }{
		{"127.0.0.1:3000", "localhost:3000", "", "200"},
		{"127.0.0.1:3000", "[::1]:3000", "", "200"},
		{"127.0.0.1:3000", "localhost:3000", "https://page.example", "403"},
		{"127.0.0.1:3000", "localhost:3000", "null", "403"},
		{"127.0.0.1:3000", "page.example:3000", "", "403"},
		{"127.0.0.1:3000", "localhost.page.example", "", "403"},
		{"127.0.0.1:3000", "receiver:3000", "", "403"},
		{"0.0.0.0:3000", "receiver:3000", "", "200"},
		{"0.0.0.0:3000", "172.18.0.2:3000", "", "200"},
		{"0.0.0.0:3000", "receiver.default.svc.cluster.local", "", "200"},
		{"0.0.0.0:3000", "page.example", "", "403"},
		{"box.example:3000", "Box.Example:3000", "", "200"},
	} {
		r := start(t, Config{Address: c.listen})
		for _, path := range []string{"/handled", "/state"} {
			req, _ := http.NewRequest(http.MethodGet, r.url+path, nil)
			req.Host = c.host
			if c.origin != "" {
				req.Header.Set("Origin", c.origin)
			}
			if got := r.do(req); got[:3] != c.want {
				t.Errorf("%s %+v: got %s", path, c, got)
			}
		}
	}
}

func BenchmarkDelivery(b *testing.B) {
	r := start(b, Config{})
	data := `,"data":{"card":{"title":"Возврат","text":"` + strings.Repeat("text ", 80) + `"}}`
	for i := 0; b.Loop(); i++ {
		w := httptest.NewRecorder()
		r.ServeHTTP(w, signed(r.url, cardEvent(strconv.Itoa(i), "c1", 0, i, data), r.secret, 0))
		if w.Code != http.StatusNoContent {
			b.Fatal(w.Code)
		}
	}
}
