package scenarios

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/receiver"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/signature"
	"github.com/sursa-sim/sursa-sim/sender/wire"
)

// rig is the reference receiver on a real port, with both sources.
type rig struct {
	Options
	tb       testing.TB
	receiver *receiver.Receiver
	config   sender.Config
	// front, if set, gets each request first.
	front func(w http.ResponseWriter, req *http.Request, next http.Handler)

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
	r.Target, _ = wire.ParseTarget(server.URL + "/sursa")
	r.Handled = func(context.Context) (string, error) { return r.receiver.Handled(), nil }
	r.State = func(context.Context) (string, error) { return r.receiver.State(), nil }
	return r
}

// The rig is a Process whose restart only changes the secrets.
func (r *rig) Start(_ context.Context, secrets ...string) error {
	return r.receiver.SetSecrets(secrets)
}
func (r *rig) Kill() error    { return nil }
func (r *rig) Output() string { return "" }

func (r *rig) play(play func(*Runner, context.Context, *sender.Engine, []*Scenario) error, all ...*Scenario) error {
	runner := NewRunner(r.Options)
	r.results, r.attempts = map[string]*record.Result{}, nil
	r.config.Sink = func(rec record.Record) error {
		switch rec := rec.(type) {
		case *record.Result:
			r.results[rec.ID] = rec
		case *record.Attempt:
			r.attempts = append(r.attempts, rec)
		}
		return runner.Record(rec)
	}
	engine := sender.New(context.Background(), r.config)
	defer engine.Close()
	defer runner.Summarise(&r.summary)
	return play(runner, context.Background(), engine, all)
}

func (r *rig) run(source string) *record.Result {
	r.tb.Helper()
	sc, err := Library{}.Parse("test.yaml", []byte(source))
	if err == nil {
		err = r.play((*Runner).Run, sc)
	}
	if err != nil {
		r.tb.Fatal(err)
	}
	return r.results[sc.ID]
}

func (r *rig) check(only ...string) {
	r.tb.Helper()
	var probes []*Scenario
	if len(only) == 0 {
		only = ProbeIDs()
	}
	for _, id := range only {
		sc, err := r.Probe(id)
		if err != nil {
			r.tb.Fatal(err)
		}
		probes = append(probes, sc)
	}
	if err := r.play((*Runner).Check, probes...); err != nil {
		r.tb.Fatal(err)
	}
}
