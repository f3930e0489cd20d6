// Package sursatest tests a webhook handler against Sursa's sender from go test.
//
//	func TestWebhook(t *testing.T) {
//		secret := sursatest.Secret()
//		sursatest.Check(t, NewHandler(secret), secret)
//	}
//
// The handler is served on a loopback port, so it meets real connections.
package sursatest

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/check"
	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Secret returns a new secret in Sursa's form.
func Secret() string { return signature.Generate().Reveal() }

// Option changes a setting.
type Option func(*settings)

type settings struct {
	check.Options
	path, fixtures string
	skip           []string
	seed           uint64
}

// Path sets the path that is posted to. The default is /sursa.
func Path(path string) Option { return func(s *settings) { s.path = path } }

// Handled gives the text in which an event's id or title appears each time it was handled.
func Handled(read func() string) Option {
	return func(s *settings) { s.Subject.Handled = subject.TextSource(read) }
}

// State gives the text that shows each card's current title or event id.
func State(read func() string) Option {
	return func(s *settings) { s.Subject.State = subject.TextSource(read) }
}

// Once says how often one handling shows in Handled. The default is as often as a control event does.
func Once(times int) Option { return func(s *settings) { s.Once = times } }

// Break gives the function that takes the handler's store away. With Mend, it lets
// Check see whether events are lost meanwhile.
func Break(do func()) Option { return Hook("break", do) }

// Mend gives the function that undoes Break.
func Mend(do func()) Option { return Hook("mend", do) }

// Hook gives the function for a scenario's step "hook: name".
func Hook(name string, do func()) Option {
	name = strings.ToLower(name)
	return func(s *settings) {
		s.Subject.Hooks[name] = func(context.Context) (*record.Process, error) {
			do()
			return &record.Process{Name: "hook " + name, Change: record.Finished}, nil
		}
	}
}

// Settle sets how long a handled event may take to show. The default is 10 s,
// and 75 s after Break.
func Settle(d time.Duration) Option { return func(s *settings) { s.Settle = d } }

// Strict makes every warning a failure.
func Strict() Option { return func(s *settings) { s.Strict = true } }

// Thin sends events without their data.
func Thin() Option { return func(s *settings) { s.Thin = true } }

// Control names a type of event that the handler works on, if card.published is not one.
func Control(eventType string) Option { return func(s *settings) { s.Control = eventType } }

// Fixtures names a folder of TYPE.json files that replace or add to the built-in events.
func Fixtures(dir string) Option { return func(s *settings) { s.fixtures = dir } }

// Skip leaves out probes or scenarios, by id, topic or a pattern with *.
func Skip(patterns ...string) Option {
	return func(s *settings) { s.skip = append(s.skip, patterns...) }
}

// Seed repeats the jitter and the injections of an earlier run.
func Seed(seed uint64) Option { return func(s *settings) { s.seed = seed } }

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		ok(tb, err)
		return value
	}
}

func ok(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatalf("sursatest: %v", err)
	}
}

// serve serves the handler until the test ends.
func serve(tb testing.TB, handler http.Handler, secret string, options []Option) *settings {
	tb.Helper()
	s := &settings{seed: rand.Uint64N(1_000_000)}
	s.Subject.Hooks = map[string]subject.Command{}
	for _, option := range options {
		option(s)
	}
	if (s.Subject.Hooks["break"] == nil) != (s.Subject.Hooks["mend"] == nil) {
		tb.Fatal("sursatest: Break and Mend go together")
	}
	server := httptest.NewServer(handler)
	tb.Cleanup(func() {
		server.CloseClientConnections() // so that a handler that hangs is told to stop
		server.Close()
	})
	s.Secret = must(signature.Parse(secret))(tb)
	s.Catalog = must(fixtures.Load(s.fixtures))(tb)
	s.Subject.Target = must(must(wire.ParseTarget(server.URL))(tb).WithPath(cmp.Or(s.path, "/sursa")))(tb)
	return s
}

// Check runs the probes of "sursa-sim check" against a handler, each as a
// subtest. One that cannot be verified with the options given is skipped.
func Check(t *testing.T, handler http.Handler, secret string, options ...Option) {
	t.Helper()
	s := serve(t, handler, secret, options)
	probes := must(s.Probes())(t)
	s.play(t, probes, func(suite *check.Suite, chosen []*scenarios.Scenario) error {
		return suite.Check(t.Context(), probes, chosen)
	})
}

// Run runs a scenario file, or a folder of them, each as a subtest. One that
// cannot be verified with the options given fails.
func Run(t *testing.T, handler http.Handler, secret, path string, options ...Option) {
	t.Helper()
	s := serve(t, handler, secret, options)
	s.play(t, must(s.Load(path))(t), func(suite *check.Suite, chosen []*scenarios.Scenario) error {
		return suite.Run(t.Context(), chosen)
	})
}

// inOptions rewrites the runner's advice for this package.
var inOptions = strings.NewReplacer("--handled", "sursatest.Handled", "--state", "sursatest.State",
	"--settle", "sursatest.Settle", "--events", "sursatest.Control", "--fixtures", "sursatest.Fixtures",
	"--exec", "the command's --exec", "--reconcile", "the command's --reconcile", "--payload thin", "sursatest.Thin",
	"--once", "sursatest.Once", "--outbound", "sursatest.Outbound", "--idempotent", "sursatest.Idempotent",
	"--dependency", "sursatest.Break and Mend, or the command's --dependency")

func (s *settings) play(t *testing.T, all []*scenarios.Scenario, play func(*check.Suite, []*scenarios.Scenario) error) {
	t.Helper()
	skipped := must(scenarios.Matching(all, s.skip))(t)
	chosen := slices.DeleteFunc(slices.Clone(all), func(sc *scenarios.Scenario) bool { return skipped[sc] })
	runner := must(check.New(s.Options))(t)
	var results []*record.Result
	engine := sender.New(t.Context(), sender.Config{Seed: s.seed, Sink: func(r record.Record) error {
		if result, isResult := r.(*record.Result); isResult {
			results = append(results, result)
		}
		return runner.Record(r)
	}})
	runner.Attach(engine)
	err := play(runner, chosen)
	engine.Close()
	for _, service := range s.Subject.Outbound {
		service.Serve(nil) // the test may go on to use it
		service.Intercept(nil)
	}
	var summary record.Summary
	runner.Summarise(&summary)
	unverified := summary.Verdict == record.VerdictUnverified
	for _, r := range results {
		t.Run(r.ID, func(t *testing.T) {
			t.Helper()
			switch explanation := inOptions.Replace(report.Explain(r)); {
			case r.Status == record.Fail, unverified && runner.Player.Judge().PreventsVerdict(r.Gap):
				t.Errorf("seed %d\n%s", s.seed, explanation)
			case r.Status == record.Warn:
				t.Log(explanation)
			case r.Status != record.Pass:
				t.Skip(r.Status + ": " + inOptions.Replace(r.Cause))
			}
		})
	}
	if err != nil {
		t.Fatal("sursatest: " + inOptions.Replace(engine.Hider().Error(err)))
	}
	if unverified {
		t.Error("sursatest: what was tried could not all be verified, so there is no verdict")
	}
}
