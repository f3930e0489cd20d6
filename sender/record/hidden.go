package record

import (
	"net/url"
	"regexp"
	"strings"
)

// Hidden stands for a credential in a record.
const Hidden = "[hidden]"

var credentialName = regexp.MustCompile(`(?i)auth|token|key|secret|cookie|passw|credential|session|jwt|bypass|^code$|^sig$`)

// IsCredential reports whether a header or a query parameter is named like one.
func IsCredential(name string) bool { return credentialName.MatchString(name) }

// HideQuery returns an address as records hold it, and the credentials that it
// took out of the query, both as they were written and decoded.
func HideQuery(address string) (shown string, credentials []string) {
	start, query, ok := strings.Cut(address, "?")
	if !ok {
		return address, nil
	}
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		name, value, _ := strings.Cut(parameter, "=")
		if value == "" || !IsCredential(name) {
			continue
		}
		parameters[i], credentials = name+"="+Hidden, append(credentials, value)
		if decoded, err := url.QueryUnescape(value); err == nil && decoded != value {
			credentials = append(credentials, decoded)
		}
	}
	return start + "?" + strings.Join(parameters, "&"), credentials
}
