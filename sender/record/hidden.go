package record

import "strings"

// Hidden stands for a credential in a record.
const Hidden = "[hidden]"

// longestSwitch is the longest parameter without a value that is taken for a
// name, as in ?debug, and not for a token.
const longestSwitch = 7

// HideQuery returns an address as records hold it: without the values in its
// query, since no name tells whether one is a credential.
func HideQuery(address string) string {
	start, query, ok := strings.Cut(address, "?")
	if !ok {
		return address
	}
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		name, value, named := strings.Cut(parameter, "=")
		switch {
		case value != "":
			parameters[i] = name + "=" + Hidden
		case !named && len(name) > longestSwitch:
			parameters[i] = Hidden
		}
	}
	return start + "?" + strings.Join(parameters, "&")
}
