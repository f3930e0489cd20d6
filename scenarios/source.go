package scenarios

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

// MaxSource is the most text that a Source may give, in bytes.
const MaxSource = 256 << 20

// ErrCannotRun is wrapped by the error of a command that no later try would mend.
var ErrCannotRun = errors.New("the shell cannot run the command")

// Source reads what a receiver shows of its work.
type Source func(context.Context) (string, error)

// FileSource reads a file.
func FileSource(path string) Source {
	return func(context.Context) (string, error) {
		f, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer f.Close()
		return ReadSource(f, path)
	}
}

// URLSource reads the answer to a GET, which must be 2xx. config may be nil.
func URLSource(url string, config *tls.Config) Source {
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
	return func(ctx context.Context) (string, error) {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return "", err
		}
		resp, err := client.Do(req)
		if err != nil {
			return "", err
		}
		defer resp.Body.Close()
		if resp.StatusCode/100 != 2 {
			return "", fmt.Errorf("GET %s answered %d %s", req.URL.Path, resp.StatusCode, http.StatusText(resp.StatusCode))
		}
		return ReadSource(resp.Body, req.URL.Path)
	}
}

// ReadSource reads the text of a source, which errors call name.
func ReadSource(r io.Reader, name string) (string, error) {
	b, err := text.ReadBytes(text.NewReader(r), name, MaxSource)
	return string(b), err
}
