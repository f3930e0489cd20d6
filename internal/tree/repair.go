package tree

import (
	"regexp"
	"strings"

	"github.com/goccy/go-yaml/token"
)

// repair mends two ways in which the library's scanner departs from YAML.
func repair(tokens token.Tokens) token.Tokens {
	var repaired token.Tokens
	inList := []bool{false} // for each open bracket, whether it is a list's
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			inList = append(inList, t.Type == token.SequenceStartType)
		case token.SequenceEndType, token.MappingEndType:
			inList = inList[:max(len(inList)-1, 1)]
		}
		if inList[len(inList)-1] && cutAtColon(tokens[i:]) {
			after := tokens[i+2]
			t = token.String(t.Value+":"+after.Value, t.Origin+":"+after.Origin, t.Position)
			i += 2
		}
		inBlockText := i > 0 && (tokens[i-1].Type == token.LiteralType || tokens[i-1].Type == token.FoldedType)
		if isPlain(t) && !inBlockText {
			t = withTabs(t)
		}
		repaired.Add(t)
	}
	return repaired
}

func isPlain(t *token.Token) bool {
	return t.Indicator == token.NotIndicator && t.Type != token.InvalidType
}

// cutAtColon reports whether tokens begin with one word that holds a colon. The
// scanner takes 429:2s for a key and its value in {answers: [429:2s]}.
func cutAtColon(tokens token.Tokens) bool {
	return len(tokens) > 2 && isPlain(tokens[0]) && tokens[1].Type == token.MappingValueType &&
		isPlain(tokens[2]) && strings.TrimLeft(tokens[2].Origin, " \t\n") == tokens[2].Origin
}

var lineBreaks = regexp.MustCompile(`[ \t]*\n[ \t\n]*`)

// withTabs returns a plain scalar with the tabs that the scanner dropped from inside it.
func withTabs(t *token.Token) *token.Token {
	written := strings.Trim(t.Origin, " \t\n")
	if !strings.Contains(written, "\t") {
		return t
	}
	// One line break folds into a space, and of several the first is dropped.
	folded := lineBreaks.ReplaceAllStringFunc(written, func(between string) string {
		if breaks := strings.Count(between, "\n"); breaks > 1 {
			return strings.Repeat("\n", breaks-1)
		}
		return " "
	})
	return token.String(folded, t.Origin, t.Position)
}
