package subject

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sursa-sim/sursa-sim/sender"
)

// httpStandIn returns a stand-in, and what posts to it and tells the answer.
func httpStandIn(t *testing.T) (Outbound, func(body string, header ...string) string) {
	target := closedTarget(t)
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return open(t, Config{Outbound: []string{target.Port}}).Outbound[0], func(body string, header ...string) string {
		request, _ := http.NewRequest(http.MethodPost, "http://127.0.0.1:"+target.Port+"/T0/private?x=1", strings.NewReader(body))
		if header != nil {
			request.Header.Set(header[0], header[1])
		}
		response, err := client.Do(request)
		if err != nil {
			return "closed"
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return strings.TrimSpace(fmt.Sprintf("%d %s %s", response.StatusCode, text, response.Header.Get("Retry-After")))
	}
}

func TestAStandInsAnswers(t *testing.T) {
	outbound, post := httpStandIn(t)
	if got := post(""); got != `200 {"ok":true}` {
		t.Error(got)
	}
	calls := make(chan Call, 1)
	for _, c := range []struct {
		answer sender.Answer
		broken bool
		want   string
	}{
		{sender.Answer{Status: 429, RetryAfter: 2 * time.Second}, false, `429 {"ok":false} 2`},
		{sender.Answer{}, false, "closed"},
		{sender.Answer{Status: 200}, true, `503 {"ok":false}`},
		{sender.Answer{Status: 201}, false, `201 {"ok":true}`},
	} {
		outbound.Serve(func(call Call) sender.Answer {
			calls <- call
			return c.answer
		})
		outbound.Mend()
		if c.broken {
			outbound.Break()
		}
		if got := post("hello", "Idempotency-Key", "k1"); got != c.want {
			t.Errorf("%s, want %s", got, c.want)
		}
		call := <-calls
		want := Call{Method: "POST", Address: "/T0/private?x=1", Headers: call.Headers, Body: "hello", IdempotencyKey: "k1", Broken: c.broken}
		if !cmp.Equal(call, want) || !strings.Contains(call.Headers, "Idempotency-Key: k1") {
			t.Errorf("%+v", call)
		}
	}
}

func TestACallsBody(t *testing.T) {
	outbound, post := httpStandIn(t)
	bodies := make(chan string, 1)
	outbound.Serve(func(call Call) sender.Answer {
		bodies <- call.Body
		return sender.Answer{Status: 200}
	})
	large := strings.Repeat("x", maxCallBody+10)
	var zipped bytes.Buffer
	w, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed)
	_, _ = io.WriteString(w, large)
	_ = w.Close()
	for encoding, body := range map[string]string{"identity": large, "gzip": zipped.String()} {
		answer := post(body, "Content-Encoding", encoding)
		if got := <-bodies; got != large[:maxCallBody] || !strings.HasPrefix(answer, "200") {
			t.Errorf("%s: %d bytes, and the answer %s", encoding, len(got), answer)
		}
	}
}

func TestIDsAreFoundInEncodedBodies(t *testing.T) {
	encode := base64.StdEncoding.EncodeToString
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	fmt.Fprintf(w, `{"id":%q}`, eventID)
	_ = w.Close()
	inLines := encode([]byte(strings.Repeat("?", 50) + eventID + " and more"))
	for name, body := range map[string]string{
		"gzip":            zipped.String(),
		"form":            "a=b&text=" + strings.ReplaceAll(eventID, "_", "%5F"),
		"gzip in JSON":    `{"Data":"` + strings.ReplaceAll(encode(zipped.Bytes()), "/", `\/`) + `"}`,
		"a mail's part":   "Raw=" + url.QueryEscape(encode([]byte("Subject: a\r\n\r\n"+inLines[:76]+"\r\n"+inLines[76:]))),
		"a mail's breaks": encode([]byte("Subject: a\r\n\r\n" + eventID[:5] + "=\r\n" + eventID[5:])),
	} {
		if got := readable([]byte(body)); !strings.Contains(got, eventID) {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestRulingsOnACall(t *testing.T) {
	for _, c := range []struct {
		rule         func(int) Ruling
		answer, want string
	}{
		{cutAt(1), "closed", "[] failed=true"},
		{cutAt(2), "closed", "[false] failed=false"},
		{func(call int) Ruling { return map[int]Ruling{1: Refuse}[call] }, `503 {"ok":false}`, "[true] failed=true"},
	} {
		outbound, post := httpStandIn(t)
		var broken []bool
		outbound.Serve(func(call Call) sender.Answer {
			broken = append(broken, call.Broken)
			return sender.Answer{Status: 200}
		})
		calls := listened(outbound, c.rule)
		answer := post(eventID)
		last := strings.Fields(calls()[1])
		if got := fmt.Sprint(broken, " ", last[len(last)-1]); answer != c.answer || got != c.want {
			t.Errorf("%s and %s, want %s and %s", answer, got, c.answer, c.want)
		}
	}
}

func TestTheWordsOfACallShowNoCredential(t *testing.T) {
	base, _ := url.Parse("https://localhost/hooks/hunter")
	shapes := map[string]bool{}
	for _, c := range []struct {
		base       *url.URL
		path, want string
	}{
		{base, "/hooks/hunter?key=hunter", "POST CHAT"},
		{base, "/hooks/hunter/cards/card_1f/comments", "POST CHAT /cards/?/comments"},
		{new(url.URL), "/bot1:hunter-2/sendMessage", "POST CHAT /?/sendMessage"},
		{base, "/other/hunter", "POST CHAT"},
		{nil, "/hooks/hunter", "POST CHAT"},
	} {
		shape, words := httpService{standIn: &standIn{name: "CHAT"}, base: c.base}.describe(httptest.NewRequest(http.MethodPost, c.path, nil), nil)
		if words != c.want || shapes[shape] || strings.Contains(shape, "hunter") {
			t.Errorf("%s: %s, %s", c.path, shape, words)
		}
		shapes[shape] = true
	}
}

func TestCallsArePassedOnToAMock(t *testing.T) {
	var reached atomic.Int32
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reached.Add(1)
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, r.RequestURI)
	}))
	defer mock.Close()
	o := open(t, Config{Exec: "true", Outbound: []string{"SEARCH=" + mock.URL + "/v2"}, Set: []string{"SEARCH=https://search.invalid/v1"}})
	address := o.environment.addresses("receiver")["SEARCH"] + "/cards?a=b"
	if got, err := get(address); got != "/v2/cards?a=b" {
		t.Errorf("%s, %v", got, err)
	}
	o.Outbound[0].Break()
	if got, _ := get(address); got != `{"ok":false}` || reached.Load() != 1 {
		t.Errorf("while broken: %s, and the mock has had %d", got, reached.Load())
	}
}

func TestAMockMustBeLocal(t *testing.T) {
	// This name would lead nowhere even if the guard broke.
	_, err := tryOpen(t, Config{Exec: "true", Resolver: farAway{}, Outbound: []string{"A=http://me:hunter2@mock.invalid"}})
	if err == nil || !strings.Contains(err.Error(), "another machine") || strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
}
