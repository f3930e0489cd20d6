package traffic

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// shownLength is about how many letters of a command are shown, and lookedAt
	// how many bytes of it are read for them.
	shownLength = 70
	lookedAt    = 1024
)

// Command is how a client's message reads.
type Command struct {
	// Text is empty for what must not be shown, such as a password.
	Text string
	// Continues is set for a message that only carries on the last command.
	Continues bool
}

// A Reader is given each message of one client in turn.
type Reader interface {
	Read(message []byte) Command
}

// NewReader returns a reader of SQL, Redis commands and plain lines. It shows
// only what it knows to be a command, so no way of logging in can leak.
func NewReader(name string) Reader { return &reader{name: name} }

type reader struct {
	name string
	// protocol is set by the first message that shows which it is. Plain text is
	// then only the middle of a long message.
	protocol func(message []byte) (commands []string, ok bool)
	// statements are the prepared ones by name or number, and prepared is the last.
	statements map[string]string
	prepared   string
}

func (r *reader) Read(message []byte) Command {
	if r.protocol == nil {
		if opensPostgres(message) {
			r.protocol = r.postgres
			return Command{}
		}
		r.protocol = r.recognise(message)
	}
	if r.protocol == nil {
		return Command{Text: shorten(plain(message))}
	}
	commands, _ := r.protocol(message)
	return Command{Text: shorten(strings.Join(commands, "; ")), Continues: commands == nil}
}

func (r *reader) recognise(message []byte) func([]byte) ([]string, bool) {
	for _, protocol := range []func([]byte) ([]string, bool){redis, r.mysql, r.http} {
		if _, ok := protocol(message); ok {
			return protocol
		}
	}
	return nil
}

// NewHTTPReader returns a reader that says only the method and the name, since a path may be a credential.
func NewHTTPReader(name string) Reader {
	r := &reader{name: name}
	r.protocol = r.http
	return r
}

var requestLine = regexp.MustCompile(`^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) \S+ HTTP/1\.`)

func (r *reader) http(message []byte) ([]string, bool) {
	match := requestLine.FindSubmatch(message)
	if match == nil {
		return nil, false
	}
	return []string{string(match[1]) + " " + r.name}, true
}

var (
	// A word alone could be a password, unless it is one of these.
	plainCommand = regexp.MustCompile(`^(?i)([a-z_]+ +\S|\{"|(begin|commit|rollback|multi|exec|ping|quit)\b)`)
	login        = regexp.MustCompile(`(?i)^(hello|connect|user|acl|config|migrate)\b|\bauth(\b|[eo])|login|pass|pwd|secret|token`)
	// What follows one of these may be a credential.
	beforeCredential = regexp.MustCompile(`(?i)password|passwd|identified|secret|encrypt`)
)

// plain returns a message that is a line of text and no login.
func plain(message []byte) string {
	text := start(message)
	if !plainCommand.MatchString(text) || strings.ContainsFunc(text, unprintable) || login.MatchString(fold(text, shownLength)) {
		return ""
	}
	return text
}

// start returns as much of a text as could be shown.
func start(text []byte) string {
	return strings.ToValidUTF8(string(text[:min(len(text), lookedAt)]), "")
}

func unprintable(r rune) bool {
	return !unicode.IsPrint(r) && !unicode.IsSpace(r) || r == utf8.RuneError
}

// fold returns up to limit letters of a text, on one line.
func fold(text string, limit int) string {
	var letters []rune
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || unprintable(r) }) {
		if len(letters) > 0 {
			letters = append(letters, ' ')
		}
		letters = append(letters, []rune(word)...)
		if len(letters) >= limit {
			return string(letters[:limit])
		}
	}
	return string(letters)
}

// shorten returns the start of a command. It cuts between words, since a part
// of a credential could not be recognised and hidden.
func shorten(command string) string {
	text := fold(command, shownLength+1)
	cut := utf8.RuneCountInString(text) > shownLength
	if cut {
		text = text[:strings.LastIndexAny(text, ` ,('"`)+1]
	}
	// A column may be called so too, so the text goes on until a value could begin.
	if at := beforeCredential.FindStringIndex(text); at != nil {
		if value := strings.IndexAny(text[at[1]:], `'"$=`); value >= 0 {
			text, cut = text[:at[1]+value], true
		}
	}
	if cut && text != "" {
		return strings.TrimRight(text, ` ,('"`) + " …"
	}
	return text
}
