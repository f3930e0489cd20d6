package scenarios

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
)

const (
	// MaxFile is the largest scenario file, in bytes.
	MaxFile = 4 << 20
	// maxErrors bounds the faulty files that one error lists.
	maxErrors = 20
)

// Load reads and checks the scenario files at paths, and all those in folders
// among them. A scenario's ID is its path below the folder, without the ending.
func (l Library) Load(paths ...string) ([]*Scenario, error) {
	var all []*Scenario
	var problems []error
	loaded, byID := map[string]bool{}, map[string]*Scenario{}
	for _, root := range paths {
		files, err := scenarioFiles(root)
		if err != nil {
			problems = append(problems, err)
		}
		for _, file := range files {
			if loaded[file] || len(problems) >= maxErrors {
				continue
			}
			loaded[file] = true
			sc, err := l.loadFile(root, file)
			switch {
			case err != nil:
				problems = append(problems, err)
				continue
			case byID[sc.ID] != nil:
				sc.ID = filepath.ToSlash(file)
			}
			all, byID[sc.ID] = append(all, sc), sc
		}
	}
	return all, errors.Join(problems...)
}

func (l Library) loadFile(root, file string) (*Scenario, error) {
	source, err := text.ReadFile(file, MaxFile)
	if err != nil {
		return nil, err
	}
	sc, err := l.Parse(file, source)
	if err != nil {
		return nil, err
	}
	below, err := filepath.Rel(root, file)
	if err != nil || below == "." {
		below = filepath.Base(file)
	}
	sc.ID = cmp.Or(sc.ID, filepath.ToSlash(strings.TrimSuffix(below, filepath.Ext(below))))
	return sc, nil
}

// scenarioFiles returns root if it is a file, and else the YAML files under it,
// apart from hidden ones and node_modules.
func scenarioFiles(root string) ([]string, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, fmt.Errorf("no scenario found: %w", err)
	}
	if !info.IsDir() {
		return []string{filepath.Clean(root)}, nil
	}
	var files []string
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("in %s: %w", root, err)
		}
		ignored := path != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules")
		switch ending := strings.ToLower(filepath.Ext(path)); {
		case entry.IsDir() && ignored:
			return fs.SkipDir
		case !entry.IsDir() && !ignored && (ending == ".yaml" || ending == ".yml"):
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("no scenario found: there is no .yaml or .yml file in %s", root)
	}
	return files, err
}

//go:embed builtin
var builtin embed.FS

// Schema is the JSON Schema of a scenario file.
//
//go:embed schema.json
var Schema string

// Control is the probe that every check begins with.
const Control = "delivery/genuine"

// ProbeIDs lists the probes in the order in which they run. order/gap comes before
// any other leaves a gap. Advised ones that may end the receiver come late, or the
// required ones would be skipped in a run that does not fail.
func ProbeIDs() []string {
	return strings.Fields(Control + `
		delivery/every-type delivery/test-event delivery/header-case delivery/late-retry order/gap
		duplicate/retry duplicate/redelivery duplicate/concurrent duplicate/after-refusal duplicate/same-object duplicate/swapped-header
		order/older-after-newer order/same-second order/other-object order/update-first
		rotation/first rotation/last
		body/raw-bytes body/non-ascii body/split body/unknown-type body/unknown-fields
		signature/wrong-secret signature/changed-body signature/changed-timestamp signature/missing
		signature/malformed signature/downgrade signature/test-event signature/known-id
		timestamp/stale timestamp/future timestamp/fallback timestamp/drift timestamp/not-a-number
		body/large body/awkward-values body/thin
		crash/after-ack crash/duplicate feed/reconcile delivery/dropped-connection`)
}

// StoryNames lists the stories of demo, the default one first.
func StoryNames() []string {
	return []string{"tour", "retries", "retry-after", "pause", "gone", "ordering", "rotation", "chaos"}
}

// ProbeSource returns the YAML of a probe.
func ProbeSource(id string) ([]byte, error) { return builtinSource("probe", "probes", id, ProbeIDs()) }

func builtinSource(what, folder, id string, known []string) ([]byte, error) {
	if !slices.Contains(known, id) {
		return nil, text.Unknown(what, id, known)
	}
	return builtin.ReadFile("builtin/" + folder + "/" + id + ".yaml")
}

func (l Library) builtin(what, folder, id string, known []string) (*Scenario, error) {
	source, err := builtinSource(what, folder, id, known)
	if err != nil {
		return nil, err
	}
	sc, err := l.Parse(id, source)
	if err != nil {
		return nil, err
	}
	sc.ID, sc.File = id, ""
	return sc, nil
}

// Probe returns one of the probes of check.
func (l Library) Probe(id string) (*Scenario, error) {
	return l.builtin("probe", "probes", id, ProbeIDs())
}

// Probes returns them all, in the order of ProbeIDs.
func (l Library) Probes() ([]*Scenario, error) {
	var all []*Scenario
	for _, id := range ProbeIDs() {
		sc, err := l.Probe(id)
		if err != nil {
			return nil, err
		}
		all = append(all, sc)
	}
	return all, nil
}

// Story returns one of the stories of demo.
func (l Library) Story(name string) (*Scenario, error) {
	return l.builtin("story", "stories", strings.ToLower(name), StoryNames())
}

// Matches reports whether a pattern names the scenario: by its ID, a topic or
// folder that holds it, its name or its file, with * for any text.
func (sc *Scenario) Matches(pattern string) bool {
	pattern = strings.TrimSuffix(filepath.ToSlash(strings.TrimSpace(pattern)), "/")
	names := []string{sc.ID, sc.Name, filepath.ToSlash(sc.File), filepath.Base(sc.File)}
	return pattern != "" && pattern != "." && (sender.Match(pattern+"/*", sc.ID) ||
		slices.ContainsFunc(names, func(name string) bool {
			return name != "" && sender.Match(strings.ToLower(pattern), strings.ToLower(name))
		}))
}

// Matching returns the scenarios that any of patterns names. A pattern that
// names none is an error.
func Matching(all []*Scenario, patterns []string) (map[*Scenario]bool, error) {
	matched := map[*Scenario]bool{}
	for _, pattern := range patterns {
		var ids []string
		for _, sc := range all {
			if sc.Matches(pattern) {
				matched[sc] = true
			} else {
				ids = append(ids, sc.ID)
			}
		}
		if len(ids) == len(all) {
			return nil, fmt.Errorf("nothing matches: %w", text.Unknown("id", pattern, ids))
		}
	}
	return matched, nil
}
