package sender

import (
	"fmt"
	"regexp"
	"strings"
)

const maxTypeLength = 100

var (
	typeName    = regexp.MustCompile(`^[a-z][a-z0-9_]*(\.[a-z0-9_]+)+$`)
	typePattern = regexp.MustCompile(`^[a-z*][a-z0-9_*]*(\.[a-z0-9_*]+)*$`)
)

// CheckType refuses a name that is not a well-formed event type.
func CheckType(name string) error {
	if len(name) > maxTypeLength || !typeName.MatchString(name) {
		return fmt.Errorf("%.100q is not an event type: write lower-case words joined by dots, such as card.published", name)
	}
	return nil
}

// CheckPattern is CheckType for a name in which * stands for any text.
func CheckPattern(pattern string) error {
	if len(pattern) <= maxTypeLength && strings.Contains(pattern, "*") && typePattern.MatchString(pattern) {
		return nil
	}
	return CheckType(pattern)
}

// Match reports whether name fits a pattern in which * stands for any text.
func Match(pattern, name string) bool {
	prefix, pattern, wild := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, prefix)
	if !ok || !wild {
		return ok && name == ""
	}
	for {
		part, rest, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(name, part)
		}
		if _, name, ok = strings.Cut(name, part); !ok {
			return false
		}
		pattern = rest
	}
}
