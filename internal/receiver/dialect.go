package receiver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

// dialect is how a language writes parsed JSON back. The zero value is JavaScript.
type dialect struct {
	space          string
	ascii, slashes bool
}

func (d dialect) rewrite(body []byte) []byte {
	if !json.Valid(body) { // which also bounds the depth
		return body
	}
	return d.value(nil, json.NewDecoder(bytes.NewReader(body)))
}

func (d dialect) value(out []byte, in *json.Decoder) []byte {
	token, _ := in.Token() // only a number beyond float64 fails, and becomes null as in JavaScript
	switch t := token.(type) {
	case json.Delim:
		out = append(out, byte(t))
		for i := 0; in.More(); i++ {
			if t == '{' && i%2 == 1 {
				out = append(out, ":"+d.space...)
			} else if i > 0 {
				out = append(out, ","+d.space...)
			}
			out = d.value(out, in)
		}
		end, _ := in.Token()
		return fmt.Append(out, end)
	case string:
		return d.quote(out, t)
	case float64:
		return strconv.AppendFloat(out, t, 'f', -1, 64)
	case bool:
		return strconv.AppendBool(out, t)
	}
	return append(out, "null"...)
}

func (d dialect) quote(out []byte, s string) []byte {
	out = append(out, '"')
	for _, r := range s {
		switch {
		case strings.ContainsRune("\"\\\b\f\n\r\t", r):
			quoted := strconv.Quote(string(r))
			out = append(out, quoted[1:len(quoted)-1]...)
		case r == '/' && d.slashes:
			out = append(out, `\/`...)
		case r < ' ' || r > 0x7f && d.ascii:
			for _, unit := range utf16.Encode([]rune{r}) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		default:
			out = append(out, string(r)...)
		}
	}
	return append(out, '"')
}
