package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/internal/wire"
)

// remoteFlags say which running serve to act on.
type remoteFlags struct{ server, apiKey string }

func (f *remoteFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.server, "server", serveURL, "the `URL` of a running serve")
	cmd.Flags().StringVar(&f.apiKey, "api-key", "", "its admin `KEY`")
	setKind(cmd.Flags(), credentialKind, "api-key")
	setVariable(cmd.Flags(), "api-key", envAdminKey)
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

// post is call with the usual method.
func (a *app) post(ctx context.Context, f *remoteFlags, path string, body, answer any) error {
	return a.call(ctx, f, http.MethodPost, path, body, answer)
}

// call calls a running serve and decodes its answer. The body may be nil, and
// the answer is nil where there should be none.
func (a *app) call(ctx context.Context, f *remoteFlags, method, path string, body, answer any) error {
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
	if body != nil {
		if err := enc.Encode(body); err != nil {
			return err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, base+path, &encoded)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+key)
	req.Header.Set("Content-Type", "application/json")
	// No proxy and no redirect, so the key goes to that address alone. The answer has
	// no time limit, because advance waits for the receivers.
	transport := http.Transport{DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext, DisableKeepAlives: true}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("no answer from %s: %w\nStart `sursa-sim serve`, or give its address with --server", base, err))
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNoContent && answer == nil {
		return nil
	}
	var refusal struct {
		Error struct{ Code, Message string }
	}
	refused := resp.StatusCode != http.StatusOK || answer == nil
	if refused {
		answer = &refusal
	}
	switch err := json.NewDecoder(resp.Body).Decode(answer); {
	case err != nil || refused && refusal.Error.Message == "":
		return cmp.Or(context.Cause(ctx), fmt.Errorf("%s answered %s, and not as `sursa-sim serve` does: check --server", base, resp.Status))
	case resp.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("%s refused the API key: give the one that it was started with, or showed, in --api-key or %s", base, envAdminKey)
	case refused:
		return errors.New(refusal.Error.Message)
	}
	return nil
}

// answerFlags say how a command shows the answer of a running serve.
type answerFlags struct{ json, quiet bool }

func (f *answerFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.json, "json", false, "print the server's answer as a JSON object")
	cmd.Flags().BoolVarP(&f.quiet, "quiet", "q", false, "print nothing")
}

// print shows an answer, or the lines that put it into words.
func (f *answerFlags) print(out io.Writer, answer any, lines ...string) error {
	switch {
	case f.json:
		return json.NewEncoder(out).Encode(answer)
	case f.quiet:
		return nil
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(out, text.Safe(line)); err != nil {
			return err
		}
	}
	return nil
}
