package cli

import (
	"cmp"
	"net"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/api"
	"github.com/sursa-sim/sursa-sim/sender"
)

// embeddedFeedPage is small enough that a reconciler under test must follow a cursor.
const embeddedFeedPage = 200

// embeddedAPI is Sursa's API inside run, check and soak. Whoever owns the engine
// adds the webhooks and drives the clock.
type embeddedAPI struct {
	*api.Server
	// URL has no trailing slash and no /v1.
	URL, Key string
	listener net.Listener
	// onCall, if set before serve, is told of each call.
	onCall func(method, path string, status int)
}

// listenAPI opens the API's port: a free one on loopback if listen is empty. An
// empty key is made. Requests wait until serve is called.
func (a *app) listenAPI(listen, key string, catalog *fixtures.Catalog) (*embeddedAPI, error) {
	e := &embeddedAPI{Key: cmp.Or(key, newAPIKey()), onCall: func(string, string, int) {}}
	config := api.Config{AdminKey: e.Key, Catalog: catalog, FeedPage: embeddedFeedPage}
	config.OnCall = func(method, path string, status int) { e.onCall(method, path, status) }
	var err error
	if e.Server, err = api.New(config); err != nil {
		return nil, err
	}
	if e.listener, e.URL, err = listenForAPI(cmp.Or(listen, "0")); err != nil {
		return nil, err
	}
	return e, nil
}

// serve starts answering. It comes before AddToFeed.
func (e *embeddedAPI) serve(engine *sender.Engine) {
	_ = e.Start(engine, e.listener) // only a store or an initial webhook can fail it
}

// SetFeedPage sets the size of the feed's pages; zero is the usual one.
func (e *embeddedAPI) SetFeedPage(n int) { e.Server.SetFeedPage(cmp.Or(n, embeddedFeedPage)) }

// Close stops answering.
func (e *embeddedAPI) Close() {
	e.Server.Close()
	_ = e.listener.Close() // the server has closed it, unless it never started
}
