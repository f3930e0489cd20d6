package hide

import (
	"regexp"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// word is the value in a pattern below: quoted, or up to what ends a shell's word.
const word = `(\\"[^"]*\\"|"(?:[^"\\]|\\.)*"|'[^']*'|(?:\\.|[^\s'";&|<>)])+)`

// A command is not split into words, since credentials also stand inside its
// quotes: in a connection string, a script, or a command for another shell.
var (
	// namedValue has a name and its value, as in NAME=VALUE, --name VALUE,
	// "name": "VALUE" and Name: Bearer VALUE.
	namedValue = regexp.MustCompile(`(?:([\w.-]+)(?:=|\\?['"]?:[ \t]*)|\s(--[\w-]+)[ \t]+)(?:(?:Bearer|Basic) )?` + word)
	// passwordOption has the password that a usual client takes after a short option.
	passwordOption = regexp.MustCompile(`\b(?:(?:mysql|mariadb)\b[^|;]*?\s-p|mongosh\b[^|;]*?\s-p +|(?:redis|valkey)-cli\b[^|;]*?\s-a +|` +
		`curl\b[^|;]*?\s(?:-[a-z]*u|--user) *['"]?[^\s:'"]*:)` + word)
	// reference is a value that only says where the credential is, such as $TOKEN.
	reference = regexp.MustCompile("^(\\w+ )?(\\$[A-Za-z_]\\w*$|\\$\\{\\w+(:?-[^}]*)?\\}$|%\\w+%$|\\$\\(|`)")
)

// AddCommand hides the credentials in a shell command or a connection string, and
// returns it without them. A credential is what the command itself calls one, so
// any other command comes back as it is, and still runs.
func (h *Hider) AddCommand(command string) string {
	spans := h.addEmbedded(command)
	for _, option := range findGroup(passwordOption, command) {
		found := withoutQuotes(command, option)
		if password := command[found.start:found.end]; !reference.MatchString(password) {
			h.AddPasswords(password)
			spans = append(spans, found)
		}
	}
	return h.Text(blank(command, spans))
}

// addEmbedded hides the named credentials and those of addresses in a text, and
// returns where they are.
func (h *Hider) addEmbedded(s string) []span {
	for _, names := range accountInURL.FindAllStringSubmatch(s, -1) {
		h.addAccount(names[1])
		h.addAccount(names[2])
	}
	spans := findLogins(s)
	for _, found := range spans {
		h.addCredential("password", s[found.start:found.end])
	}
	for _, address := range webAddress.FindAllString(s, -1) {
		h.Add(serviceTokens(address)...)
	}
	for from := 0; ; {
		match := namedValue.FindStringSubmatchIndex(s[from:])
		if match == nil {
			return spans
		}
		name := s[from+max(match[2], match[4]) : from+max(match[3], match[5])] // the other of the two is -1
		found := withoutQuotes(s, span{start: from + match[6], end: from + match[7]})
		// A harmless value may have a credential inside, so the search goes on there.
		from += match[6]
		if value := s[found.start:found.end]; isCredential(name, value) && !strings.HasPrefix(value, "--") {
			h.addCredential(name, value)
			spans, from = append(spans, found), found.end
		}
	}
}

func withoutQuotes(command string, value span) span {
	text := command[value.start:value.end]
	for _, quote := range []string{`\"`, `"`, `'`} {
		if len(text) >= 2*len(quote) && strings.HasPrefix(text, quote) {
			return span{start: value.start + len(quote), end: value.end - len(quote)}
		}
	}
	return value
}

// AddVariable is AddCommand for the value of a variable that no shell reads.
func (h *Hider) AddVariable(name, value string) string {
	if !isCredential(name, value) {
		return h.AddCommand(value)
	}
	h.addCredential(name, value)
	return record.Hidden
}

// AddHeaderLine is AddHeader for "Name: value", which it returns without its value.
func (h *Hider) AddHeaderLine(line string) string {
	name, value, _ := strings.Cut(line, ":")
	header := record.Header{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value)}
	if header.Value == "" || harmlessHeader(header.Name) {
		return line
	}
	h.AddHeader(header)
	return name + ": " + record.Hidden
}
