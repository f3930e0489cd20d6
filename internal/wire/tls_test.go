package wire_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func TestTLSAsksForTheHostThatTheRequestNames(t *testing.T) {
	// Its certificate is for example.com and 127.0.0.1.
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { fmt.Fprint(w, req.TLS.ServerName) }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	trusted := x509.NewCertPool()
	trusted.AddCert(server.Certificate())
	ask := func(roots *x509.CertPool, dialled, host string) wire.Answer {
		req := request(t, strings.Replace(server.URL, "127.0.0.1", dialled, 1), "")
		req.Headers = record.Headers{{Name: "host", Value: host}}
		return do(t, client(wire.Config{TLS: &tls.Config{RootCAs: roots}}), req)
	}
	for dialled, host := range map[string]string{"localhost": "example.com", "127.0.0.1": "hooks.test"} {
		answer := ask(trusted, dialled, host+":8443")
		want(t, answer, 200)
		if answer.Response.Body != host {
			t.Errorf("asked for %q, want %s", answer.Response.Body, host)
		}
		want(t, ask(x509.NewCertPool(), dialled, host), record.ErrTLS)
	}
	want(t, ask(trusted, "localhost", "hooks.test"), record.ErrTLS)
}
