package hide

import (
	"html"
	"sort"
	"strconv"
	"strings"
)

// shift says where one place, just after an escape, is in a text before and
// after unescaping.
type shift struct{ original, plain int }

type shifts []shift

// original returns where an offset of the unescaped text was before.
func (all shifts) original(plain int) int {
	passed := sort.Search(len(all), func(i int) bool { return all[i].plain > plain })
	if passed == 0 {
		return plain
	}
	last := all[passed-1]
	return last.original + plain - last.plain
}

// Unescaped returns s with the escapes of URLs, JSON and HTML undone, as deep
// as a Hider looks.
func Unescaped(s string) string {
	for range maxEscapes {
		s, _ = unescape(s)
	}
	return s
}

// unescape undoes one layer of the escapes of URLs, JSON and HTML. The standard
// decoders will not do: they refuse a text in which only a part is escaped, and
// do not say where each byte came from.
func unescape(s string) (string, shifts) {
	// Most texts have none, and these searches are far quicker than the loop.
	if !strings.Contains(s, "%") && !strings.Contains(s, `\`) && !strings.Contains(s, "&") {
		return s, nil
	}
	var out []byte
	var moved shifts
	done := 0
	for i := 0; i < len(s); i++ {
		if s[i] != '%' && s[i] != '\\' && s[i] != '&' {
			continue
		}
		meaning, length := escapeAt(s[i:])
		if length == 0 {
			continue
		}
		out = append(append(out, s[done:i]...), meaning...)
		done = i + length
		moved = append(moved, shift{original: done, plain: len(out)})
		i = done - 1
	}
	if moved == nil {
		return s, nil
	}
	return string(out) + s[done:], moved
}

// escapeAt reads the escape at the start of s. Its length is zero if there is none.
func escapeAt(s string) (meaning string, length int) {
	const longestEntity = len("&percnt;") + 2
	switch {
	case len(s) < 2:
	case s[0] == '%' && len(s) >= 3:
		if b, err := strconv.ParseUint(s[1:3], 16, 8); err == nil {
			return string([]byte{byte(b)}), 3
		}
	case s[0] == '&':
		entity := s[:1+strings.IndexByte(s[:min(len(s), longestEntity)], ';')]
		if plain := html.UnescapeString(entity); plain != entity {
			return plain, len(entity)
		}
	case s[0] == '\\' && (s[1] == '/' || s[1] == '\''):
		return s[1:2], 2
	case s[0] == '\\':
		if r, _, rest, err := strconv.UnquoteChar(s, '"'); err == nil {
			return string(r), len(s) - len(rest)
		}
	}
	return "", 0
}
