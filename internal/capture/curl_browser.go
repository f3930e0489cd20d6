package capture

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// browserEscape fits a character from U+0080 to U+00FF or the two halves of an
// emoji, and an escaped backslash, which must not be taken for the start of either.
var browserEscape = regexp.MustCompile(`\\\\|\\x[89a-f][0-9a-f]|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}`)

// mendBrowserEscapes corrects a $'...' string that Firefox or Safari wrote. They
// escape each UTF-16 unit, so a shell would make one byte of é and nothing valid of
// an emoji. Other tools write UTF-8 with \x, byte by byte, and that is left alone.
func mendBrowserEscapes(quoted *syntax.SglQuoted) {
	asShell, _ := expand.Literal(nil, &syntax.Word{Parts: []syntax.WordPart{quoted}}) // quoted text cannot fail
	hasUnits := strings.Contains(strings.ReplaceAll(quoted.Value, `\\`, ""), `\u`)
	if utf8.ValidString(asShell) && !hasUnits {
		return
	}
	quoted.Value = browserEscape.ReplaceAllStringFunc(quoted.Value, func(escape string) string {
		if digits, ok := strings.CutPrefix(escape, `\x`); ok {
			return `\u00` + digits
		}
		return unescape(escape)
	})
}
