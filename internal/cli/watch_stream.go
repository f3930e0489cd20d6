package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	firstReconnect = 100 * time.Millisecond
	lastReconnect  = 2 * time.Second
)

// stream is the websocket of a running server.
type stream struct{ server, key string }

// lost is trouble with the connection, which another try may get past.
type lost struct{ error }

func (a *app) streamSource(address, keyFlag string) (source, error) {
	server, err := serverBase(address)
	if err != nil {
		return nil, err
	}
	key, err := a.adminKey(keyFlag)
	return stream{server, key}.watch, err
}

// watch follows the server through its restarts. Only the first connection has
// to succeed at once.
func (s stream) watch(ctx context.Context, w watcher) error {
	status, seen, delay := "Connected to ", false, firstReconnect
	for {
		conn, err := s.dial(ctx)
		if err == nil {
			w.Reset()
			w.SetStatus(status+s.server, false)
			status, seen, delay = "Reconnected to ", true, firstReconnect
			err = s.read(ctx, conn, w)
		}
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !seen || !errors.As(err, new(lost)):
			return err
		}
		w.SetStatus("Lost the connection to "+s.server+"; reconnecting…", true)
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
		delay = min(2*delay, lastReconnect)
	}
}

func (s stream) dial(ctx context.Context) (*websocket.Conn, error) {
	dialer := websocket.Dialer{HandshakeTimeout: dialTimeout, ReadBufferSize: 64 << 10}
	conn, resp, err := dialer.DialContext(ctx, "ws"+strings.TrimPrefix(s.server, "http")+"/sim/stream", http.Header{"Authorization": {"Bearer " + s.key}})
	if resp == nil {
		return nil, lost{fmt.Errorf("cannot reach %s: %w\nStart `sursa-sim serve`, or name its URL or a journal.", s.server, err)}
	}
	defer resp.Body.Close()
	switch {
	case err == nil:
		return conn, nil
	case resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden:
		return nil, fmt.Errorf("%s refuses the key: give its admin key in --api-key or %s. A key that serve made itself changes at each start", s.server, envAdminKey)
	case resp.StatusCode == http.StatusServiceUnavailable:
		return nil, lost{fmt.Errorf("%s takes no more watchers now (503)", s.server)}
	}
	return nil, lost{fmt.Errorf("%s answered %d at /sim/stream: is it `sursa-sim serve`?", s.server, resp.StatusCode)}
}

func (s stream) read(ctx context.Context, conn *websocket.Conn, w watcher) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	conn.SetReadLimit(record.MaxLine)
	for {
		_, line, err := conn.ReadMessage()
		if err != nil {
			return lost{err}
		}
		r, err := record.Decode(line)
		switch {
		case errors.Is(err, record.ErrUnknownKind):
		case err != nil:
			return fmt.Errorf("cannot read what %s sent: %w", s.server, err)
		default:
			if err := w.Add(r); err != nil {
				return err
			}
		}
	}
}
