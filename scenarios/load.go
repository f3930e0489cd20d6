package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

// ProjectFile is the name of the file of settings, which is never a scenario.
const ProjectFile = "sursa-sim.yaml"

// ProjectFiles returns the names that a project file may have.
func ProjectFiles() []string { return []string{ProjectFile, "sursa-sim.yml"} }

// Load reads and checks the scenario files at paths, and all those in folders
// among them. A scenario's ID is its path below the folder, without the ending.
func (l Library) Load(paths ...string) ([]*Scenario, error) { return l.LoadBeside("", paths...) }

// LoadBeside is Load for a project file that may have a name of its own.
func (l Library) LoadBeside(project string, paths ...string) ([]*Scenario, error) {
	var all []*Scenario
	var problems []error
	loaded, byID := map[string]bool{}, map[string]*Scenario{}
	for _, root := range paths {
		files, err := scenarioFiles(root)
		if err != nil {
			problems = append(problems, err)
		}
		for _, file := range files {
			if loaded[file] || isProject(file, project) || len(problems) >= maxErrors {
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
	if len(paths) > 0 && len(all)+len(problems) == 0 {
		return nil, fmt.Errorf("no scenario found in %s: a project file holds settings, and is no scenario", strings.Join(paths, ", "))
	}
	return all, errors.Join(problems...)
}

func isProject(file, project string) bool {
	if slices.Contains(ProjectFiles(), strings.ToLower(filepath.Base(file))) {
		return true
	}
	one, _ := os.Stat(file)
	other, _ := os.Stat(project)
	return os.SameFile(one, other) // false if either is missing
}

func (l Library) loadFile(root, file string) (*Scenario, error) {
	source, err := text.ReadFile(file, maxFile)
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
		ending := strings.ToLower(filepath.Ext(path))
		switch {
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
