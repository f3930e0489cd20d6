package api

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/sender"
)

func (c *call) filter() (filter, error) {
	q := filter{since: anyTime}
	for _, value := range c.query["type"] {
		q.patterns = append(q.patterns, strings.FieldsFunc(value, func(r rune) bool { return r == ',' })...)
	}
	if since := c.query.Get("created_since"); since != "" {
		// The + of an offset arrives as a space unless it was encoded.
		t, err := time.Parse(time.RFC3339, strings.ReplaceAll(since, " ", "+"))
		if err != nil {
			return q, invalid.errorf("created_since must be a time such as 2026-10-20T00:00:00Z, not %.40q", since)
		}
		q.since = t.Unix()
	}
	return q, checkPatterns("type", q.patterns)
}

func (s *Server) listEvents(c *call) (reply, error) {
	p, badPage := c.paging()
	q, badFilter := c.filter()
	if err := cmp.Or(badPage, badFilter); err != nil {
		return reply{}, err
	}
	now := s.engine.Now()
	var limit int
	var found []*event
	var last int64
	s.locked(func() {
		limit = min(p.limit, cmp.Or(s.feedPage, maxLimit))
		found = s.feed.find(q, p.after, limit+1, now)
		last = s.feed.shown
	})
	if p.after > last {
		return reply{}, invalid.errorf("this cursor is from another run of the server: start again without it")
	}
	found, next := cutPage(found, limit, func(e *event) int64 { return e.position })
	page := eventList{make([]*sender.Event, len(found)), "next_cursor", next}
	for i, e := range found {
		page.events[i] = e.Event
	}
	return reply{http.StatusOK, page}, nil
}

func (s *Server) getEvent(c *call) (reply, error) {
	id, now := c.PathValue("event_id"), s.engine.Now()
	var e *event
	s.locked(func() { e = s.feed.get(id, now) })
	if e == nil {
		return reply{}, notFound.errorf("there is no event %.100q in the last 30 days of the feed", id)
	}
	return reply{http.StatusOK, verbatim(append(e.AppendFeedJSON(nil), '\n'))}, nil
}

// SetFeedPage changes Config.FeedPage while the Server runs.
func (s *Server) SetFeedPage(n int) {
	s.locked(func() { s.feedPage = max(n, 0) })
}
