package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The syntax of .env that its loaders agree on. Lines are read one by one, since
// the file is the receiver's too and a line in another dialect must not stop us.
var (
	assignment = regexp.MustCompile(`(?m)(?:^|\r)[ \t]*(?:export[ \t]+)?([A-Za-z_][\w.]*)[ \t]*[=:]([^\r\n]*)`)
	// quotedValue has the text in single quotes, or else that in double ones.
	quotedValue = regexp.MustCompile(`^(?:'([^']*)'|"((?:\\.|[^"\\])*)")[ \t]*(?:#.*)?$`)
	// comment starts at the first # after a space: one inside a word is part of it.
	comment = regexp.MustCompile(`(?:[ \t]#|^#[ \t]).*`)
	// escapeOrReference has the escaped character, or the name and the default of
	// ${NAME:-default}, or the name of $NAME.
	escapeOrReference = regexp.MustCompile(`\\(.)|\$\{([A-Za-z_][\w.]*)(:?-[^{}]*)?\}|\$([A-Za-z_]\w*)`)

	bareEscapes   = map[string]string{"$": "$"}
	quotedEscapes = map[string]string{"$": "$", `"`: `"`, `\`: `\`, "n": "\n", "r": "\r"}
)

// dotenv is a .env that has been read.
type dotenv struct {
	path string
	// overrides is set for a file that wins over the environment.
	overrides   bool
	environment func(name string) (value string, set bool)
	entries     map[string]dotenvEntry
	// expanded counts the bytes that references have stood for.
	expanded int
}

// dotenvEntry is the last assignment of a name. Its error, which never quotes a
// value, matters only to someone who asks for that name.
type dotenvEntry struct {
	value string
	err   error
}

func (d *dotenv) parse(source string) {
	d.entries = map[string]dotenvEntry{}
	for _, line := range assignment.FindAllStringSubmatch(source, -1) {
		value, err := d.parseValue(line[1], line[2])
		d.entries[line[1]] = dotenvEntry{value, err}
	}
}

// lookup returns a variable, and whether it is the file's. An empty value hides no other.
func (d *dotenv) lookup(name string) (entry dotenvEntry, inFile bool) {
	entry = d.entries[name]
	exported, _ := d.environment(name)
	if exported == "" || d.overrides && entry != (dotenvEntry{}) {
		return entry, true
	}
	return dotenvEntry{value: exported}, false
}

func (d *dotenv) parseValue(name, written string) (string, error) {
	trimmed := strings.Trim(written, " \t")
	if !strings.HasPrefix(trimmed, `"`) && !strings.HasPrefix(trimmed, "'") {
		return d.expand(name, strings.Trim(comment.ReplaceAllString(written, ""), " \t"), bareEscapes)
	}
	quoted := quotedValue.FindStringSubmatch(trimmed)
	switch {
	case quoted == nil:
		return "", fmt.Errorf("%s: cannot read the line that sets %s: check its quotation marks", d.path, name)
	case trimmed[0] == '\'':
		return quoted[1], nil
	}
	return d.expand(name, quoted[2], quotedEscapes)
}

// expand replaces the escapes in the value of name, and its references to the
// environment and to earlier lines. Our own settings keep a $ as it is written.
func (d *dotenv) expand(name, value string, escapes map[string]string) (string, error) {
	var failed error
	value = escapeOrReference.ReplaceAllStringFunc(value, func(written string) string {
		parts := escapeOrReference.FindStringSubmatch(written)
		escaped, braced, fallback, bare := parts[1], parts[2], parts[3], parts[4]
		if escaped != "" || slices.Contains(ourSettings, name) {
			return cmp.Or(escapes[escaped], written)
		}
		other := cmp.Or(braced, bare)
		entry, _ := d.lookup(other)
		_, assigned := d.entries[other]
		_, exported := d.environment(other)
		unset := !assigned && !exported
		d.expanded += len(entry.value)
		switch {
		case entry.err != nil:
			failed = entry.err
		case entry.value != "" && d.expanded > maxEnvFile:
			failed = fmt.Errorf("%s: its references expand to over the limit of %d MiB", d.path, maxEnvFile>>20)
		case fallback != "" && unset, strings.HasPrefix(fallback, ":") && entry.value == "":
			_, text, _ := strings.Cut(fallback, "-")
			return text
		case unset && bare != "":
			return written // likely part of a password
		case unset:
			failed = fmt.Errorf("%s: %s refers to ${%s}, which neither an earlier line nor the environment sets", d.path, name, other)
		default:
			return entry.value
		}
		return ""
	})
	if failed != nil {
		return "", failed
	}
	return value, nil
}
