package hide

import (
	"net/url"
	"regexp"
	"strings"
)

// uuid is random too, though its runs are too short for isToken.
var uuid = regexp.MustCompile(`(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// PathTokens returns the parts of an address's path that look random. Many
// receivers are guarded by nothing else than a path that cannot be guessed.
func PathTokens(address string) []string {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil
	}
	var tokens []string
	for part := range strings.SplitSeq(parsed.Path, "/") {
		if isToken("", part) || uuid.MatchString(part) {
			tokens = append(tokens, part)
		}
	}
	return tokens
}
