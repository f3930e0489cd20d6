package tree

import (
	"encoding/json"
	"regexp"
	"strings"
)

// The library follows YAML 1.1 in two things that break text pasted from JSON: it
// takes some characters for line breaks or refuses them, and it refuses an emoji
// that is escaped as two halves. So Parse swaps those characters, and the
// backslashes of such an emoji, for stand-ins from a private area of Unicode.
const standIns = 0x100000

var (
	refused = regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\x{2028}\x{2029}]`)
	masked  = regexp.MustCompile(`\x{10005c}u\w{4}\x{10005c}u\w{4}|[\x{100000}-\x{10009f}\x{102028}\x{102029}]`)
	// version12 fits a directive that the library refuses, though it changes nothing here.
	version12 = regexp.MustCompile(`(?m)^%YAML +1\.2\b`)
)

// mask returns source as the library can read it.
func mask(source string) string {
	source = version12.ReplaceAllString(source, "%YAML 1.1")
	return refused.ReplaceAllStringFunc(source, func(found string) string {
		switch {
		case found == `\\`: // an escaped backslash starts no escape
			return found
		case found[0] == '\\':
			return strings.ReplaceAll(found, `\`, string(standIns+'\\'))
		}
		return string(standIns + []rune(found)[0])
	})
}

// unmask undoes mask in a scalar. Escapes count only between double quotes.
func unmask(scalar string, doubleQuoted bool) string {
	return masked.ReplaceAllStringFunc(scalar, func(found string) string {
		if runes := []rune(found); len(runes) == 1 {
			return string(runes[0] - standIns)
		}
		found = strings.ReplaceAll(found, string(standIns+'\\'), `\`)
		if doubleQuoted {
			_ = json.Unmarshal([]byte(`"`+found+`"`), &found) // mask has checked the digits
		}
		return found
	})
}
