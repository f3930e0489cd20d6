// Package shell quotes text for commands that users paste into a shell.
package shell

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"
)

var plainWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// Quote returns s as one word for a POSIX shell.
func Quote(s string) string {
	switch {
	case plainWord.MatchString(s):
		return s
	case Printable(s):
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	// A command substitution drops the newlines at its end.
	start := strings.TrimRight(s, "\n")
	word := `"$(` + Printf(start) + `)"`
	if start != s {
		word += "'" + s[len(start):] + "'"
	}
	return word
}

// Argument returns s as one word for the shell of this system, for a command that
// the user is to paste.
func Argument(s string) string {
	if runtime.GOOS == "windows" {
		return windowsQuote(s)
	}
	return Quote(s)
}

var plainWindowsWord = regexp.MustCompile(`^\w[\w+:./\\-]*$`)

// windowsQuote returns s as one word for PowerShell, and for cmd too where the
// two have a spelling in common.
func windowsQuote(s string) string {
	if plainWindowsWord.MatchString(s) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		switch {
		case strings.ContainsRune("$`\"“”„", r): // PowerShell takes curly quotes for straight ones
			b.WriteString("`" + string(r))
		case !unicode.IsPrint(r):
			fmt.Fprintf(&b, "`u{%x}", r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

// Printable reports whether s can stand between quotes as it is.
func Printable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) })
}

// Printf returns a command that writes exactly s.
func Printf(s string) string {
	var b strings.Builder
	b.WriteString("printf '")
	for i := 0; i < len(s); {
		r, n := utf8.DecodeRuneInString(s[i:])
		if r == utf8.RuneError || !unicode.IsPrint(r) || strings.ContainsRune(`'%\`, r) || i == 0 && r == '-' {
			for _, c := range []byte(s[i : i+n]) {
				fmt.Fprintf(&b, `\%03o`, c)
			}
		} else {
			b.WriteRune(r)
		}
		i += n
	}
	return b.String() + "'"
}
