package api

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

// The server is stopped while its n-th request is in flight, for every n. The
// receiver must get the same requests as with no stop.
func TestInjectionsGoOnAfterARestartAtAnyPoint(t *testing.T) {
	for _, inject := range []string{`"duplicate","reorder","stale","future","forged","lost-answer"`, `"reorder"`, `"reorder=0.5","duplicate=0.5"`} {
		want := requestsWithAStop(t, inject, -1)
		for n := range want {
			if got := requestsWithAStop(t, inject, n); strings.Join(got, "\n") != strings.Join(want, "\n") {
				t.Fatalf("%s, stopped at request %d:\n%q\nwant\n%q", inject, n, got, want)
			}
		}
	}
}

func requestsWithAStop(t *testing.T, inject string, stopAt int) []string {
	hanging, arrived := make(chan struct{}), make(chan string, 100)
	turns := make(chan bool, 100)
	for n := range cap(turns) {
		turns <- n == stopAt
	}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		if <-turns {
			close(hanging)
			<-req.Context().Done()
			return
		}
		arrived <- fmt.Sprint(answer{body: string(body)}.at("type"), " attempt ", req.Header.Get("X-KB-Attempt"))
	}))
	defer receiver.Close()

	s := setup{db: filepath.Join(t.TempDir(), "db")}
	r := start(t, s)
	r.register(receiver.URL, "")
	r.trigger(`{"events":["card.published","card.updated","card.verified","card.archived","question.unanswered"],"inject":[` + inject + `]}`)
	if stopAt >= 0 {
		go r.send("POST /sim/clock", `{"advance":"1h"}`)
		<-hanging
		r.engine.Close()
		_ = r.server.http.Close() // or a connection that is still being made delays the stop
		_ = r.stop()
		r = start(t, s)
	}
	r.advance("1h")
	_ = r.stop()
	var requests []string
	for len(arrived) > 0 {
		requests = append(requests, <-arrived)
	}
	return requests
}
