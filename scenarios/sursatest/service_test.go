package sursatest_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/testserver"
	"github.com/sursa-sim/sursa-sim/scenarios/sursatest"
)

// announcer posts each new event to a chat, and then notes it as done. Without its
// lock, a copy that arrives during the call is posted too.
type announcer struct {
	verifier http.Handler
	chat     string
	locks    bool

	mu   sync.Mutex
	done sync.Map
}

func (a *announcer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	verified := httptest.NewRecorder()
	a.verifier.ServeHTTP(verified, r)
	var event struct{ ID string }
	if verified.Code/100 != 2 || json.Unmarshal(body, &event) != nil {
		w.WriteHeader(verified.Code)
		return
	}
	if a.locks {
		a.mu.Lock()
		defer a.mu.Unlock()
	}
	if _, isDone := a.done.Load(event.ID); isDone {
		return
	}
	answer, err := testserver.Client.Post(a.chat, "text/plain", strings.NewReader(event.ID))
	if err != nil || answer.Body.Close() != nil || answer.StatusCode != http.StatusOK {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	a.done.Store(event.ID, true)
}

func holdTheCall(t *testing.T, locks bool) {
	secret, chat := sursatest.Secret(), sursatest.NewService(t, "chat")
	handler := &announcer{verifier: newHandler(secret), chat: chat.URL, locks: locks}
	sursatest.Run(t, handler, secret, "testdata/held-call.yaml", sursatest.Outbound(chat))
	sursatest.Check(t, handler, secret, sursatest.Outbound(chat))
}

func TestALockOutlastsAHeldCall(t *testing.T) {
	t.Parallel()
	holdTheCall(t, true)
}

func TestAHeldCallForcesARace(t *testing.T) {
	t.Parallel()
	failed, out := failedSubtests(t, func() { holdTheCall(t, false) })
	if !slices.Equal(failed, []string{"held-call", "duplicate/concurrent"}) || !strings.Contains(out, "POST chat") {
		t.Error(out)
	}
}
