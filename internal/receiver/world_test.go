package receiver

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// world is a receiver with a store, and stand-ins for Sursa's API and a chat service.
type world struct {
	*rig
	config Config

	mu       sync.Mutex
	sequence int
	feed     []*sample
	// failures are the statuses of the next calls to the API or the chat.
	failures []int
	calls    []string
}

// sample is an event. Its id is also its title, unless its card says otherwise.
type sample struct {
	id, kind, object string
	created          time.Time
	sequence         int
	card             map[string]any
	thin, deleted    bool
}

func newWorld(t *testing.T, config Config) *world {
	w := &world{config: config}
	server := httptest.NewServer(w)
	t.Cleanup(server.Close)
	w.config.API = API{URL: server.URL}
	if config.Chat != "" {
		w.config.Chat = server.URL + config.Chat
	}
	if config.Database == "" {
		w.config.Store = filepath.Join(t.TempDir(), "inbox")
	}
	w.rig = start(t, w.config)
	return w
}

func (w *world) ServeHTTP(out http.ResponseWriter, req *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.failures) > 0 {
		out.WriteHeader(w.failures[0])
		w.failures = w.failures[1:]
		return
	}
	switch req.URL.Path {
	case "/chat":
		body, _ := io.ReadAll(req.Body)
		w.calls = append(w.calls, req.Header.Get("Idempotency-Key")+" "+string(body))
	case "/v1/webhook-events":
		since, _ := time.Parse(time.RFC3339, req.FormValue("created_since"))
		page := []map[string]any{}
		for _, s := range w.feed {
			if !s.created.Before(since) {
				page = append(page, s.inFeed())
			}
		}
		_ = json.NewEncoder(out).Encode(map[string]any{"data": page})
	default:
		for _, s := range slices.Backward(w.feed) {
			if s.object == path.Base(req.URL.Path) && !s.deleted {
				_ = json.NewEncoder(out).Encode(s.card)
				return
			}
		}
		http.NotFound(out, req)
	}
}

func (w *world) failNext(statuses ...int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.failures = statuses
}

var longAgo = time.Now().Add(-time.Hour).Truncate(time.Second)

// event adds an event to the feed, dated some seconds after longAgo.
func (w *world) event(id, kind, object string, second int, edits ...func(*sample)) *sample {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sequence++
	s := &sample{
		id: id, kind: kind, object: object, created: longAgo.Add(time.Duration(second) * time.Second), sequence: w.sequence,
		card: map[string]any{"title": id, "status": "published", "author": map[string]any{"name": "A"}},
	}
	for _, edit := range edits {
		edit(s)
	}
	w.feed = append(w.feed, s)
	return s
}

func thin(s *sample) { s.thin = true }

func field(name string, value any) func(*sample) { return func(s *sample) { s.card[name] = value } }

func (s *sample) inFeed() map[string]any {
	objectType, _, _ := strings.Cut(s.kind, ".")
	return map[string]any{
		"id": s.id, "type": s.kind, "created_at": s.created,
		"object": map[string]any{"type": objectType, "id": s.object}, "data": map[string]any{objectType: s.card},
	}
}

func (s *sample) body() string {
	fields := s.inFeed()
	fields["sequence"] = s.sequence
	if s.thin {
		fields["payload"] = "thin"
		delete(fields, "data")
	}
	body, _ := json.Marshal(fields)
	return string(body)
}

// deliver returns the status of the last event's answer.
func (w *world) deliver(events ...*sample) (status string) {
	for _, s := range events {
		status = w.post(s.body())[:3]
	}
	return status
}

// handOver delivers with no socket, whose round trip can take longer than a job on a busy machine.
func (w *world) handOver(s *sample) (status int) {
	answer := httptest.NewRecorder()
	w.Receiver.ServeHTTP(answer, signed(w.url, s.body(), w.secret, 0))
	return answer.Code
}

// deliverInHalves splits the body inside its first non-ASCII character.
func (w *world) deliverInHalves(s *sample) {
	body := s.body()
	middle := strings.IndexFunc(body, func(c rune) bool { return c > 127 }) + 1
	req := signed(w.url, body, w.secret, 0)
	req.Body = io.NopCloser(io.MultiReader(strings.NewReader(body[:middle]), strings.NewReader(body[middle:])))
	w.Receiver.ServeHTTP(httptest.NewRecorder(), req)
}

func (w *world) reconcile() error {
	_, err := Reconcile(w.t.Context(), w.config.API, w.url, w.secret.Reveal())
	return err
}

// idle waits until the worker has no job, and reports false if it stays busy.
func (w *world) idle() bool {
	patience := 20 * time.Second
	if slices.Contains(w.config.Flaws, "retries-404") || slices.Contains(w.config.Flaws, "never-reconnects") {
		patience = 200 * time.Millisecond // these never finish
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if !w.isBusy() {
			return true
		}
	}
	return false
}

func (w *world) isBusy() bool {
	w.inbox.mu.Lock()
	defer w.inbox.mu.Unlock()
	return !w.inbox.started || len(w.inbox.jobs) > 0
}

func (w *world) handledOnce(ids ...string) bool {
	w.idle()
	handled := "\n" + w.Handled()
	return !slices.ContainsFunc(ids, func(id string) bool { return strings.Count(handled, "\n"+id+" ") != 1 })
}

// heldTitle returns the last word of card c's line in the state, or "none".
func (w *world) heldTitle() string {
	w.idle()
	var title string
	for line := range strings.Lines(w.State()) {
		if words := strings.Fields(line); words[0] == "c" {
			title = words[len(words)-1]
		}
	}
	return cmp.Or(title, "none")
}

func (w *world) restart() {
	w.Close()
	w.rig = start(w.t, w.config)
}

// killAfter restarts the receiver with the first lines of its store, as if it
// had been killed after writing them.
func (w *world) killAfter(lines int) {
	w.Close()
	whole, _ := os.ReadFile(w.config.Store)
	kept := slices.Collect(strings.Lines(string(whole)))
	equal(w.t, os.WriteFile(w.config.Store, []byte(strings.Join(kept[:min(lines, len(kept))], "")), 0o600), nil)
	w.rig = start(w.t, w.config)
}

// breaker stands before a database, and withholds one message of the traffic.
type breaker struct {
	mu sync.Mutex
	// countdown is the number of the message, in either direction, to withhold.
	countdown int
	// staysDown refuses all traffic after that message, until it is cleared.
	staysDown, fired bool
}

func (b *breaker) set(countdown int, staysDown bool) (fired bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	fired = b.fired
	b.countdown, b.staysDown, b.fired = countdown, staysDown, false
	return fired
}

func (b *breaker) hasFired() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.fired
}

func (b *breaker) passes() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.countdown--
	b.fired = b.fired || b.countdown == 0
	return b.countdown != 0 && (!b.fired || !b.staysDown)
}

func (b *breaker) relay(from, to io.ReadWriteCloser) {
	defer from.Close()
	defer to.Close()
	message := make([]byte, 64<<10)
	for {
		n, err := from.Read(message)
		if err != nil || !b.passes() {
			return
		}
		_, _ = to.Write(message[:n])
	}
}
