package record

import (
	"fmt"
	"net/url"
	"regexp"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"
)

// HTTP returns the request as it goes on the wire, with CRLF line ends.
func (r *Request) HTTP() string {
	var b strings.Builder
	path, host := r.URL, r.Headers.Get("Host")
	if u, err := url.Parse(r.URL); err == nil {
		path = u.RequestURI()
		if host == "" {
			host = u.Host
		}
	}
	fmt.Fprintf(&b, "POST %s HTTP/1.1\r\nHost: %s\r\n", path, host)
	for _, h := range r.Headers {
		if !strings.EqualFold(h.Name, "Host") {
			fmt.Fprintf(&b, "%s: %s\r\n", h.Name, h.Value)
		}
	}
	body := r.Bytes()
	fmt.Fprintf(&b, "Content-Length: %d\r\n\r\n%s", len(body), body)
	return b.String()
}

// Curl returns a command for a POSIX shell that sends the request. It holds no
// control characters but its own newlines, whatever the request does.
func (r *Request) Curl() string {
	var b strings.Builder
	body, data := r.Bytes(), "--data-binary @-"
	// An argument cannot hold a NUL, nor, on Linux, more than 128 KiB.
	if printable(body) && len(body) < 100<<10 {
		data = "--data-raw " + ShellQuote(body)
	} else {
		b.WriteString(printf(body) + " | ")
	}
	b.WriteString("curl -sS -i --globoff --url " + ShellQuote(r.URL))
	for _, h := range r.Headers {
		line := h.Name + ": " + h.Value
		if h.Value == "" {
			line = h.Name + ";" // curl's way to send an empty header
		}
		b.WriteString(" \\\n  -H " + ShellQuote(line))
	}
	return b.String() + " \\\n  " + data
}

var plainWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// ShellQuote returns s as one word for a POSIX shell.
func ShellQuote(s string) string {
	switch {
	case plainWord.MatchString(s):
		return s
	case printable(s):
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	// A command substitution drops the newlines at its end.
	start := strings.TrimRight(s, "\n")
	word := `"$(` + printf(start) + `)"`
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
	return ShellQuote(s)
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

func printable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) })
}

// printf returns a command that writes exactly s.
func printf(s string) string {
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
