package subject

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/wire"
)

// serverWithin is how long a source's or a dependency's server has to take a connection.
const serverWithin = 5 * time.Second

// urlSource reads the answer to a GET, which must be 2xx.
type urlSource struct {
	address string
	// name has neither the password nor the query.
	name   string
	client *http.Client
}

func newURLSource(flag, address string, config *tls.Config) (*urlSource, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		// The parser's words could quote a part of the password.
		return nil, fmt.Errorf("the URL of %s is not valid: check its host and port, and percent-encode any password", flag)
	}
	transport := &http.Transport{
		TLSClientConfig:   config,
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			host, port, err := net.SplitHostPort(address)
			if err != nil {
				return nil, err
			}
			conn, err := dial(ctx, wire.Target{Hostname: host, Port: port}, serverWithin)
			if err != nil {
				return nil, err
			}
			return conn, nil
		},
	}
	name := u.Scheme + "://" + u.Host + cmp.Or(u.EscapedPath(), "/")
	return &urlSource{address: address, name: name, client: &http.Client{Transport: transport}}, nil
}

func (s *urlSource) Read(ctx context.Context, take func(io.Reader, bool) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.address, nil)
	if err != nil {
		return s.failure(err)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return cmp.Or(context.Cause(ctx), s.failure(err))
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode/100 != 2:
		return fmt.Errorf("GET %s answered %d %s", s.name, response.StatusCode, http.StatusText(response.StatusCode))
	case response.ContentLength > maxSource:
		return tooLarge(s.name)
	}
	return give(ctx, response.Body, s.name, false, take)
}

// failure drops the whole URL, with which net/http begins its errors.
func (s *urlSource) failure(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return fmt.Errorf("GET %s failed: %w", s.name, err)
}
