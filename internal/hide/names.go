package hide

import (
	"regexp"
	"slices"
	"strings"
)

var (
	credentialName = regexp.MustCompile(`(?i)token|secret|passw|passphrase|cookie|credential|jwt|bypass|bearer|signature|authori[sz]ation|` +
		`(key|pass|pwd|auth|salt|session)s?($|[^a-z])|(^|[^a-z])(pw|pin|sig)($|[^a-z])|^code$`)
	// sureName ends in a word that means nothing else, as DB_PASSWORD does and CACHE_KEY does not.
	sureName = regexp.MustCompile(`(?i)(passw(or)?d|passphrase|secret|token|authori[sz]ation|(api|secret|private|access|admin)[_.-]?key|(^|[_.-])(pass|pw)|[_.-]pwd|^(?-i:[Pp]wd))$`)
	// settingName is about a credential without being one, as TOKEN_FILE is.
	settingName   = regexp.MustCompile(`(?i)[_.-](file|path|dir|url|uri|sock|type|mode|format|header|name|ttl|enabled|stdin)$|^-*no-`)
	ordinaryWords = regexp.MustCompile(`^[A-Za-z][a-z]{0,13}([ ._/,-]+[A-Za-z][a-z]{0,13})*$`)
	// setting is words with a number at most, or an address.
	setting   = regexp.MustCompile(`^[._/,: -]*([A-Za-z][a-z]{0,13}|[A-Z]{1,8})([._/,: -]+([A-Za-z][a-z]{0,13}|[A-Z]{1,8}))*\d{0,3}$|^\d{1,10}$|^\w+:(//|path=)`)
	pathStart = regexp.MustCompile(`^(/[\w.-]+/|\.\.?[/\\]|~/|[A-Za-z]:\\)`)
)

func namesCredential(name string) bool {
	return credentialName.MatchString(name) && !settingName.MatchString(name)
}

// isCredential reports whether a name says that its value is a credential. A name
// that may mean something else needs a value that is more than words or a number.
func isCredential(name, value string) bool {
	switch {
	case value == "", reference.MatchString(value), pathStart.MatchString(value):
		return false
	case sureName.MatchString(name) && !strings.HasPrefix(name, "--no-"):
		return true
	}
	return namesCredential(name) && !strings.HasSuffix(name, "PWD") && len(value) >= minAlone && !setting.MatchString(value)
}

var harmlessHeaders = []string{
	"accept", "accept-charset", "accept-encoding", "accept-language", "cache-control", "connection",
	"content-encoding", "content-language", "content-type", "date", "expect", "host", "origin", "user-agent",
	"x-forwarded-for", "x-forwarded-host", "x-forwarded-port", "x-forwarded-proto", "x-real-ip",
	// Sursa's own, which replay and verify need.
	"webhook-id", "webhook-timestamp", "webhook-signature",
	"x-kb-signature", "x-kb-event-id", "x-kb-event", "x-kb-delivery", "x-kb-attempt", "x-kb-sequence",
}

func harmlessHeader(name string) bool { return slices.Contains(harmlessHeaders, strings.ToLower(name)) }
