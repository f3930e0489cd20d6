package protocol

import "strings"

// dialect says how strings, names and comments are written. A wrong guess at
// where a string ends would show a value, so no general lexer will do.
type dialect int

const (
	postgresSQL dialect = iota
	mysqlSQL
)

type tokenKind int

const (
	punctuation tokenKind = iota
	bareWord
	quotedName
	value
	blank
)

// token is a piece of SQL. A value's text is always "?".
type token struct {
	kind tokenKind
	text string
	// key is the text in upper case, which only a bare word changes.
	key string
	// spaced is set if a space or a comment stood before it.
	spaced bool
}

func (t token) isName() bool { return t.kind == bareWord || t.kind == quotedName }

// tokens are a statement. Outside them there is an empty token.
type tokens []token

func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// splitSQL returns the statements of a text, without comments and values.
func splitSQL(text string, d dialect) []tokens {
	var statements []tokens
	current := make(tokens, 0, min(len(text)/4, 256))
	spaced := false
	for text != "" {
		kind, n := d.next(text)
		t := token{kind: kind, text: text[:n], key: text[:n], spaced: spaced}
		text, spaced = text[n:], kind == blank
		switch {
		case kind == blank:
		case t.text != ";":
			current = current.with(t)
		case len(current) > 0:
			statements, current = append(statements, current), nil
		}
	}
	if len(current) > 0 {
		statements = append(statements, current)
	}
	return statements
}

// next returns the kind and the length of the first token.
func (d dialect) next(text string) (tokenKind, int) {
	c := text[0]
	switch {
	case c <= ' ':
		return blank, 1
	case d.beginsLineComment(text):
		return blank, past(text, 1, "\n")
	case strings.HasPrefix(text, "/*"):
		return blank, d.blockComment(text)
	case c == '\'', c == '"' && d == mysqlSQL:
		return value, quoted(text, d == mysqlSQL)
	case c == '"', c == '`':
		return quotedName, quoted(text, false)
	case c == '$' && d == postgresSQL:
		return value, dollar(text)
	case c == '?':
		return value, 1
	case isDigit(c), c == '.' && len(text) > 1 && isDigit(text[1]):
		return value, numeral(text)
	case strings.HasPrefix(text, "::"):
		return punctuation, 2
	case !isLetter(c):
		return punctuation, 1
	}
	n := span(text, 0, func(c byte) bool { return isLetter(c) || isDigit(c) || c == '$' })
	// A string may have a letter or a character set in front, as in E'\n' and _binary'a'.
	if strings.HasPrefix(text[n:], "'") && (n == 1 || c == '_') {
		return value, n + quoted(text[n:], d == mysqlSQL || c == 'E' || c == 'e')
	}
	return bareWord, n
}

func (d dialect) beginsLineComment(text string) bool {
	if d == mysqlSQL {
		return text[0] == '#' || strings.HasPrefix(text, "--") && (len(text) == 2 || text[2] <= ' ')
	}
	return strings.HasPrefix(text, "--")
}

// blockComment returns the length of one. In PostgreSQL they nest.
func (d dialect) blockComment(text string) int {
	depth := 1
	for i := 2; i+1 < len(text); i++ {
		switch pair := text[i : i+2]; {
		case pair == "*/" && depth == 1:
			return i + 2
		case pair == "*/":
			depth--
			i++
		case pair == "/*" && d == postgresSQL:
			depth++
			i++
		}
	}
	return len(text)
}

// quoted returns the length of a string or a name, in which its quote is doubled.
func quoted(text string, backslashes bool) int {
	quote := text[0]
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && backslashes:
			i++
		case text[i] != quote:
		case i+1 < len(text) && text[i+1] == quote:
			i++
		default:
			return i + 1
		}
	}
	return len(text)
}

// dollar returns the length of a parameter such as $1, or a string such as $tag$text$tag$.
func dollar(text string) int {
	n := span(text, 1, func(c byte) bool { return isLetter(c) || isDigit(c) })
	if n == len(text) || text[n] != '$' || isDigit(text[1]) {
		return n
	}
	return past(text, n+1, text[:n+1])
}

func numeral(text string) int {
	n := span(text, 1, func(c byte) bool { return isLetter(c) || isDigit(c) || c == '.' })
	if n < len(text) && text[n-1]|0x20 == 'e' && (text[n] == '-' || text[n] == '+') {
		return span(text, n+1, isDigit)
	}
	return n
}

// past returns the position after the next end, or the length of a text that has none.
func past(text string, from int, end string) int {
	if at := strings.Index(text[from:], end); at >= 0 {
		return from + at + len(end)
	}
	return len(text)
}

func span(text string, from int, belongs func(byte) bool) int {
	for from < len(text) && belongs(text[from]) {
		from++
	}
	return from
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80 }

// with appends a token, and folds all that a client writes differently from one value to the next.
func (ts tokens) with(t token) tokens {
	n := len(ts)
	last, before := ts.at(n-1), ts.at(n-2)
	if t.kind == bareWord {
		t.key = strings.ToUpper(t.text)
		isConstant := t.key == "NULL" || t.key == "TRUE" || t.key == "FALSE" || t.key == "DEFAULT" && last.kind == punctuation
		if isConstant && last.key != "IS" && last.key != "NOT" {
			t.kind = value
		}
	}
	if t.kind == value {
		t.text, t.key = "?", "?"
	}
	switch {
	case t.kind == value && last.key == "-" && before.kind == punctuation && before.key != ")":
		t.spaced = last.spaced
		return ts[:n-1].with(t)
	case before.kind == value && (t.kind == value && last.key == "," || t.isName() && last.key == "::"): // a list, or a cast
		return ts[:n-1]
	case t.key == "]" && last.key == "[" && before.kind == value: // the rest of a cast to an array
		return ts[:n-1]
	case t.key == "]" && last.kind == value && before.key == "[" && ts.at(n-3).key == "ARRAY":
		last.spaced = ts[n-3].spaced
		return ts[:n-3].with(last)
	case t.key == ")":
		return append(ts, t).withoutRepeatedRow()
	}
	return append(ts, t)
}

// withoutRepeatedRow drops the brackets at the end, if they only repeat those before the comma.
func (ts tokens) withoutRepeatedRow() tokens {
	// The limit keeps deep brackets from taking quadratic time.
	const longestRow = 200
	start, depth := len(ts)-1, 1
	for depth > 0 {
		if start--; start < 0 || len(ts)-start > longestRow {
			return ts
		}
		switch ts[start].key {
		case ")":
			depth++
		case "(":
			depth--
		}
	}
	if ts.at(start-1).key != "," {
		return ts
	}
	row := ts[start:]
	for i, t := range row {
		if ts.at(start-1-len(row)+i).key != t.key {
			return ts
		}
	}
	return ts[:start-1]
}
