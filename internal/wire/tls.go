package wire

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/url"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// handshake asks for the host that the request names, since a proxy chooses its
// certificate and its route by that.
func (c *Config) handshake(conn net.Conn, req *Request) (net.Conn, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.TLS != nil {
		config = c.TLS.Clone()
	}
	named := url.URL{Host: req.Headers.Get("Host")}
	config.ServerName, config.NextProtos = cmp.Or(named.Hostname(), req.Target.Hostname), []string{"http/1.1"}
	if config.ServerName != req.Target.Hostname && !config.InsecureSkipVerify {
		// The built-in check takes one name only, so ours stands in for it.
		config.InsecureSkipVerify = true
		config.VerifyConnection = verifyEither(config.RootCAs, config.ServerName, req.Target.Hostname)
	}
	secure := tls.Client(conn, config)
	if err := secure.Handshake(); err != nil {
		// Reading the system's certificates takes file descriptors too.
		return nil, cmp.Or[error](ours(err), &failure{record.ErrTLS, err})
	}
	return secure, nil
}

// verifyEither accepts a trusted certificate for the host that was asked for, or
// for the one that was dialled: a local server often has one for localhost only.
func verifyEither(roots *x509.CertPool, asked, dialled string) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		leaf := state.PeerCertificates[0] // never empty on a client
		options := x509.VerifyOptions{Roots: roots, DNSName: asked, Intermediates: x509.NewCertPool()}
		if leaf.VerifyHostname(dialled) == nil {
			options.DNSName = dialled
		}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		_, err := leaf.Verify(options)
		return err
	}
}
