package check

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/internal/subject/stores"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// killable records its kills, as a real supervisor does.
type killable struct {
	subject.InProcess
	watch func(*record.Process)
}

func (k *killable) Watch(watch func(*record.Process)) { k.watch = watch }

func (k *killable) Stop(string, bool) bool {
	k.watch(&record.Process{Name: "receiver", Change: record.Killed})
	return true
}

// checkWithStrandedEvent keeps one event of crash/deploy from the receiver. If comesBack
// is set, it hands that over once the probe of the next stage has begun.
func checkWithStrandedEvent(t *testing.T, comesBack bool) *rig {
	r, requests := newRig(t), 0
	r.Subject.Processes = &killable{InProcess: func([]string) error { return nil }}
	var stranded *http.Request
	r.front = func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		body, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
		if requests++; requests == 20 {
			stranded = req.Clone(t.Context())
			return
		}
		if comesBack && stranded != nil && bytes.Contains(body, []byte("A title that goes on")) {
			next.ServeHTTP(httptest.NewRecorder(), stranded)
		}
		next.ServeHTTP(w, req)
	}
	r.check("crash/deploy", "body/long-values")
	return r
}

func TestTheNextStageGoesOnWhileAKillsEventIsAwaited(t *testing.T) {
	t.Parallel()
	if r := checkWithStrandedEvent(t, true); r.results["crash/deploy"].Status != record.Pass {
		t.Error(r)
	}
}

func TestAWaitThatWasLeftOpenStillEndsInAVerdict(t *testing.T) {
	t.Parallel()
	r := checkWithStrandedEvent(t, false)
	if got := outcomeOf(r.results["crash/deploy"]); got != "fail lost-in-crash" || r.results["body/long-values"].Status != record.Pass {
		t.Error(got, r)
	}
}

func TestAnEventThatIsKnownToBeLostIsReportedThoughAnotherIsAwaited(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Settle = 0 // only the default waits go by the stores
	r.Subject.Processes = &killable{InProcess: func([]string) error { return nil }}
	store := giveInbox(t, r)
	var mu sync.Mutex
	var playing string
	var late *http.Request
	requests := map[string]int{}
	r.sink = func(rec record.Record) error {
		mu.Lock()
		defer mu.Unlock()
		if p, ok := rec.(*record.Progress); ok && p.Stage == record.Began {
			playing = p.Scenario
		}
		// The event that was only stored is taken up once the other has been found nowhere.
		if left, ok := rec.(*record.Leftover); ok && left.Left == record.LeftNothing && late != nil {
			go r.receiver.ServeHTTP(httptest.NewRecorder(), late)
			late = nil
		}
		return nil
	}
	r.front = func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		body, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
		mu.Lock()
		defer mu.Unlock()
		if requests[playing]++; playing == "crash/deploy" && requests[playing] == 10 {
			return
		}
		store(req.Header.Get("webhook-id"))
		if playing == "crash/after-ack" && requests[playing] == 1 {
			late = req.Clone(t.Context())
			return
		}
		next.ServeHTTP(w, req)
	}
	r.check("crash/deploy", "crash/after-ack", "body/long-values")
	if lost := r.results["crash/deploy"]; lost == nil || lost.Status != record.Fail || r.results["crash/after-ack"].Status != record.Pass {
		t.Error(r)
	}
}

// giveInbox gives the rig a store, and returns what adds an event's id to it.
func giveInbox(t *testing.T, r *rig) (store func(id string)) {
	file := filepath.Join(t.TempDir(), "inbox.db")
	db, err := sqlite3.OpenFlags(file, sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	exec := func(statement string) {
		if err := db.Exec(statement); err != nil {
			t.Error(err)
		}
	}
	exec("pragma busy_timeout = 5000; pragma synchronous = off; create table inbox (n integer primary key, id text)")
	r.Subject.Stores = stores.Open(t.Context(), []stores.Config{{Name: "DB", File: file}})
	r.Subject.Files = []*subject.File{{Name: "DB"}}
	return func(id string) { exec("insert into inbox (id) values ('" + id + "')") }
}

func outcomeOf(result *record.Result) string {
	words := result.Status
	for _, f := range result.Findings {
		words += " " + f.Problem
	}
	return words
}
