package receiver_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/cli"
	"github.com/sursa-sim/sursa-sim/internal/receiver"
	"github.com/sursa-sim/sursa-sim/internal/testserver"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// With no --dependency its writes cannot be seen, so no kill can be aimed between them.
func TestAGapBetweenTwoUnseenWritesIsFoundEveryTime(t *testing.T) {
	t.Parallel()
	sideBySide(t, make([]receiver.Trait, 16), func(t *testing.T, _ receiver.Trait) {
		v := underExec(t, "--flaw claim-outlives-kill").check("--only", "crash/mid-work", "--settle", "2s")
		if v.exit != 1 || !strings.Contains(v.String(), "marked as seen") {
			t.Errorf("exit %d: %s", v.exit, v)
		}
	})
}

func TestAProbeThatIsShownAndRunIsTheSameTest(t *testing.T) {
	t.Parallel()
	// These two judge a whole check, of which a run has nothing.
	shown := map[string]bool{"delivery/endurance": true, "dependency/repeat": true}
	var flaws []receiver.Trait
	for _, flaw := range flawsOfCheck() {
		if !shown[flaw.Probe] {
			flaws = append(flaws, flaw)
		}
		shown[flaw.Probe] = true
	}
	sideBySide(t, flaws, func(t *testing.T, flaw receiver.Trait) {
		var source bytes.Buffer
		file := filepath.Join(t.TempDir(), "probe.yaml")
		exit := cli.Main(t.Context(), []string{"check", "--show", flaw.Probe}, nil, &source, io.Discard)
		if err := os.WriteFile(file, source.Bytes(), 0o600); err != nil || exit != 0 {
			t.Fatal(exit, err)
		}
		checked := withFlaw(t, flaw).check("--only", flaw.Probe)
		run := withFlaw(t, flaw).play("run", file)
		i := slices.IndexFunc(checked.results, func(r record.Result) bool { return r.ID == flaw.Probe })
		if a, b := gist(checked.results[i]), gist(run.results[0]); a != b || run.results[0].Status == record.Pass {
			t.Errorf("check gives %s, and run %s", a, b)
		}
	})
}

func gist(r record.Result) string {
	if len(r.Findings) == 0 {
		return r.Status + ": " + r.Cause
	}
	return fmt.Sprintf("%s for %s at line %d", r.Status, r.Findings[0].Problem, r.Findings[0].Line)
}

func TestASoakFindsAPageLimitAndAccusesNoCorrectReceiver(t *testing.T) {
	t.Parallel()
	sideBySide(t, []receiver.Trait{{Name: "correct"}, {Name: "first-page-only"}}, func(t *testing.T, trait receiver.Trait) {
		s, failure := withServices(t, ""), ""
		if trait.Name != "correct" {
			s, failure = underExec(t, "--flaw "+trait.Name).with("--settle", "2s"), "fail soak/feed: The reconciler misses"
		}
		v := s.with(reconciler...).play("soak", "--for", "20s", "--seed", "1", "--save", t.TempDir())
		isUnplayed := slices.ContainsFunc(v.results, func(r record.Result) bool { return r.ID == "soak/feed" && r.Gap == record.Untried })
		if isUnplayed && v.exit == 0 {
			t.Skip("this machine is too slow for a full backlog")
		}
		if !strings.Contains(v.String(), failure) || failure == "" && v.summary.Verdict != record.VerdictPassed {
			t.Errorf("exit %d: %s", v.exit, v)
		}
	})
}

func TestALogThatRotatesFailsNothing(t *testing.T) {
	t.Parallel()
	for _, lines := range []int{2, 7, 30, 90} {
		variants := []receiver.Trait{{Name: "margin"}, {Name: "queued"}}
		t.Run(fmt.Sprint(lines, " lines"), func(t *testing.T) {
			t.Parallel()
			sideBySide(t, variants, func(t *testing.T, variant receiver.Trait) {
				s := inProcess(t, receiver.Config{Variants: []string{variant.Name}})
				log := &s.flags[slices.Index(s.flags, "--handled")+1]
				*log = rotating(t, *log, lines)
				if v := s.check("--settle", "2s"); v.exit != 2 || v.String() == "" || v.summary.Results.Fail+v.summary.Results.Warn > 0 {
					t.Errorf("exit %d: %s", v.exit, v)
				}
			})
		})
	}
}

// rotating serves the text at a URL as a log that is begun anew after so many lines.
func rotating(t *testing.T, url string, size int) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		answer, err := testserver.Client.Get(url)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer answer.Body.Close()
		whole, _ := io.ReadAll(answer.Body)
		lines := slices.Collect(bytes.Lines(whole))
		_, _ = w.Write(bytes.Join(lines[max(len(lines)-1, 0)/size*size:], nil))
	}))
	t.Cleanup(server.Close)
	return server.URL
}
