package hide

import (
	"regexp"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// word is the value in a pattern below: quoted, or up to what ends a shell's word.
const word = `(\\"[^"]*\\"|"(?:[^"\\]|\\.)*"|'[^']*'|(?:\\.|[^\s'";&|<>)])+)`

// commandRule finds credentials in a command. Its pattern has two groups: a name,
// and the value that is hidden if the two look like a credential.
type commandRule struct {
	pattern      *regexp.Regexp
	isCredential func(name, value string) bool
}

// A command is not split into words, since credentials also stand inside its
// quotes: in a connection string, a script, or a command for another shell.
var commandRules = []commandRule{
	{regexp.MustCompile(`([\w.-]+)=` + word), isCredentialVariable},
	{regexp.MustCompile(`(?:^|\s)(--?\w[\w-]{2,})[ \t]+` + word), isCredentialOption},
	{regexp.MustCompile(`[?&]([\w.%\[\]-]+)=([^\s'"&;|)]+)`), mayBeCredential},
	{regexp.MustCompile(`(?:-H|--header)[ =]*\\?['"]([\w-]+):[ \t]*([^'"\\]+)`), isCredentialHeader},
	{regexp.MustCompile(`(?:-H|--header)[ =]*([\w-]+):([^\s'"]+)`), isCredentialHeader},
	{regexp.MustCompile(`['"{,][ \t]*([\w-]+)\\?['"]?:[ \t]*\\?['"]?([^'"\\]+)`), isNamedCredential},
	{regexp.MustCompile(`\b(Bearer|Basic) +([\w.~+/=-]+)`), always},
	{regexp.MustCompile(`(://)[^/:@\s]*:([^/\s]+)@`), always},
	{regexp.MustCompile(`(\w+):([^\s:/]+)@(?:tcp|unix)\(`), always},
	{regexp.MustCompile(`\b(?:curl|https?|xh)\b[^|;]*?\s(-[a-zA-Z]*[ua]|--user)[ =]*['"]?[^\s:'"]*:([^\s'"]+)`), always},
	{regexp.MustCompile(`\bcurl\b[^|;]*?\s(-b) +` + word), always},
	{regexp.MustCompile(`\b(?:mysql|mariadb)\w*\b[^|;]*?\s(-p)` + word), always},
	{regexp.MustCompile(`\b(?:mongo|mongosh|sshpass|login)\s(?:[^|;]*?\s)?(-p) *` + word), always},
	{regexp.MustCompile(`\b(?:redis|valkey)-cli\b[^|;]*?\s(-a) +` + word), always},
	{regexp.MustCompile(`\bsqlcmd\b[^|;]*?\s(-P) *` + word), always},
	{regexp.MustCompile(`(://[^\s'"?]*/|[\s'"=:])([\w.+-]{16,})`), isToken},
}

// reference is a value that only says where the credential is, such as $TOKEN.
var reference = regexp.MustCompile("^(\\w+ )?(\\$[A-Za-z_]\\w*$|\\$\\{\\w+\\}$|%\\w+%$|\\$\\(|`)")

func always(_, _ string) bool { return true }

// mayBeCredential spares the one parameter that most addresses of PostgreSQL have,
// and that our own advice names.
func mayBeCredential(parameter, _ string) bool { return parameter != "sslmode" }

func isNamedCredential(name, value string) bool { return namesCredential(name) && !isPath(value) }

func isCredentialOption(name, value string) bool {
	return isNamedCredential(name, value) && !strings.HasPrefix(value, "-")
}

func isCredentialHeader(name, _ string) bool { return !harmlessHeader(name) }

// isCredentialVariable leaves an address to the rules for its password and query.
func isCredentialVariable(name, value string) bool {
	if isNamedCredential(name, value) {
		return true
	}
	return !isPath(value) && !strings.Contains(value, "://") && looksRandom(value, 8)
}

func isToken(_, value string) bool { return looksRandom(value, 16) }

var alphanumerics = regexp.MustCompile(`[A-Za-z0-9]+`)

// wordAndNumber is a name such as postgres16 or ReceiverApplication.
var wordAndNumber = regexp.MustCompile(`^(\d*|[A-Z]{0,15}|[a-z]{0,15}([A-Z][a-z]{2,15})*)\d{0,4}$`)

// looksRandom reports whether value has a run of so many letters and digits
// that is no word, name or number.
func looksRandom(value string, length int) bool {
	for _, run := range alphanumerics.FindAllString(value, -1) {
		if len(run) >= length && !wordAndNumber.MatchString(run) {
			return true
		}
	}
	return false
}

// AddCommand hides the credentials in a shell command or an address, and returns
// it without them. One that holds none comes back as it is, and so still runs.
func (h *Hider) AddCommand(command string) string {
	var spans []span
	for _, rule := range commandRules {
		for from := 0; from < len(command); {
			match := rule.pattern.FindStringSubmatchIndex(command[from:])
			if match == nil {
				break
			}
			name := command[from+match[2] : from+match[3]]
			found := withoutQuotes(command, span{start: from + match[4], end: from + match[5]})
			value := command[found.start:found.end]
			// A harmless value may have a credential inside, so the search goes on there.
			from += match[4]
			if value == "" || reference.MatchString(value) || !rule.isCredential(name, value) {
				continue
			}
			h.addHeaderValue(name, value)
			spans = append(spans, found)
			from = found.end
		}
	}
	return blank(command, spans)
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
	if value == "" || reference.MatchString(value) || !isCredentialVariable(name, value) {
		return h.AddCommand(value)
	}
	h.AddNamed(name, value)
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
