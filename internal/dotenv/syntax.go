package dotenv

import (
	"fmt"
	"regexp"
	"strings"
)

// The syntax that the loaders agree on.
const quoted = `'([^']*)'|"((?:\\.|[^"\\])*)"`

var (
	// assignment has the name, and then a value in quotes, which may span lines,
	// or else the rest of the line.
	assignment = regexp.MustCompile(`(?m)(?:^|\r)[ \t]*(?:export[ \t]+)?([A-Za-z_][\w.]*)[ \t]*[=:]` +
		`(?:([ \t]*(?:` + quoted + `)[ \t]*(?:#[^\r\n]*)?)\r?$|([^\r\n]*))`)
	quotedValue = regexp.MustCompile(`^(?:` + quoted + `)[ \t]*(?:#.*)?$`)
	// comment starts at the first # after a space: one inside a word is part of it.
	comment = regexp.MustCompile(`(?:[ \t]#|^#[ \t]).*`)
	// escapeOrReference has the escaped character, or the name and the default of
	// ${NAME:-default}, or the name of $NAME.
	escapeOrReference = regexp.MustCompile(`\\(.)|\$\{([A-Za-z_][\w.]*)(:?-[^{}]*)?\}|\$([A-Za-z_]\w*)`)

	bareEscapes   = map[string]string{"$": "$"}
	quotedEscapes = map[string]string{"$": "$", `"`: `"`, `\`: `\`, "n": "\n", "r": "\r"}
)

// Assignment is a line that sets a variable.
type Assignment struct {
	Name string
	// Written is all that follows the =, and At is where that starts in the source.
	Written string
	At      int
}

// Assignments returns those of a file's text, and passes over any other line.
func Assignments(source string) []Assignment {
	var all []Assignment
	for _, m := range assignment.FindAllStringSubmatchIndex(source, -1) {
		start, end := max(m[4], m[10]), max(m[5], m[11]) // the other of the two is -1
		all = append(all, Assignment{Name: source[m[2]:m[3]], Written: source[start:end], At: start})
	}
	return all
}

func (v *Variables) parseValue(l *line) (string, error) {
	trimmed, value := strings.Trim(l.written, " \t"), unquoted(l.written)
	switch {
	case !strings.HasPrefix(trimmed, `"`) && !strings.HasPrefix(trimmed, "'"):
		return v.expand(l, value, bareEscapes)
	case !quotedValue.MatchString(trimmed):
		return "", fmt.Errorf("%s: cannot read the line that sets %s: check its quotation marks", l.File, l.name)
	case trimmed[0] == '\'':
		return value, nil
	}
	return v.expand(l, value, quotedEscapes)
}

// unquoted returns a value without its quotation marks and its comment.
func unquoted(written string) string {
	if parts := quotedValue.FindStringSubmatch(strings.Trim(written, " \t")); parts != nil {
		return strings.ReplaceAll(parts[1]+parts[2], "\r\n", "\n")
	}
	return strings.Trim(comment.ReplaceAllString(written, ""), " \t")
}

// Quote returns a value as it is to be written after the =.
func Quote(value string) string {
	if !strings.ContainsAny(value, "'\r\n") {
		return "'" + value + "'"
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "\n", `\n`, "\r", `\r`).Replace(value) + `"`
}
