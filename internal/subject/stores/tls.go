package stores

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"

	"github.com/sursa-sim/sursa-sim/internal/subject/address"
)

// tlsConfig returns what the receiver's own settings ask for, or nil for no TLS.
func tlsConfig(server address.Server) (*tls.Config, error) {
	asked := server.TLS
	if asked.Mode == "" || asked.Mode == "disable" || asked.Mode == "prefer" {
		return nil, nil
	}
	// A development server has a certificate of its own making. One elsewhere
	// gets the password only if it can show who it is.
	config := &tls.Config{ServerName: cmp.Or(asked.Name, server.Host), InsecureSkipVerify: !server.Remote}
	if asked.RootCert != "" {
		roots, err := os.ReadFile(asked.RootCert)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(roots)
	}
	if asked.Cert != "" {
		pair, err := tls.LoadX509KeyPair(asked.Cert, cmp.Or(asked.Key, asked.Cert))
		if err != nil {
			return nil, fmt.Errorf("cannot read the client's certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
