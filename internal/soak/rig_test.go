package soak

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/backlog"
	"github.com/sursa-sim/sursa-sim/internal/check"
	"github.com/sursa-sim/sursa-sim/internal/receiver"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// rig is the reference receiver on a real port. A restart reads its store afresh.
type rig struct {
	check.Options
	t      *testing.T
	config receiver.Config
	// hurried keeps the usual limits on time, so that the machine's speed matters.
	hurried bool
	// refuse, if set, may give a status for the nth request since the start.
	refuse   func(n int64) int
	requests atomic.Int64
	current  atomic.Pointer[receiver.Receiver]
	// watch, if set, sees every record.
	watch   func(record.Record)
	folder  string
	results []*record.Result
	summary record.Summary
}

func newRig(t *testing.T, config receiver.Config) *rig {
	r := &rig{t: t, config: config, folder: filepath.Join(t.TempDir(), "sursa")}
	r.config.Store = filepath.Join(t.TempDir(), "inbox.jsonl")
	// The receiver works before it answers, so nothing has to be waited for.
	r.Catalog, r.Secret, r.Settle = fixtures.Builtin(), signature.Generate(), 20*time.Millisecond
	if err := r.start([]string{r.Secret.Reveal()}); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if r.refuse != nil {
			if status := r.refuse(r.requests.Add(1)); status != 0 {
				w.WriteHeader(status)
				return
			}
		}
		r.current.Load().ServeHTTP(w, req)
	}))
	t.Cleanup(func() { server.Close(); r.current.Load().Close() })
	r.Subject.Target, _ = wire.ParseTarget(server.URL + "/sursa")
	r.Subject.Handled = subject.TextSource(func() string { return r.current.Load().Handled() })
	r.Subject.State = subject.TextSource(func() string { return r.current.Load().State() })
	r.Subject.Processes = subject.InProcess(r.start)
	return r
}

func (r *rig) start(secrets []string) error {
	if old := r.current.Load(); old != nil {
		old.Close()
	}
	r.config.Secrets = secrets
	fresh, err := receiver.New(r.config)
	r.current.Store(fresh)
	r.requests.Store(0)
	return err
}

func (r *rig) play(ctx context.Context, sink record.Sink, play func(*check.Suite) error) error {
	suite, err := check.New(r.Options)
	if err != nil {
		return err
	}
	r.results = nil
	var meter backlog.Meter
	engine := sender.New(ctx, sender.Config{Sink: record.Tee(suite.Record, sink, func(rec record.Record) error {
		meter.Add(rec)
		if result, ok := rec.(*record.Result); ok {
			r.results = append(r.results, result)
		}
		if r.watch != nil {
			r.watch(rec)
		}
		return nil
	})})
	suite.Attach(engine)
	err = play(suite)
	engine.Close()
	suite.Summarise(&r.summary)
	r.summary.Backlog = meter.Largest()
	return err
}

func (r *rig) trySoak(ctx context.Context, length time.Duration) error {
	s := New(Options{For: length, Seed: 1, Folder: r.folder, Repeat: func(file string) string { return "run " + file }})
	if !r.hurried {
		s.leastForBacklog, s.forShrinking = 5*time.Minute, 5*time.Minute
	}
	return r.play(ctx, s.Record, func(suite *check.Suite) error { return s.Run(ctx, suite) })
}

func (r *rig) soak(length time.Duration) {
	r.t.Helper()
	if err := r.trySoak(r.t.Context(), length); err != nil {
		r.t.Fatal(err)
	}
}

// saved returns the one failure, and the text of its file.
func (r *rig) saved() (*record.Result, string) {
	r.t.Helper()
	if r.summary.Verdict != record.VerdictFailed || r.summary.Results.Fail != 1 {
		r.t.Fatalf("%+v", r.summary)
	}
	for _, result := range r.results {
		if result.Status != record.Fail {
			continue
		}
		source, err := os.ReadFile(result.File)
		if err != nil || result.Repeat != "run "+result.File {
			r.t.Fatal(err, result.Repeat)
		}
		return result, string(source)
	}
	return nil, ""
}

func (r *rig) run(file string) *record.Result {
	r.t.Helper()
	all, err := r.Load(file)
	if err == nil {
		err = r.play(r.t.Context(), record.Tee(), func(suite *check.Suite) error { return suite.Run(r.t.Context(), all) })
	}
	if err != nil {
		r.t.Fatal(err)
	}
	return r.results[0]
}

func (r *rig) notes() string { return strings.Join(r.summary.Notes, "\n") }

func actions(t *testing.T, source string) string {
	sc, err := scenarios.Library{}.Parse("saved.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	for _, step := range sc.Steps {
		words = append(words, string(step.Action))
	}
	return strings.Join(words, " ")
}
