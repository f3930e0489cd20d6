package protocol

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// shownLength is about how many letters of a shape are shown.
const shownLength = 70

var (
	// These end with a name that the client makes up, as in SAVEPOINT "s140_x1".
	endsWithMadeUpName = setOf("SAVEPOINT RELEASE DEALLOCATE CLOSE FETCH MOVE")
	// These have one as their second word.
	beginsWithMadeUpName = setOf("PREPARE DECLARE")
	// What follows one of these may be a credential without quotes.
	beforeCredential = setOf("PASSWORD IDENTIFIED")
	longNumber       = regexp.MustCompile(`\d{4,}`)
	// Active Record and its like write only the columns that have changed, or are
	// not null. They give themselves away by their quotes and their timestamps.
	quotedColumn   = "(?:[\"`]\\w+[\"`]\\.)?[\"`]\\w+[\"`]"
	changedColumns = regexp.MustCompile(`^((?i:UPDATE) \S+ (?i:SET) )((?:` + quotedColumn + ` ?= ?\?(?:, ?)?)+)( (?i:WHERE) .*)`)
	givenColumns   = regexp.MustCompile(`^((?i:INSERT INTO) \S+ \()((?:` + quotedColumn + `(?:, ?)?)+)(\) (?i:VALUES) \(\?\).*)`)
	timestamp      = regexp.MustCompile("(?i)[\"`](upd|cre)ated_?at[\"`]")
)

// shape writes a statement on one line, without what differs from one event to the next.
func (ts tokens) shape() string {
	ts = ts.withoutMadeUpNames()
	var text strings.Builder
	for i, t := range ts {
		// A client may put a space before a negative number, and none before another.
		if i > 0 && (t.spaced || t.kind == value && ts[i-1].key == ",") && ts[i-1].key != "(" && t.key != ")" && t.key != "," {
			text.WriteByte(' ')
		}
		if t.isName() && strings.ContainsAny(t.text, "0123456789") {
			t.text = longNumber.ReplaceAllLiteralString(t.text, "?")
		}
		text.WriteString(t.text)
	}
	shape := text.String()
	if !strings.Contains(shape, "ated_at") && !strings.Contains(shape, "atedAt") {
		return shape
	}
	for _, form := range []*regexp.Regexp{changedColumns, givenColumns} {
		if match := form.FindStringSubmatch(shape); match != nil && timestamp.MatchString(match[2]) {
			return match[1] + "…" + match[3]
		}
	}
	return shape
}

func (ts tokens) withoutMadeUpNames() tokens {
	hidden := token{kind: value, text: "?", key: "?", spaced: true}
	verb, last := ts[0].key, len(ts)-1
	switch {
	case last == 0:
	case endsWithMadeUpName[verb], verb == "ROLLBACK" && ts.has("TO"):
		ts[last] = hidden
	case beginsWithMadeUpName[verb]:
		ts[1] = hidden
	case verb == "SET", verb == "ALTER", verb == "CREATE", verb == "GRANT":
		// A setting's value needs no quotes.
		at := slices.IndexFunc(ts, func(t token) bool { return beforeCredential[t.key] || t.key == "=" || t.key == "TO" })
		if at >= 0 && at < last {
			return append(ts[:at+1], hidden)
		}
	}
	return ts
}

var rowLock = regexp.MustCompile(`(?i)^ FOR (NO KEY )?UPDATE( SKIP LOCKED| NOWAIT)?$`)

// wordsOfSQL keeps what says most about a long statement: its table, and its lock.
func wordsOfSQL(shape string) string {
	shape = withoutLongColumns(shape)
	at := max(strings.LastIndex(shape, " FOR "), strings.LastIndex(shape, " for "))
	if at < 0 || !rowLock.MatchString(shape[at:]) {
		return Shorten(shape)
	}
	return shorten(shape[:at], shownLength-len(shape[at:])) + shape[at:]
}

// withoutLongColumns leaves out the columns of a SELECT, where they would hide its table.
func withoutLongColumns(shape string) string {
	const verb, longest = len("SELECT "), 40
	if len(shape) <= shownLength || !strings.EqualFold(shape[:verb], "SELECT ") {
		return shape
	}
	from := strings.Index(shape, " FROM ")
	if from < 0 {
		from = strings.Index(shape, " from ")
	}
	if from < longest {
		return shape
	}
	return shape[:verb] + "…" + shape[from:]
}

// Shorten returns the start of a shape, fit to be shown. It cuts between words.
func Shorten(shape string) string { return shorten(shape, shownLength) }

func shorten(shape string, length int) string {
	start := shape[:min(len(shape), (length+1)*utf8.UTFMax)]
	letters := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, start))
	if len(letters) <= length {
		return string(letters)
	}
	text := string(letters[:length+1])
	if at := strings.LastIndexAny(text, " ,("); at > len(text)/2 {
		text = text[:at]
	}
	return strings.TrimRight(text, " ,(") + " …"
}

var (
	uuid = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// plainWords are those at the start of a part, as in celery-task-meta-17.
	plainWords = regexp.MustCompile(`^_?([a-z]{2,}[-_])*`)
)

// FoldName returns a key or a path with its ids as "?", as in bull:mail:?:lock.
func FoldName(name string) string {
	const longest = 500
	name = name[:min(len(name), longest)]
	if strings.Count(name, "-") >= 4 {
		name = uuid.ReplaceAllLiteralString(name, "0")
	}
	var folded strings.Builder
	for name != "" {
		end := strings.IndexAny(name, ":/|{}#,")
		if end < 0 {
			end = len(name)
		}
		part := name[:end]
		if looksMadeUp(part) {
			start := plainWords.FindString(part)
			if strings.Contains(part, "@") {
				start = ""
			}
			part = start + "?"
		}
		folded.WriteString(part + name[end:min(end+1, len(name))])
		name = name[min(end+1, len(name)):]
	}
	return folded.String()
}

// looksMadeUp reports whether a part of a name is an id, or anything but words.
func looksMadeUp(part string) bool {
	const shortestID, longestWord = 8, 24
	upper, lower, word := 0, 0, 0
	for _, c := range []byte(part) {
		word++
		switch {
		case 'A' <= c && c <= 'Z':
			upper++
		case 'a' <= c && c <= 'z':
			lower++
		case c == '-' || c == '_' || c == '.':
			word = 0
		default:
			return true
		}
		if word > longestWord {
			return true
		}
	}
	// By chance an id may have no digit.
	isHexadecimal := strings.Trim(part, "abcdef") == ""
	isJumbled := lower > 0 && upper*3 > lower
	return len(part) >= shortestID && (isHexadecimal || isJumbled)
}
