package text

import (
	"fmt"
	"slices"
	"strings"
)

// Unknown is the error for a name that is not one of names. It offers the
// nearest of them, or else lists them.
func Unknown(what, name string, names []string) error {
	name = Clip(name, 80)
	if near := Nearest(name, names); near != "" {
		return fmt.Errorf("unknown %s %q: did you mean %q?", what, name, near)
	}
	if len(names) == 0 {
		return fmt.Errorf("unknown %s %q", what, name)
	}
	return fmt.Errorf("unknown %s %q: use one of %s", what, name, Clip(strings.Join(names, ", "), 400))
}

// Nearest returns the one of names that name is likely a slip for, or "".
func Nearest(name string, names []string) string {
	name = strings.ToLower(name)
	best, least := "", max(2, len(name)/3)+1
	for _, candidate := range names {
		lower := strings.ToLower(candidate)
		d := distance(name, lower)
		if len(name) > 3 && strings.Contains(lower, name) {
			d = min(d, 2)
		}
		if d < least && d < len(name) {
			best, least = candidate, d
		}
	}
	return best
}

// Slip reports whether name is within two keystrokes of one of names.
func Slip(name string, names []string) bool {
	name = strings.ToLower(Clip(name, 200))
	return slices.ContainsFunc(names, func(other string) bool { return distance(name, strings.ToLower(other)) <= 2 })
}

// distance is the Levenshtein distance between a and b, in bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			change := diagonal
			if a[i] != b[j] {
				change++
			}
			diagonal = row[j+1]
			row[j+1] = min(change, row[j]+1, diagonal+1)
		}
	}
	return row[len(b)]
}
