package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// failures follows what fails in a run of check or run, for --fail-fast and for
// the --last-failed of a later run.
type failures struct {
	command string
	// stop, if set, ends the run.
	stop context.CancelCauseFunc
	// stopped is set if that cut the run short.
	stopped bool
	// failed holds the scenarios that have a verdict, by key, and whether it was bad.
	failed map[string]bool
}

var errFailFast = errors.New("stopped at the first failure")

func newFailures(command string) *failures {
	return &failures{command: command, failed: map[string]bool{}}
}

// scenarioKey names a probe or a scenario from one run to the next, however its path was typed.
func scenarioKey(id, file string) string {
	if file == "" {
		return id
	}
	return destination(file) + "#" + id
}

// Record is a record.Sink.
func (f *failures) Record(r record.Record) error {
	result, ok := r.(*record.Result)
	if !ok || result.Status == record.Skip || result.Status == record.Unverified {
		return nil
	}
	f.failed[scenarioKey(result.ID, result.File)] = result.Status != record.Pass
	if result.Status == record.Fail && f.stop != nil {
		f.stop(errFailFast)
	}
	return nil
}

// untilFirst runs play, and ends it as Ctrl-C would once a result has failed.
func (f *failures) untilFirst(ctx context.Context, play func(context.Context) error) error {
	ctx, f.stop = context.WithCancelCause(ctx)
	defer f.stop(nil)
	err := play(ctx)
	if errors.Is(context.Cause(ctx), errFailFast) && (errors.Is(err, errFailFast) || errors.Is(err, context.Canceled)) {
		f.stopped = true
		return nil
	}
	return err
}

// summarise says if the run was cut short.
func (f *failures) summarise(summary *record.Summary) {
	if f.stopped {
		summary.Notes = append(summary.Notes, "The run stopped at its first failure, as --fail-fast asks.")
	}
}

// narrow returns those of the chosen scenarios that failed or warned last time, and
// words for the user. If there are none it returns all, since a run of nothing would pass.
func (f *failures) narrow(chosen []*scenarios.Scenario) (again []*scenarios.Scenario, words string) {
	earlier := readFailures(failuresFile())[workingFolder()][f.command]
	again = slices.DeleteFunc(slices.Clone(chosen), func(sc *scenarios.Scenario) bool {
		_, found := slices.BinarySearch(earlier, scenarioKey(sc.ID, sc.File))
		return !found
	})
	switch {
	case len(earlier) == 0:
		return chosen, "no failure or warning is known from this folder, so nothing is left out."
	case len(again) == 0:
		return chosen, "what failed or warned last time is not among those chosen, so none of them is left out."
	}
	words = fmt.Sprintf("%d of %d failed or warned last time, and the others are left out.", len(again), len(chosen))
	for _, sc := range again {
		if sc.Reviews() {
			words += " " + text.Safe(sc.ID) + " judges a run as a whole, so only a whole run can clear it."
		}
	}
	return again, words
}

// remember brings the stored failures up to date. One that this run did not try again
// stays, unless the run was whole and had no failure to keep it from being tried.
// Trouble with the file is no reason to fail a run.
func (f *failures) remember(all, chosen []*scenarios.Scenario, summary *record.Summary) {
	whole := len(chosen) == len(all) && !f.stopped && !summary.Interrupted && summary.Error == ""
	for _, sc := range all {
		key := scenarioKey(sc.ID, sc.File)
		switch failed := f.failed[key]; {
		case failed:
		case whole && summary.Results.Fail == 0:
			f.failed[key] = false
		case !whole && sc.Reviews():
			delete(f.failed, key)
		}
	}
	path, folder := failuresFile(), workingFolder()
	if earlier := readFailures(path)[folder][f.command]; path == "" || slices.Equal(earlier, f.update(earlier)) {
		return
	}
	// Not MkdirAll: a home folder that is missing is not ours to make.
	_ = os.Mkdir(filepath.Dir(filepath.Dir(path)), 0o700)
	_ = os.Mkdir(filepath.Dir(path), 0o700)
	_ = lockedfile.Transform(path, func(saved []byte) ([]byte, error) {
		stored := parseFailures(saved)
		if stored[folder] == nil {
			stored[folder] = map[string][]string{}
		}
		stored[folder][f.command] = f.update(stored[folder][f.command])
		maps.DeleteFunc(stored, func(folder string, _ map[string][]string) bool {
			_, err := os.Stat(folder)
			return errors.Is(err, os.ErrNotExist)
		})
		return json.Marshal(stored)
	})
}

// update returns the sorted keys that stand as failed after this run.
func (f *failures) update(earlier []string) []string {
	keys := slices.Concat(earlier, slices.Collect(maps.Keys(f.failed)))
	keys = slices.DeleteFunc(keys, func(key string) bool {
		failed, tried := f.failed[key]
		return tried && !failed
	})
	slices.Sort(keys)
	return slices.Compact(keys)
}

// storedFailures holds the keys of what failed or warned, by folder and command.
type storedFailures map[string]map[string][]string

// failuresFile returns the path of the stored failures, or "" if the user has no cache folder.
func failuresFile() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "sursa-sim", "last-failed.json")
}

func workingFolder() string { return destination(".") }

func readFailures(path string) storedFailures {
	saved, _ := lockedfile.Read(path) // a file that cannot be read holds no failures
	return parseFailures(saved)
}

func parseFailures(saved []byte) storedFailures {
	var stored storedFailures
	if json.Unmarshal(saved, &stored) != nil || stored == nil {
		return storedFailures{}
	}
	return stored
}
