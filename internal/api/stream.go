package api

import (
	"net/http"
	"time"

	"github.com/gorilla/websocket"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	maxViewers = 64
	// viewerBytes is how far a viewer may fall behind. Viewers share the records.
	viewerBytes = 32 << 20
	// streamTimeout drops a client that takes nothing for that long.
	streamTimeout = 30 * time.Second
	pingEvery     = 15 * time.Second
	closeTimeout  = time.Second
)

// viewer is a client of the stream. Its fields are under the Server's mu.
type viewer struct {
	waiting []record.Record
	bytes   int
	// stale is set while it needs a snapshot, and missed counts records meanwhile.
	stale  bool
	missed int
	wake   chan struct{}
	conn   *websocket.Conn
}

// broadcast hands a record to the viewers, and never waits for one.
func (s *Server) broadcast(r record.Record) {
	s.recent.add(r)
	for v := range s.viewers {
		if v.stale {
			v.missed++
			continue
		}
		v.waiting = append(v.waiting, r)
		v.bytes += memoryOf(r)
		if v.bytes > viewerBytes && len(v.waiting) > 1 {
			v.stale, v.missed = true, len(v.waiting)
			v.waiting, v.bytes = nil, 0
		}
		v.notify()
	}
}

func (v *viewer) notify() {
	select {
	case v.wake <- struct{}{}:
	default:
	}
}

func (s *Server) getStream(c *call) (reply, error) {
	v := &viewer{stale: true, wake: make(chan struct{}, 1)}
	var err error
	s.locked(func() {
		if s.viewers == nil || len(s.viewers) >= maxViewers {
			err = unavailable.errorf("the stream takes %d clients at a time, and none while the server stops", maxViewers)
			return
		}
		s.viewers[v] = struct{}{}
		s.streams.Add(1)
	})
	if err != nil {
		return reply{}, err
	}
	defer s.streams.Done()
	defer s.locked(func() { delete(s.viewers, v) })

	var refused error
	upgrader := websocket.Upgrader{
		HandshakeTimeout: headerTimeout,
		Error: func(_ http.ResponseWriter, _ *http.Request, _ int, reason error) {
			refused = badRequest.errorf("this path is a websocket: %v", reason)
		},
		// Any origin is safe: a browser does not add the key by itself, as it would a cookie.
		CheckOrigin: func(*http.Request) bool { return true },
	}
	conn, err := upgrader.Upgrade(c.w, c.Request, nil)
	if err != nil {
		return reply{}, refused
	}
	defer conn.Close()
	s.locked(func() { v.conn = conn })
	_ = s.stream(v) // an error only means that the client has gone
	return reply{}, nil
}

func (s *Server) stream(v *viewer) error {
	// Reading answers the client's pings and notices that it has left.
	left := make(chan error, 1)
	go func() {
		for {
			if _, _, err := v.conn.NextReader(); err != nil {
				left <- err
				return
			}
		}
	}()
	ping := time.NewTicker(pingEvery)
	defer ping.Stop()
	var line []byte
	for first := true; ; first = false {
		records, last := s.take(v, first)
		for i, r := range records {
			var err error
			if line, err = record.AppendJSON(line[:0], r); err != nil {
				return err
			}
			_ = v.conn.SetWriteDeadline(time.Now().Add(streamTimeout)) // a broken connection fails the write too
			if err := v.conn.WriteMessage(websocket.TextMessage, line); err != nil {
				return err
			}
			records[i] = nil
		}
		if last {
			return v.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseGoingAway, "the server has stopped"), time.Now().Add(closeTimeout))
		}
		select {
		case <-v.wake:
		case err := <-left:
			return err
		case <-ping.C:
			if err := v.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(streamTimeout)); err != nil {
				return err
			}
		}
	}
}

// take returns what a viewer is to be sent next, and whether that is the last.
func (s *Server) take(v *viewer, first bool) (records []record.Record, last bool) {
	var stale bool
	s.locked(func() {
		records, stale, last = v.waiting, v.stale, s.viewers == nil
		v.waiting, v.bytes = nil, 0
	})
	if stale {
		s.inspect(func(view sender.View) {
			if !first {
				records = append(records, &record.Lag{Missed: v.missed})
			}
			records = append(records, s.snapshot(view)...)
			v.stale = false
		})
	}
	return records, last
}

// endStreams gives the viewers a moment to take their last records.
func (s *Server) endStreams() {
	var viewers map[*viewer]struct{}
	s.locked(func() { viewers, s.viewers = s.viewers, nil })
	for v := range viewers {
		v.notify()
	}
	cutOff := time.AfterFunc(closeTimeout, func() {
		s.locked(func() {
			for v := range viewers {
				if v.conn != nil {
					_ = v.conn.Close() // the viewer is being cut off, so an error changes nothing
				}
			}
		})
	})
	defer cutOff.Stop()
	s.streams.Wait()
}
