package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/sender/wire"
)

// remoteFlags say which running serve to act on.
type remoteFlags struct{ server, apiKey string }

func (f *remoteFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.server, "server", serveURL, "the `URL` of a running serve")
	cmd.Flags().StringVar(&f.apiKey, "api-key", "", "its admin `KEY` ($"+envAdminKey+")")
}

const dialTimeout = 10 * time.Second

// serverBase returns the root of a running serve, which may be given with the
// path of its API or of its stream.
func serverBase(address string) (string, error) {
	target, err := wire.ParseTarget(address)
	base := target.URL
	for _, path := range []string{"/", "/v1", "/sim/stream"} {
		base = strings.TrimSuffix(base, path)
	}
	return base, err
}

// post calls a running serve and decodes its answer.
func (a *app) post(ctx context.Context, f *remoteFlags, path string, body, answer any) error {
	base, err := serverBase(f.server)
	if err != nil {
		return fmt.Errorf("--server: %w", err)
	}
	key, err := a.adminKey(f.apiKey)
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	enc := json.NewEncoder(&encoded)
	enc.SetEscapeHTML(false) // an event's bytes are delivered as they were written
	if err := enc.Encode(body); err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, base+path, &encoded)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+key)
	req.Header.Set("Content-Type", "application/json")
	// No proxy and no redirect, so the key goes to that address alone. There is no
	// limit on the answer, which waits for the receivers.
	transport := http.Transport{DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext, DisableKeepAlives: true}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("no answer from %s: %w\nStart `sursa-sim serve`, or give its address with --server", base, err))
	}
	defer resp.Body.Close()
	var refusal struct {
		Error struct{ Code, Message string }
	}
	if resp.StatusCode != http.StatusOK {
		answer = &refusal
	}
	switch err := json.NewDecoder(resp.Body).Decode(answer); {
	case err != nil || resp.StatusCode != http.StatusOK && refusal.Error.Message == "":
		return cmp.Or(context.Cause(ctx), fmt.Errorf("%s answered %s, and not as `sursa-sim serve` does: check --server", base, resp.Status))
	case resp.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("%s refused the API key: give the one that it was started with, or showed, in --api-key or %s", base, envAdminKey)
	case resp.StatusCode != http.StatusOK:
		return errors.New(refusal.Error.Message)
	}
	return nil
}
