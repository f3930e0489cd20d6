package receiver_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sursa-sim/sursa-sim/internal/cli"
	"github.com/sursa-sim/sursa-sim/internal/judge"
	"github.com/sursa-sim/sursa-sim/internal/receiver"
	"github.com/sursa-sim/sursa-sim/internal/receiver/demodb"
	"github.com/sursa-sim/sursa-sim/internal/shell"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/testserver"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// TestMain puts the program on the PATH as sursa-sim, for --exec and --reconcile.
func TestMain(m *testing.M) {
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0") // or each command lingers a second under -race
	testscript.Main(m, map[string]func(){"sursa-sim": func() {
		os.Exit(cli.Main(cli.HandleSignals(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}})
}

// subject is a receiver under check, with the storage that outlives a run.
type subject struct {
	*testing.T
	// checkFlags are those that run does not take.
	flags, checkFlags []string
}

// inProcess starts a receiver that check can observe, but not restart.
func inProcess(t *testing.T, config receiver.Config) *subject {
	secret := signature.Generate().Reveal()
	config.Secrets = []string{secret}
	r, err := receiver.New(config)
	if err != nil {
		t.Fatal(err)
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	served := make(chan struct{})
	go func() { _ = r.Serve(context.Background(), l); close(served) }()
	t.Cleanup(func() { r.Close(); <-served })
	return &subject{T: t, flags: observing(l.Addr().String(), secret)}
}

var reconciler = []string{"--reconcile", "sursa-sim receive --reconcile"}

func (s *subject) with(flags ...string) *subject {
	s.flags = append(s.flags, flags...)
	return s
}

func (s *subject) skipping(probes string) *subject {
	if probes != "" {
		s.checkFlags = append(s.checkFlags, "--skip", probes)
	}
	return s
}

// underExec leaves the receiver to check, which can then kill it.
func underExec(t *testing.T, flags string) *subject {
	return started(t, "--store "+shell.Quote(filepath.Join(t.TempDir(), "inbox"))+" "+flags)
}

// withServices gives it a database and a chat service, for check to break.
func withServices(t *testing.T, flags string) *subject {
	db, err := demodb.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	return started(t, flags).with("--env", "SURSA_DEMO_DB="+db.Address(), "--dependency", "SURSA_DEMO_DB", "--outbound", "SURSA_DEMO_CHAT", "--idempotent", "SURSA_DEMO_CHAT")
}

// asTwo runs two instances. Each knows only its own work, so that is seen in their calls alone.
func asTwo(t *testing.T, flags string) *subject {
	s := withServices(t, flags)
	for _, source := range []string{"--handled", "--state"} {
		i := slices.Index(s.flags, source)
		s.flags = slices.Delete(s.flags, i, i+2)
	}
	return s.with("--instances", "2")
}

func started(t *testing.T, flags string) *subject {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs sh")
	}
	s := &subject{T: t, flags: observing(testserver.Address(t), signature.Generate().Reveal())}
	return s.with("--exec", "exec sursa-sim receive --quiet "+flags)
}

func observing(address, secret string) []string {
	url := "http://" + address
	return []string{"--to", url + "/sursa", "--secret", secret, "--handled", url + "/handled", "--state", url + "/state"}
}

type verdict struct {
	exit    int
	results []record.Result
	summary record.Summary
}

func (s *subject) check(flags ...string) verdict {
	s.Helper()
	return s.play("check", slices.Concat(s.checkFlags, flags)...)
}

// play runs a command, and makes sure that its journal is judged the same again.
func (s *subject) play(command string, flags ...string) (v verdict) {
	s.Helper()
	var stdout, stderr bytes.Buffer
	v.exit = cli.Main(s.Context(), slices.Concat([]string{command, "--json"}, s.flags, flags), nil, &stdout, &stderr)
	for line := range bytes.Lines(stdout.Bytes()) {
		var err error
		switch {
		case bytes.HasPrefix(line, []byte(`{"kind":"result"`)):
			v.results = append(v.results, record.Result{})
			err = json.Unmarshal(line, &v.results[len(v.results)-1])
		case bytes.HasPrefix(line, []byte(`{"kind":"summary"`)):
			err = json.Unmarshal(line, &v.summary)
		}
		if err != nil {
			s.Fatal(err)
		}
	}
	if v.summary.Error != "" || len(v.results) == 0 {
		s.Fatalf("exit %d with %d results: %s", v.exit, len(v.results), &stderr)
	}
	_ = os.WriteFile(filepath.Join(s.ArtifactDir(), command+".jsonl"), stdout.Bytes(), 0o600) // go test -artifacts keeps it
	// A soak chooses among its trials' results, and rewords them.
	if command != "soak" {
		s.judgeAgain(v, &stdout)
	}
	return v
}

// judgeAgain holds a check's results against those that its journal alone gives.
func (s *subject) judgeAgain(v verdict, journal io.Reader) {
	s.Helper()
	results, summary, err := judge.Replay(scenarios.Library{}, record.NewReader(journal))
	if err != nil || len(results) != len(v.results) {
		s.Fatalf("%d results from the journal, and %d from the run: %v", len(results), len(v.results), err)
	}
	for i, again := range results {
		if diff := cmp.Diff(v.results[i], *again, cmpopts.IgnoreFields(record.Result{}, "DurationMS", "Repeat"), cmpopts.EquateEmpty()); diff != "" {
			s.Errorf("%s is judged otherwise from the journal: %s", again.ID, diff)
		}
	}
	if summary.Verdict != v.summary.Verdict || !slices.Equal(summary.Notes, v.summary.Notes) {
		s.Errorf("the journal gives %+v, and the run %+v", summary, v.summary)
	}
}

func (v verdict) String() string {
	var b strings.Builder
	for _, r := range v.results {
		if r.Status != record.Pass && r.Status != record.Skip && r.Needs == nil {
			fmt.Fprintf(&b, "\n%s %s: %s", r.Status, r.ID, r.Cause)
		}
	}
	return b.String()
}

// slots are shared by all tests. There are more than cores, since the cases mostly wait.
var slots = make(chan bool, 10)

func sideBySide(t *testing.T, traits []receiver.Trait, run func(*testing.T, receiver.Trait)) {
	if os.Getenv("MATRIX") == "" {
		t.Skip("this takes minutes: run make matrix, or set MATRIX=1")
	}
	var all sync.WaitGroup
	for i, trait := range traits {
		// The race detector makes each case ten times as slow, and a sample finds its races.
		if testing.Short() && i%8 > 0 {
			continue
		}
		slots <- true
		all.Go(func() {
			defer func() { <-slots }()
			t.Run(trait.Name, func(t *testing.T) { run(t, trait) })
		})
	}
	all.Wait()
}

// flawsOfCheck leaves out those that need a soak.
func flawsOfCheck() []receiver.Trait {
	return slices.DeleteFunc(receiver.Flaws(), func(flaw receiver.Trait) bool { return flaw.Probe == "soak" })
}

// withFlaw returns a flawed receiver, with just the set-up that its probe needs.
func withFlaw(t *testing.T, flaw receiver.Trait) *subject {
	want := expectations[flaw.Name]
	s := setUp(t, flaw, want).with(strings.Fields(want.flags)...).skipping(want.skip)
	if slices.Contains(s.flags, "--exec") {
		return s.with("--settle", "3s")
	}
	// In our own process an event is handled before its answer, so there is nothing to wait for.
	return s.with("--settle", "300ms")
}

func setUp(t *testing.T, flaw receiver.Trait, want expectation) *subject {
	traits := "--flaw " + flaw.Name
	switch topic, _, _ := strings.Cut(flaw.Probe, "/"); {
	case flaw.Probe == "crash/rolling":
		return asTwo(t, traits)
	case topic == "feed":
		return underExec(t, traits).with(reconciler...).skipping("crash,secret/unset")
	case topic == "thin":
		return underExec(t, traits).with("--payload", "thin").skipping("crash,secret/unset")
	case topic == "dependency", topic == "outbound", want.services:
		return withServices(t, traits)
	case topic == "crash", want.exec:
		return underExec(t, traits)
	}
	return inProcess(t, receiver.Config{Flaws: []string{flaw.Name}})
}

func TestEachFlawFailsExactlyItsProbes(t *testing.T) {
	t.Parallel()
	sideBySide(t, flawsOfCheck(), func(t *testing.T, flaw receiver.Trait) {
		want := expectations[flaw.Name]
		v := withFlaw(t, flaw).check()

		patterns, exit := append(strings.Fields(want.also), flaw.Probe), 0
		matches := func(id string) bool {
			return slices.ContainsFunc(patterns, func(pattern string) bool { ok, _ := path.Match(pattern, id); return ok })
		}
		for _, r := range v.results {
			status := record.Fail
			if r.Advised && !want.grave || want.warns {
				status = record.Warn
			}
			switch {
			case want.undecided && r.ID == flaw.Probe:
				status, exit = record.Unverified, 2
			case r.Status == record.Fail:
				exit = 1
			}
			switch {
			case !matches(r.ID) && !matches(r.Follows) && (r.Status == record.Fail || r.Status == record.Warn):
				t.Errorf("false alarm: %s %s: %s", r.Status, r.ID, r.Cause)
			case !matches(r.ID):
			case r.Status != status:
				t.Errorf("%s is %s, want %s", r.ID, r.Status, status)
			case r.Cause == "" || r.Fix == "":
				t.Errorf("%s has no cause, or no fix", r.ID)
			case r.ID == flaw.Probe && !regexp.MustCompile(want.cause).MatchString(r.Cause):
				t.Errorf("the cause of %s does not match %q: %s", r.ID, want.cause, r.Cause)
			}
		}
		if v.exit != exit {
			t.Errorf("exit %d, want %d: %s", v.exit, exit, v)
		}
	})
}

func TestEachCorrectVariantPassesTwiceOverOneStore(t *testing.T) {
	t.Parallel()
	verifies := map[string]string{"standard-only": "standard", "legacy-only": "legacy", "both-headers": "both", "margin": "either"}
	flags := map[string]string{"some-types": "--events card.updated,card.verified", "at-least-once": "--skip dependency/repeat"}
	sideBySide(t, receiver.Variants(), func(t *testing.T, variant receiver.Trait) {
		s := underExec(t, "--variant "+variant.Name).with(reconciler...).with(strings.Fields(flags[variant.Name])...)
		for _, payload := range []string{"full", "thin"} {
			v := s.check("--strict", "--skip", "dependency/slow,dependency/error,dependency/cut,dependency/down,dependency/recovers,outbound", "--payload", payload)
			if v.exit != 0 || v.summary.Verdict != record.VerdictPassed {
				t.Errorf("%s payloads: exit %d, %s: %s", payload, v.exit, v.summary.Verdict, v)
			}
			if want, ok := verifies[variant.Name]; ok && v.summary.Verifies != want {
				t.Errorf("verifies %q, want %q", v.summary.Verifies, want)
			}
		}
	})
}

func TestAReceiverWithADatabaseAndACallIsVerifiedCompletely(t *testing.T) {
	t.Parallel()
	sideBySide(t, []receiver.Trait{{Name: "margin"}, {Name: "lease"}, {Name: "queued"}, {Name: "reread"}}, func(t *testing.T, variant receiver.Trait) {
		v := withServices(t, "--variant "+variant.Name).with(reconciler...).check("--strict", "--complete")
		if v.exit != 0 || v.summary.Verdict != record.VerdictPassed {
			t.Errorf("exit %d, %s: %s", v.exit, v.summary.Verdict, v)
		}
	})
}

func TestTwoInstancesPassARollingRestart(t *testing.T) {
	t.Parallel()
	sideBySide(t, []receiver.Trait{{Name: "margin"}, {Name: "queued"}}, func(t *testing.T, variant receiver.Trait) {
		v := asTwo(t, "--variant "+variant.Name).check("--strict", "--complete", "--only", "crash/rolling")
		if v.exit != 0 || v.summary.Results.Pass != 1 {
			t.Errorf("exit %d, %+v: %s", v.exit, v.summary.Results, v)
		}
	})
}

func TestEveryProbeHasAFlawAimedAtIt(t *testing.T) {
	t.Parallel()
	probes := map[string]bool{}
	for _, r := range inProcess(t, receiver.Config{}).check("--payload", "thin").results {
		probes[r.ID] = false
	}
	for _, flaw := range flawsOfCheck() {
		if _, ok := probes[flaw.Probe]; !ok {
			t.Errorf("%s is aimed at %s, which is no probe", flaw.Name, flaw.Probe)
		}
		probes[flaw.Probe] = true
	}
	// Time can pass only in a real store, so that flaw is in a receiver on real servers.
	table, err := os.ReadFile("../../interop/faults/table.py")
	if err != nil {
		t.Fatal(err)
	}
	probes["duplicate/late"] = bytes.Contains(table, []byte(`"fail", ("duplicate/late",)`))
	for id, aimed := range probes {
		if !aimed {
			t.Errorf("no flaw is aimed at %s", id)
		}
	}
}
