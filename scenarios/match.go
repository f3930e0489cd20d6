package scenarios

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
)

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
