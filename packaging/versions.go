package main

import (
	"regexp"
	"strings"
)

// versions is one version, spelled as each registry demands.
type versions struct{ npm, python string }

const number = `(?:0|[1-9]\d*)`

var (
	release = regexp.MustCompile(`^v?(` + number + `\.` + number + `\.` + number + `)(?:-(alpha|beta|rc)\.(` + number + `))?$`)
	word    = regexp.MustCompile(`[a-z0-9]+`)

	pythonStages = map[string]string{"alpha": "a", "beta": "b", "rc": "rc"}
)

// versionsOf takes what --version prints. Whatever is not a release, such as a
// commit, becomes a version below every release.
func versionsOf(version string) versions {
	if match := release.FindStringSubmatch(version); match != nil {
		numbers, stage, count := match[1], match[2], match[3]
		return versions{strings.TrimPrefix(version, "v"), numbers + pythonStages[stage] + count}
	}
	// With hyphens the words are one identifier to npm, which refuses a number such as the commit 0123456.
	words := word.FindAllString("build "+strings.ToLower(version), -1)
	return versions{"0.0.0-" + strings.Join(words, "-"), "0.0.0.dev0+" + strings.Join(words, ".")}
}
