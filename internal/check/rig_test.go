package check

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/receiver"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const controlID = "delivery/genuine"

// rig is the reference receiver on a real port, with both sources.
type rig struct {
	Options
	tb       testing.TB
	receiver *receiver.Receiver
	config   sender.Config
	// front, if set, gets each request first.
	front func(w http.ResponseWriter, req *http.Request, next http.Handler)
	// sink, if set, takes every record too.
	sink record.Sink

	results  map[string]*record.Result
	attempts []*record.Attempt
	summary  record.Summary
}

func newRig(tb testing.TB, flaws ...string) *rig {
	r := &rig{tb: tb}
	r.Secret, r.Settle = signature.Generate(), 300*time.Millisecond
	var err error
	if r.receiver, err = receiver.New(receiver.Config{Secrets: []string{r.Secret.Reveal()}, Flaws: flaws}); err != nil {
		tb.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if r.front != nil {
			r.front(w, req, r.receiver)
			return
		}
		r.receiver.ServeHTTP(w, req)
	}))
	tb.Cleanup(func() { server.CloseClientConnections(); server.Close(); r.receiver.Close() })
	r.Subject.Target, _ = wire.ParseTarget(server.URL + "/sursa")
	r.Subject.Handled, r.Subject.State = subject.TextSource(r.receiver.Handled), subject.TextSource(r.receiver.State)
	return r
}

// failingSource is one that cannot be read.
type failingSource func() error

func (fail failingSource) Read(context.Context, func(io.Reader, bool) error) error { return fail() }

func (r *rig) play(play func(*Suite) error) error {
	suite, err := New(r.Options)
	if err != nil {
		return err
	}
	r.results, r.attempts = map[string]*record.Result{}, nil
	r.config.Sink = func(rec record.Record) error {
		switch rec := rec.(type) {
		case *record.Result:
			if r.results[rec.ID] != nil {
				r.tb.Errorf("%s has two results", rec.ID)
			}
			r.results[rec.ID] = rec
		case *record.Attempt:
			r.attempts = append(r.attempts, rec)
		}
		if r.sink != nil {
			_ = r.sink(rec)
		}
		return suite.Record(rec)
	}
	engine := sender.New(context.Background(), r.config)
	defer engine.Close()
	defer suite.Summarise(&r.summary)
	suite.Attach(engine)
	return play(suite)
}

func (r *rig) parse(source string) *scenarios.Scenario {
	r.tb.Helper()
	sc, err := r.Parse("test.yaml", []byte(source))
	if err != nil {
		r.tb.Fatal(err)
	}
	return sc
}

func (r *rig) tryRun(all ...*scenarios.Scenario) error {
	return r.play(func(s *Suite) error { return s.Run(context.Background(), all) })
}

func (r *rig) run(source string) *record.Result {
	r.tb.Helper()
	sc := r.parse(source)
	if err := r.tryRun(sc); err != nil {
		r.tb.Fatal(err)
	}
	return r.results[sc.ID]
}

func (r *rig) tryCheck(only ...string) error {
	all, err := r.Probes()
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(sc *scenarios.Scenario) bool {
		return len(only) > 0 && !slices.Contains(only, sc.ID)
	})
	return r.play(func(s *Suite) error { return s.Check(context.Background(), all, chosen) })
}

func (r *rig) check(only ...string) {
	r.tb.Helper()
	if err := r.tryCheck(only...); err != nil {
		r.tb.Fatal(err)
	}
}

func (r *rig) withStatus(status string) []string {
	return slices.DeleteFunc(scenarios.ProbeIDs(), func(id string) bool { return r.results[id] == nil || r.results[id].Status != status })
}

func (r *rig) String() string {
	var b strings.Builder
	for _, id := range slices.Concat(r.withStatus(record.Fail), r.withStatus(record.Warn)) {
		b.WriteString("\n" + r.results[id].Status + " " + id + ": " + r.results[id].Cause)
	}
	return r.summary.Verdict + b.String()
}
