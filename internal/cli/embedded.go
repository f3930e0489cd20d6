package cli

import (
	"cmp"
	"net"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/api"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// embeddedFeedPage is small enough that a reconciler under test must follow a cursor.
const embeddedFeedPage = 200

// embeddedAPI is Sursa's API inside run and check. Whoever owns the engine adds
// the webhooks and drives the clock, and should put Key in Config.Hide.
type embeddedAPI struct {
	// URL has no trailing slash and no /v1.
	URL, Key string
	server   *api.Server
	listener net.Listener
}

// listenAPI opens the API's port: a free one on loopback if listen is empty. An
// empty key is made. Requests wait until serve is called.
func (a *app) listenAPI(listen, key string, catalog *fixtures.Catalog) (*embeddedAPI, error) {
	e := &embeddedAPI{Key: cmp.Or(key, newAPIKey())}
	var err error
	if e.server, err = api.New(api.Config{AdminKey: e.Key, Catalog: catalog, FeedPage: embeddedFeedPage}); err != nil {
		return nil, err
	}
	if e.listener, e.URL, err = listenForAPI(cmp.Or(listen, "0")); err != nil {
		return nil, err
	}
	return e, nil
}

// record is a sink, which must get every record of the engine.
func (e *embeddedAPI) record(r record.Record) error { return e.server.Record(r) }

// serve starts answering. It comes before AddToFeed.
func (e *embeddedAPI) serve(engine *sender.Engine) {
	_ = e.server.Start(engine, e.listener) // only a store or an initial webhook can fail it
}

// AddToFeed puts events in the feed and notes their objects, with no delivery.
func (e *embeddedAPI) AddToFeed(events []*sender.Event) error { return e.server.AddToFeed(events) }

// AddObjects notes the objects of events, for thin receivers to read.
func (e *embeddedAPI) AddObjects(events []*sender.Event) error {
	e.server.AddObjects(events)
	return nil
}

// Close stops answering.
func (e *embeddedAPI) Close() {
	e.server.Close()
	_ = e.listener.Close() // the server has closed it, unless it never started
}
