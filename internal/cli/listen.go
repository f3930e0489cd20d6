package cli

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
)

// listenAddress reads a port, or a host and a port. No host means loopback.
func listenAddress(given string) (string, error) {
	host, port, err := net.SplitHostPort(given)
	if err != nil {
		port = given
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", fmt.Errorf("cannot listen on %q: write a port, or HOST:PORT such as 127.0.0.1:3000", given)
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}

// listenForAPI opens the API's port, and returns the URL at which this machine
// reaches it.
func listenForAPI(given string) (net.Listener, string, error) {
	address, err := listenAddress(given)
	if err != nil {
		return nil, "", err
	}
	l, err := net.Listen("tcp", address)
	if err != nil {
		return nil, "", fmt.Errorf("cannot open the API's port: %w", err)
	}
	bound, _ := l.Addr().(*net.TCPAddr)
	if bound.IP.IsUnspecified() {
		return l, "http://127.0.0.1:" + strconv.Itoa(bound.Port), nil
	}
	return l, "http://" + bound.String(), nil
}
