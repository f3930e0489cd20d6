package hide

import (
	"regexp"
	"slices"
	"strings"
)

var (
	credentialName = regexp.MustCompile(`(?i)token|secret|passw|passphrase|cookie|credential|jwt|bypass|bearer|signature|authori[sz]ation|` +
		`(key|pass|pwd|auth|salt|session)s?($|[^a-z])|(^|[^a-z])(pw|pin|sig)($|[^a-z])|^code$`)
	// settingName is about a credential without being one, as TOKEN_FILE is.
	settingName   = regexp.MustCompile(`(?i)[_.-](file|path|dir|url|uri|sock|type|mode|format|header|name|ttl|enabled|stdin)$|^-*no-`)
	ordinaryWords = regexp.MustCompile(`^[A-Za-z][a-z]{0,13}([ ._/,-]+[A-Za-z][a-z]{0,13})*$`)
	pathStart     = regexp.MustCompile(`^(/[\w.-]+/|\.\.?[/\\]|~/|[A-Za-z]:\\)`)
)

func namesCredential(name string) bool {
	return credentialName.MatchString(name) && !settingName.MatchString(name)
}

func isPath(value string) bool { return pathStart.MatchString(value) }

var harmlessHeaders = []string{
	"accept", "accept-charset", "accept-encoding", "accept-language", "cache-control", "connection",
	"content-encoding", "content-language", "content-type", "date", "expect", "host", "origin", "user-agent",
	"x-forwarded-for", "x-forwarded-host", "x-forwarded-port", "x-forwarded-proto", "x-real-ip",
	// Sursa's own, which replay and verify need.
	"webhook-id", "webhook-timestamp", "webhook-signature",
	"x-kb-signature", "x-kb-event-id", "x-kb-event", "x-kb-delivery", "x-kb-attempt", "x-kb-sequence",
}

func harmlessHeader(name string) bool { return slices.Contains(harmlessHeaders, strings.ToLower(name)) }
