package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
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
