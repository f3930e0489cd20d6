// Package api is Sursa's webhook API and event feed under /v1, and the
// simulator's own controls under /sim, in front of one sender.Engine.
//
// A call goes from routes.go to a handler in the file named after its subject.
// A handler makes its change through Server.change (commit.go), which stores it
// before it is acknowledged or sent. What the engine then does comes back as
// records (history.go). To add a call, list it in routes.go and openapi.yaml.
package api

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	headerTimeout   = 10 * time.Second
	readTimeout     = time.Minute
	writeTimeout    = time.Minute
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 3 * time.Second
	maxHeaderBytes  = 64 << 10
)

// Config holds a Server's settings.
type Config struct {
	// AdminKey may do everything. ReadKey, if set, may only read objects.
	AdminKey, ReadKey string
	Catalog           *fixtures.Catalog
	// StrictURL refuses to register what Sursa would refuse.
	StrictURL bool
	// FeedPage, if set, caps a page of the feed whatever its limit.
	FeedPage int
	// Initial, if set, is a webhook that exists from the start, and again after
	// a reset. The Server takes it over.
	Initial *sender.Webhook
	// Store, if set, keeps everything across restarts.
	Store Store
	// OnCall, if set, is told of each call under /v1 just before its answer is
	// written. The path has no query. No lock is held, and calls may overlap.
	OnCall func(method, path string, status int)
}

// Server answers the API. The engine owns the webhooks and their queues; the
// Server owns the feed, and learns each delivery's history from the records.
//
// There are three locks, always taken in this order: changing, the engine's, mu.
// None is held during a request or a write to the disk, because a receiver may
// call the API from inside its handler.
type Server struct {
	config Config
	engine *sender.Engine
	http   http.Server
	// failed ends when the Server cannot go on, with the reason as its cause.
	failed context.Context
	fail   context.CancelCauseFunc
	// stopping ends when the Server begins to stop, and releases delayed calls.
	stopping context.Context
	stop     context.CancelFunc

	streams sync.WaitGroup
	stored  *storedRun // what New loaded, until Start

	flushes group
	// syncWanted makes the next flush a commit. unsynced is set while the latest one was not.
	syncWanted, unsynced atomic.Bool

	// changing is held through a change, so that a commit takes all of it or none.
	changing sync.Mutex
	prepared []sender.Delivery // enqueued once they are stored

	mu          sync.Mutex
	run         *record.Run
	feed        feed
	feedPage    int
	script      script
	webhooks    map[string]*webhook
	lastWebhook int64
	replies     replies
	unsaved     *unsaved // nil without a Store
	recent      recent
	viewers     map[*viewer]struct{} // nil once closed
}

// New returns a Server that holds what config.Store holds. Its Record must be
// among the engine's sinks from the first record on.
func New(config Config) (*Server, error) {
	s := &Server{
		config: config, run: &record.Run{V: record.Version}, feed: newFeed(), feedPage: config.FeedPage,
		webhooks: map[string]*webhook{}, replies: replies{byKey: map[string]*savedReply{}}, viewers: map[*viewer]struct{}{},
	}
	s.failed, s.fail = context.WithCancelCause(context.Background())
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.flushes.ended.L = &s.flushes.mu
	s.http = http.Server{
		Handler: s.handler(), ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: maxHeaderBytes, ErrorLog: log.New(io.Discard, "", 0),
	}
	if config.Store == nil {
		return s, nil
	}
	s.unsaved = newUnsaved()
	return s, s.load()
}

// Configure sets what an engine needs in order to work for the Server.
func (s *Server) Configure(c *sender.Config) {
	c.Hide = append(c.Hide, s.config.AdminKey, s.config.ReadKey)
	if s.config.Store != nil {
		c.Barrier = s.save
		c.Start, c.LastDeliveryID = s.stored.clock.resume(c.Pace), s.stored.clock.LastDelivery
	}
}

// Start hands the engine what was stored, and begins to answer on l.
func (s *Server) Start(engine *sender.Engine, l net.Listener) error {
	err := s.change(func() error {
		s.engine = engine
		if err := s.restore(); err != nil {
			return err
		}
		return s.addInitial()
	})
	if err == nil {
		go func() {
			if err := s.http.Serve(l); !errors.Is(err, http.ErrServerClosed) {
				s.fail(err)
			}
		}()
	}
	return err
}

// Run drives the engine's clock and forgets what has expired. When the engine
// stops or the Server fails, it finishes the requests in hand, stores the rest
// and returns the reason.
func (s *Server) Run() error {
	var sweeper sync.WaitGroup
	sweeper.Go(func() { s.sweep(s.stopping) })
	reason := s.engine.Run(s.failed)
	s.stop()
	s.engine.Close()
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	_ = s.http.Shutdown(ctx) // a client that is still not done is cut off by Close
	sweeper.Wait()
	return cmp.Or(s.commit(), reason)
}

// Close drops the connections, and lets each stream send what it still holds.
// The Store may then be closed: a request that is still running no longer writes to it.
func (s *Server) Close() {
	s.stop()
	_ = s.http.Close() // failing to close a listener loses nothing
	s.flushes.end(http.ErrServerClosed)
	s.endStreams()
}

// inspect runs f under the engine's lock and mu, so that neither changes meanwhile.
func (s *Server) inspect(f func(sender.View)) {
	s.engine.Inspect(func(v sender.View) {
		s.mu.Lock()
		defer s.mu.Unlock()
		f(v)
	})
}

// locked runs f under mu. It must not call the engine.
func (s *Server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}
