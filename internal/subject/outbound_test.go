package subject

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sursa-sim/sursa-sim/sender"
)

// httpStandIn returns a stand-in, and what posts to it and tells the answer.
func httpStandIn(t *testing.T) (Outbound, func(body string, header ...string) string) {
	target, err := FreeTarget()
	if err != nil {
		t.Fatal(err)
	}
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

func TestThePointsOfACall(t *testing.T) {
	outbound, post := httpStandIn(t)
	calls := make(chan Call, 2)
	outbound.Serve(func(call Call) sender.Answer {
		calls <- call
		return sender.Answer{Status: 200}
	})
	command := "POST " + outbound.Name()
	want := []Point{{Named: true, Before: command}, {Reply: true, After: command}}
	for at := 1; at <= 2; at++ {
		trace := outbound.Trace(Aim{Words: []string{eventID}, At: at, Strike: func(Point) {}})
		answer := post(eventID)
		trace.End()
		if diff := cmp.Diff(want[:at], trace.Points()); diff != "" || answer != "closed" || len(calls) != at-1 {
			t.Errorf("at %d: %s, %d calls\n%s", at, answer, len(calls), diff)
		}
	}
}
