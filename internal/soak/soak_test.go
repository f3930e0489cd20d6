package soak

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/receiver"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// untilFound is a soak's length that only a violation cuts short, even on a busy machine.
const untilFound = 8 * time.Minute

func flawed(t *testing.T, flaw string) *rig { return newRig(t, receiver.Config{Flaws: []string{flaw}}) }

func TestAFaultIsShrunkToAFileThatFailsUntilItIsMended(t *testing.T) {
	for flaw, steps := range map[string]string{
		"guard-in-memory":     "^create send restart request$",
		"tombstone-in-memory": "^send create send restart request$",
		"duplicate-rewinds":   "^send send (request|redeliver)$",
		"ids-last-2-restarts": "^send restart send restart (request|redeliver)$",
	} {
		t.Run(flaw, func(t *testing.T) {
			t.Parallel()
			r := flawed(t, flaw)
			r.soak(untilFound)
			found, source := r.saved()
			if !regexp.MustCompile(steps).MatchString(actions(t, source)) || !strings.Contains(source, "reproduced 3 of 3") {
				t.Errorf("saved:\n%s", source)
			}
			again := flawed(t, flaw).run(found.File)
			if again.Status != record.Fail || again.Findings[0].Problem != found.Findings[0].Problem || again.Findings[0].Line != found.Findings[0].Line {
				t.Errorf("found %+v, and by itself %+v", found, again)
			}
			if mended := newRig(t, receiver.Config{}).run(found.File); mended.Status != record.Pass {
				t.Errorf("once mended: %+v", mended)
			}
		})
	}
}

func refusingAfter(limit int64, status int) func(int64) int {
	return func(n int64) int {
		if n > limit {
			return status
		}
		return 0
	}
}

func TestWhatBuildsUpIsShrunkToACount(t *testing.T) {
	for status, name := range map[int]string{http.StatusInternalServerError: "soak-worn-out.yaml", http.StatusTooManyRequests: "soak-limiter.yaml"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, receiver.Config{})
			r.refuse = refusingAfter(20, status)
			r.soak(untilFound)
			found, source := r.saved()
			if filepath.Base(found.File) != name || actions(t, source) != "send" || !strings.Contains(source, "count: 25\n") {
				t.Errorf("%s:\n%s", found.File, source)
			}
		})
	}
}

func TestWithoutRestartsABrokenReceiverKeepsItsWholeHistory(t *testing.T) {
	r := newRig(t, receiver.Config{})
	r.Subject.Processes, r.refuse = nil, refusingAfter(20, http.StatusInternalServerError)
	r.soak(untilFound)
	if _, source := r.saved(); !strings.Contains(source, "whole history") || !strings.Contains(r.notes(), "restarts (--exec)") {
		t.Errorf("%s\n%s", source, r.notes())
	}
}

func TestAFaultThatDoesNotComeAgainKeepsItsWholeHistory(t *testing.T) {
	r := newRig(t, receiver.Config{})
	var ever atomic.Int64
	r.refuse = func(int64) int {
		if ever.Add(1) == 4 {
			return http.StatusGone
		}
		return 0
	}
	r.soak(untilFound)
	if _, source := r.saved(); !strings.Contains(r.notes(), "did not come again (reproduced 0 of 3)") || len(strings.Fields(actions(t, source))) < 10 {
		t.Errorf("%s\n%s", source, r.notes())
	}
}

func TestCorrectReceiversPass(t *testing.T) {
	for _, variant := range []string{"by-sequence", "delete-on-archive", "some-types"} {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, receiver.Config{Variants: []string{variant}})
			r.Control = "card.updated"
			r.soak(300 * time.Millisecond)
			if r.summary.Verdict != record.VerdictPassed || r.summary.Backlog.Handled < fullBacklog || len(r.results) > 4 {
				t.Errorf("%+v", r.summary)
			}
			if ignores := strings.Contains(r.notes(), "follow them: card.published, card.archived"); ignores != (variant == "some-types") {
				t.Error(r.notes())
			}
			if _, err := os.Stat(r.folder); err == nil {
				t.Error("a folder was made for nothing")
			}
		})
	}
}

func TestABacklogThatIsTooShortIsUnverified(t *testing.T) {
	t.Parallel()
	r := newRig(t, receiver.Config{})
	r.Subject.Processes, r.hurried = nil, true
	r.refuse = func(int64) int {
		time.Sleep(leastBacklogTime / fullBacklog)
		return 0
	}
	r.soak(time.Millisecond)
	isShort := func(result *record.Result) bool {
		return result.ID == backlogPart.id && result.Status == record.Unverified
	}
	if r.summary.Verdict != record.VerdictPartly || !slices.ContainsFunc(r.results, isShort) {
		t.Errorf("%+v", r.summary)
	}
}

func TestAWarningDoesNotHideASourceThatShrinks(t *testing.T) {
	t.Parallel()
	r := flawed(t, "refuse-with-500")
	var dropped atomic.Int64
	r.Subject.Processes = nil
	r.Subject.Handled = subject.TextSource(func() string { return r.current.Load().Handled()[dropped.Load():] })
	r.watch = func(rec record.Record) {
		if a, ok := rec.(*record.Attempt); ok && a.Status == http.StatusInternalServerError {
			dropped.Store(int64(len(r.current.Load().Handled())))
		}
	}
	r.soak(untilFound)
	if r.summary.Verdict != record.VerdictUnverified || r.summary.Results.Warn != 1 {
		t.Errorf("%+v", r.summary)
	}
}

func TestAnswersAloneAreOnlyPartlyVerified(t *testing.T) {
	for complete, want := range map[bool]string{false: record.VerdictPartly, true: record.VerdictUnverified} {
		r := flawed(t, "no-dedupe")
		r.Subject.Handled, r.Subject.State, r.Complete = nil, nil, complete
		r.soak(time.Millisecond)
		if r.summary.Verdict != want || !strings.Contains(r.notes(), "Only answers were judged") {
			t.Errorf("%+v", r.summary)
		}
	}
}

func TestAReceiverThatTakesNothingLeavesNoFile(t *testing.T) {
	r := newRig(t, receiver.Config{})
	r.refuse = refusingAfter(0, http.StatusUnauthorized)
	r.soak(untilFound)
	if _, err := os.Stat(r.folder); err == nil || r.summary.Verdict != record.VerdictFailed {
		t.Errorf("%v, %+v", err, r.summary)
	}
}

func TestAnInterruptSavesWhatWasFoundAndOverwritesNothing(t *testing.T) {
	r := flawed(t, "no-dedupe")
	taken, err := writeNew(r.folder, "soak-repeated", []byte("mine"))
	if err != nil {
		t.Fatal(err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	r.watch = func(rec record.Record) {
		if progress, ok := rec.(*record.Soak); ok && progress.Replays > 0 {
			interrupt()
		}
	}
	if err := r.trySoak(ctx, untilFound); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	found, source := r.saved()
	if mine, _ := os.ReadFile(taken); string(mine) != "mine" || filepath.Base(found.File) != "soak-repeated-2.yaml" || !strings.Contains(source, "reproduced 1 of 1") {
		t.Errorf("%q, and %s:\n%s", mine, found.File, source)
	}
}
