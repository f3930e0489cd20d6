package hide

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	// uuid is random too, though its runs are too short for looksRandom.
	uuid          = regexp.MustCompile(`(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	longRun       = regexp.MustCompile(`[A-Za-z0-9]{16,}`)
	wordAndNumber = regexp.MustCompile(`^(\d*|[A-Z]{0,15}|[a-z]{0,15}([A-Z][a-z]{2,15})*)\d{0,4}$`)
	webAddress    = regexp.MustCompile(`https?://[^\s'"]+`)
	// route is a part of a path such as incoming-webhooks or chat.postMessage, or a
	// reference to a variable.
	route = regexp.MustCompile(`^([._-]?([A-Z]?[a-z]{1,14}([A-Z][a-z]{1,14})*|v?\d{1,4})\b)+$|\$`)
)

// looksRandom reports whether s has a long run of letters and digits that is no
// word, name or number.
func looksRandom(s string) bool {
	return slices.ContainsFunc(longRun.FindAllString(s, -1), func(run string) bool { return !wordAndNumber.MatchString(run) })
}

// PathTokens returns the parts of an address's path that look random. Many
// receivers are guarded by nothing else than a path that cannot be guessed.
func PathTokens(address string) []string {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(strings.Split(parsed.Path, "/"), func(part string) bool { return !looksRandom(part) && !uuid.MatchString(part) })
}

// serviceTokens returns the long parts of a service's address that are not made of
// words. Slack keeps its credential in the path, and Sentry in the user's name.
func serviceTokens(address string) []string {
	const shortest = 12
	parsed, err := url.Parse(address)
	if err != nil {
		return nil
	}
	parts := append(strings.Split(parsed.Path, "/"), parsed.User.Username())
	for _, values := range parsed.Query() {
		parts = append(parts, values...)
	}
	return slices.DeleteFunc(parts, func(part string) bool {
		return len(part) < shortest || route.MatchString(strings.ReplaceAll(part, "_", "-"))
	})
}
