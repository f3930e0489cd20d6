// Package text reads text that people saved and makes other people's text safe
// to show.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe returns s for one line of a terminal: control characters, direction
// overrides and bytes that are not UTF-8 are written out as escapes.
func Safe(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, acts) {
		return s
	}
	var b strings.Builder
	for i := 0; i < len(s); {
		r, n := utf8.DecodeRuneInString(s[i:])
		switch {
		case r == utf8.RuneError && n == 1:
			fmt.Fprintf(&b, `\x%02x`, s[i])
		case acts(r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
		i += n
	}
	return b.String()
}

// acts reports whether a terminal would act on r rather than show it.
func acts(r rune) bool {
	return unicode.IsControl(r) || r > 0x600 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

var ciCommands = strings.NewReplacer("##[", `##\[`, "##vso[", `##vso\[`)

// Inert returns a line that a CI runner will not obey. Runners take "::" at the
// start of a line of their log for a command, and "##[" anywhere in one.
func Inert(line string) string {
	line = ciCommands.Replace(line)
	rest := strings.TrimLeftFunc(line, unicode.IsSpace)
	if strings.HasPrefix(rest, "::") {
		return line[:len(line)-len(rest)] + `\` + rest
	}
	return line
}

// Lines splits s into lines that are each Safe, with tabs as spaces.
func Lines(s string) []string {
	var lines []string
	for line := range strings.Lines(s) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		lines = append(lines, Safe(strings.ReplaceAll(line, "\t", "    ")))
	}
	return lines
}

// Clip returns the first n characters of s, with an ellipsis if there are more.
func Clip(s string, n int) string {
	for i := range s {
		if n--; n < 0 {
			return s[:i] + "…"
		}
	}
	return s
}

// Excerpt returns the start of s as one Safe line of about n characters.
func Excerpt(s string, n int) string {
	return Safe(Clip(strings.Join(strings.Fields(Clip(s, 16*n)), " "), n))
}

// Count writes n with the form of a noun that fits, as in "2 deliveries".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}
