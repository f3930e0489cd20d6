package scenarios

import (
	"cmp"
	"embed"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/internal/tree"
)

//go:embed builtin
var builtin embed.FS

const (
	probeFolder = "builtin/probes/"
	storyFolder = "builtin/stories/"
	fileEnding  = ".yaml"
)

// ProbeIDs lists the probes by the stage and the order that their files give,
// and then by id.
func ProbeIDs() []string { return slices.Clone(probeIDs()) }

var probeIDs = sync.OnceValue(func() []string { return idsInOrder(builtin) })

func idsInOrder(files fs.FS) []string {
	paths, _ := fs.Glob(files, probeFolder+"*/*"+fileEnding) // only a bad pattern is an error
	var probes []*Scenario
	for _, path := range paths {
		// The steps are left unread, so the order does not depend on the fixtures.
		// A fault in the file is reported by Probe.
		p := &parser{sc: &Scenario{}}
		source, _ := fs.ReadFile(files, path)
		if root, err := tree.Parse(string(source)); err == nil {
			scenarioKeys.read(p, "a scenario", p.sc, root)
		}
		p.sc.ID = strings.TrimSuffix(strings.TrimPrefix(path, probeFolder), fileEnding)
		probes = append(probes, p.sc)
	}
	slices.SortFunc(probes, func(a, b *Scenario) int {
		return cmp.Or(a.Stage-b.Stage, a.Order-b.Order, strings.Compare(a.ID, b.ID))
	})
	ids := make([]string, len(probes))
	for i, sc := range probes {
		ids[i] = sc.ID
	}
	return ids
}

// StoryNames lists the stories of demo, the default one first.
func StoryNames() []string {
	return []string{"tour", "retries", "retry-after", "pause", "gone", "ordering", "rotation", "database", "chaos"}
}

// ProbeSource returns the YAML of a probe.
func ProbeSource(id string) ([]byte, error) {
	source, err := builtin.ReadFile(probeFolder + id + fileEnding)
	if err != nil {
		return nil, text.Unknown("probe", id, ProbeIDs())
	}
	return source, nil
}

// Probe returns one of the probes of check.
func (l Library) Probe(id string) (*Scenario, error) {
	source, err := ProbeSource(id)
	if err != nil {
		return nil, err
	}
	return l.parseBuiltin(id, source)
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
	name = strings.ToLower(name)
	source, err := builtin.ReadFile(storyFolder + name + fileEnding)
	if err != nil {
		return nil, text.Unknown("story", name, StoryNames())
	}
	return l.parseBuiltin(name, source)
}

func (l Library) parseBuiltin(id string, source []byte) (*Scenario, error) {
	sc, err := l.Parse(id, source)
	if err != nil {
		return nil, err
	}
	sc.ID, sc.File = id, ""
	return sc, nil
}
