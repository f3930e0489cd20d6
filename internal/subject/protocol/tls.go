package protocol

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// TLS keeps the connections to one server on this machine readable, although
// that server offers TLS. PostgreSQL's clients get TLS from us, which satisfies
// all that do not check the certificate. MySQL's are not offered any, since under
// TLS they log in differently. If that fails, TLS is passed through from then on.
type TLS struct {
	// Wanted reports whether to step in with a PostgreSQL server: whether it
	// offers TLS, and takes logins without.
	Wanted func() bool

	worked, fellBack atomic.Bool
}

// FellBack reports whether a connection has failed because we stepped in.
func (t *TLS) FellBack() bool { return t != nil && t.fellBack.Load() }

func (t *TLS) stepsIn() bool { return t != nil && !t.fellBack.Load() }

// fallBack does nothing once a login has worked: a failure then has another cause, such as a kill.
func (t *TLS) fallBack() {
	if !t.worked.Load() {
		t.fellBack.Store(true)
	}
}

// SelfSigned returns the settings of a TLS server on loopback, with a key that is never stored.
var SelfSigned = sync.OnceValues(func() (*tls.Config, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "sursa-sim"},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().AddDate(1, 0, 0),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}, err
})
