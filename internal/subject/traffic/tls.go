package traffic

import "encoding/binary"

// A TLS record begins with its type, two bytes of version and two of length.
const (
	recordHeader    = 5
	changeCipher    = 20
	handshake       = 22
	applicationData = 23
	clientHello     = 1
)

const (
	// PostgreSQL may ask for GSSAPI and then for TLS, before its hello.
	openingMessages = 3
	// MySQL does not wait for an answer to its request, so the hello can come with it.
	mysqlRequest = 36
)

// StartsTLS reports whether a client's message turns its connection to TLS,
// given how many it sent before.
func StartsTLS(message []byte, earlier int) bool {
	if earlier == 0 && len(message) > mysqlRequest && isHello(message[mysqlRequest:]) {
		return true
	}
	return earlier < openingMessages && isHello(message)
}

func isHello(message []byte) bool {
	return isRecord(message) && message[0] == handshake && message[recordHeader] == clientHello
}

func isRecord(message []byte) bool {
	return len(message) > recordHeader && message[0] >= changeCipher && message[0] <= applicationData && message[1] == 3 && message[2] <= 4
}

// CarriesData reports whether a message under TLS is more than a handshake or an alert.
func CarriesData(message []byte) bool {
	if !isRecord(message) {
		return true // the rest of a long record
	}
	// In TLS 1.3 what follows a hello only looks like data.
	if message[0] == handshake {
		return false
	}
	for isRecord(message) {
		if message[0] == applicationData {
			return true
		}
		length := recordHeader + int(binary.BigEndian.Uint16(message[3:]))
		message = message[min(length, len(message)):]
	}
	return false
}
