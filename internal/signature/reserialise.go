package signature

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"
)

// dialect is how one language writes JSON back after parsing it.
type dialect struct {
	spaces  bool // after each comma and colon
	ascii   bool // \u escapes for all but ASCII
	slashes bool // \/ for /
	floats  bool // 1.0 stays 1.0
}

var (
	python        = dialect{spaces: true, ascii: true, floats: true}
	pythonUnicode = dialect{spaces: true, floats: true}
	compactASCII  = dialect{ascii: true, floats: true}
	php           = dialect{ascii: true, slashes: true}
	javascript    = dialect{}
)

var token = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[,:]|\.\d*0\b`)

// rewrite returns body as the dialect would write it, or unchanged if it is
// not JSON.
func (d dialect) rewrite(body []byte) []byte {
	var compact bytes.Buffer
	if json.Compact(&compact, body) != nil {
		return body
	}
	return token.ReplaceAllFunc(compact.Bytes(), func(t []byte) []byte {
		switch {
		case t[0] == '"':
			var s string
			_ = json.Unmarshal(t, &s) // Compact has checked it
			return d.quote(s)
		case t[0] == '.' && len(bytes.TrimRight(t, "0")) > 1:
			return bytes.TrimRight(t, "0")
		case t[0] == '.' && d.floats:
			return []byte(".0")
		case t[0] == '.':
			return nil
		case d.spaces:
			return []byte{t[0], ' '}
		}
		return t
	})
}

func (d dialect) quote(s string) []byte {
	out := []byte{'"'}
	for _, r := range s {
		switch short := strings.IndexRune("\"\\\b\f\n\r\t", r); {
		case short >= 0:
			out = append(out, '\\', `"\bfnrt`[short])
		case r == '/' && d.slashes:
			out = append(out, `\/`...)
		case r < ' ' || r > 0x7f && d.ascii || r == 0x7f && d.ascii && d != php:
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		default:
			out = append(out, string(r)...)
		}
	}
	return append(out, '"')
}
