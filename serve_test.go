//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/testserver"
)

const servedKey = "key-of-the-serve-tests"

// served is a running `sursa-sim serve`.
type served struct {
	*exec.Cmd
	t        *testing.T
	url      string
	messages *bufio.Reader
}

// startServe runs the server in dir, after a shell prelude, on a free port.
func startServe(t *testing.T, dir, prelude, flags string) *served {
	t.Helper()
	s := &served{Cmd: exec.CommandContext(t.Context(), "sh", "-c", prelude+"exec sursa-sim serve --listen 127.0.0.1:0 --quiet "+flags), t: t}
	if s.Err != nil {
		t.Skip("needs sh")
	}
	s.Dir, s.Env = dir, append(os.Environ(), "SURSA_ADMIN_KEY="+servedKey, "SURSA_SIM_TO=", "SURSA_WEBHOOK_SECRET="+testSecret)
	stderr, err := s.StderrPipe()
	if err != nil || s.Start() != nil {
		t.Fatal("cannot start the server", err)
	}
	s.messages = bufio.NewReader(stderr)
	first, _ := s.messages.ReadString('\n')
	if s.url = regexp.MustCompile(`http://\S+`).FindString(first); s.url == "" {
		t.Fatalf("the server said: %s", first)
	}
	return s
}

// ends waits for an exit code and a message that holds the words.
func (s *served) ends(code int, words string) {
	s.t.Helper()
	said, _ := io.ReadAll(s.messages)
	if got := exitCode(s.Wait()); got != code || !strings.Contains(string(said), words) {
		s.t.Fatalf("exit code %d, want %d with %q\n%s", got, code, words, said)
	}
}

func (s *served) signal(signal syscall.Signal) *served {
	if err := s.Process.Signal(signal); err != nil {
		s.t.Fatal(err)
	}
	return s
}

type servedList struct {
	Data       []struct{ ID string }
	NextCursor string `json:"next_cursor"`
	Secret     string
	Pending    int
}

func (l servedList) ids() (ids []string) {
	for _, item := range l.Data {
		ids = append(ids, item.ID)
	}
	return ids
}

// call returns an error unless the whole of a 2xx arrives.
func (s *served) call(method, path, body string) (answer servedList, err error) {
	req, _ := http.NewRequest(method, s.url+path, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+servedKey)
	resp, err := testserver.Client.Do(req)
	if err != nil {
		return answer, err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		text, _ := io.ReadAll(resp.Body)
		return answer, fmt.Errorf("%s: %s", resp.Status, text)
	}
	return answer, json.NewDecoder(resp.Body).Decode(&answer)
}

func (s *served) must(method, path, body string) servedList {
	s.t.Helper()
	answer, err := s.call(method, path, body)
	if err != nil {
		s.t.Fatal(err)
	}
	return answer
}

func (s *served) feed() (ids []string) {
	for cursor := ""; ; {
		page := s.must("GET", "/v1/webhook-events?limit=1000&cursor="+cursor, "")
		if ids, cursor = append(ids, page.ids()...), page.NextCursor; cursor == "" {
			return ids
		}
	}
}

// flood triggers events from several clients until the server stops taking
// them, and returns those that it acknowledged.
func (s *served) flood(meanwhile func()) (accepted []string) {
	var mu sync.Mutex
	var clients sync.WaitGroup
	first := make(chan struct{})
	began := sync.OnceFunc(func() { close(first) })
	for range 3 {
		clients.Go(func() {
			defer began()
			for {
				answer, err := s.call("POST", "/sim/events", `{"events":["card.published","card.updated"]}`)
				mu.Lock()
				if err == nil {
					accepted = append(accepted, answer.ids()...)
				}
				mu.Unlock()
				if began(); err != nil {
					return
				}
			}
		})
	}
	<-first
	meanwhile()
	clients.Wait()
	return accepted
}

// ledger is a receiver that verifies with the Standard Webhooks library.
type ledger struct {
	*httptest.Server
	mu     sync.Mutex
	secret string
	ids    []string
}

func newLedger(t *testing.T) *ledger {
	l := &ledger{secret: testSecret}
	l.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return // the sender was killed
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		secret, _ := signature.Parse(l.secret)
		if verifier, _ := webhooks.NewWebhook(secret.Standard()); verifier.Verify(body, req.Header) != nil {
			t.Errorf("a request that does not verify: %v", req.Header)
			w.WriteHeader(http.StatusBadRequest)
		}
		l.ids = append(l.ids, req.Header.Get("webhook-id"))
	}))
	t.Cleanup(l.Close)
	return l
}

// lostNothing checks that the feed holds all that was accepted, and that each
// receiver got the feed in order, with at most one repeat for each stop.
func (s *served) lostNothing(accepted []string, stops int, receivers ...*ledger) {
	s.t.Helper()
	if pending := s.must("POST", "/sim/clock", `{"advance":"0"}`).Pending; pending > 0 || len(accepted) == 0 {
		s.t.Errorf("%d deliveries are pending, of %d events", pending, len(accepted))
	}
	feed := s.feed()
	sorted := slices.Sorted(slices.Values(feed))
	for _, id := range accepted {
		if _, ok := slices.BinarySearch(sorted, id); !ok {
			s.t.Fatalf("%s was accepted and is lost", id)
		}
	}
	for _, l := range receivers {
		l.mu.Lock()
		// A killed sender's last request may be read after its successor's first.
		seen := map[string]bool{}
		once := slices.DeleteFunc(slices.Clone(l.ids), func(id string) bool { defer func() { seen[id] = true }(); return seen[id] })
		if repeats := len(l.ids) - len(once); !slices.Equal(once, feed) || repeats > stops {
			s.t.Errorf("%d of %d events arrived, in order: %t, with %d repeats", len(once), len(feed), slices.Equal(once, feed), repeats)
		}
		l.mu.Unlock()
	}
	s.signal(syscall.SIGTERM).ends(0, "with 0 pending deliveries")
}

func TestTwentyKillsUnderLoadLoseNoAcceptedEvent(t *testing.T) {
	t.Parallel()
	dir, given, registered, random := t.TempDir(), newLedger(t), newLedger(t), rand.New(rand.NewPCG(1, 2))
	flags := "--db db --to " + given.URL
	const kills = 20
	var accepted []string
	for round := range kills {
		s := startServe(t, dir, "", flags)
		if round == 0 {
			secret := s.must("POST", "/v1/webhooks", `{"url":"`+registered.URL+`"}`).Secret
			registered.mu.Lock()
			registered.secret = secret
			registered.mu.Unlock()
		}
		some := s.flood(func() {
			time.Sleep(time.Duration(random.IntN(30_000)) * time.Microsecond)
			s.signal(syscall.SIGKILL)
		})
		s.ends(-1, "")
		accepted = append(accepted, some...)
	}
	startServe(t, dir, "", flags).lostNothing(accepted, kills, given, registered)
}

func TestASignalStopsTheServerAndLosesNothing(t *testing.T) {
	t.Parallel()
	for signal, code := range map[syscall.Signal]int{syscall.SIGTERM: 0, syscall.SIGINT: 130} {
		dir, receiver := t.TempDir(), newLedger(t)
		flags := "--db db --to " + receiver.URL
		s := startServe(t, dir, "", flags)
		accepted := s.flood(func() { s.signal(signal) })
		s.ends(code, "Everything is kept in db")
		startServe(t, dir, "", flags).lostNothing(accepted, 1, receiver)
	}
}

func TestAFullDiskStopsTheServerAndLosesNothing(t *testing.T) {
	t.Parallel()
	dir, receiver := t.TempDir(), newLedger(t)
	flags := "--db db --to " + receiver.URL
	s := startServe(t, dir, "ulimit -f 600; ", flags)
	accepted := s.flood(func() {})
	s.ends(2, "cannot write the database db")
	startServe(t, dir, "", flags).lostNothing(accepted, 1, receiver)
}
