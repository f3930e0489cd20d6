package address

import "strings"

// TLS is what a client asks of its connection.
type TLS struct {
	// Mode is in libpq's words, whatever the client: disable, prefer, require,
	// verify-ca or verify-full. It is empty if nothing is said.
	Mode string
	// Name is the host that the certificate must name, if that is not the one dialled.
	Name string
	// RootCert, Cert and Key are files.
	RootCert, Cert, Key string
}

const (
	require    = "require"
	verifyCA   = "verify-ca"
	verifyFull = "verify-full"
)

func (t TLS) required() bool { return t.Mode == require || t.Mode == verifyCA || t.Mode == verifyFull }

// tlsMode puts a client's word for a mode into libpq's.
func tlsMode(word string) string {
	switch punctuation.Replace(strings.ToLower(word)) {
	case "":
		return ""
	case "disable", "disabled", "none", "false", "0":
		return "disable"
	case "allow", "prefer", "preferred":
		return "prefer"
	case "verifyca":
		return verifyCA
	case "verifyfull", "verifyidentity":
		return verifyFull
	}
	return require
}
