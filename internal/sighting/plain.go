package sighting

import (
	"encoding/json"
	"html"
	"regexp"
	"strings"
)

var jsonEscapes = regexp.MustCompile(`(\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+`)

// Plain returns text in lower case, with JSON's and HTML's escapes undone.
func Plain(text string) string {
	if strings.Contains(text, `\`) {
		text = jsonEscapes.ReplaceAllStringFunc(text, func(escapes string) string {
			var plain string
			_ = json.Unmarshal([]byte(`"`+escapes+`"`), &plain) // the pattern admits only valid ones
			return plain
		})
	}
	return strings.ToLower(html.UnescapeString(text))
}
