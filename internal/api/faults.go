package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender"
)

// Script gives the next calls under /v1 these answers in turn. A 2xx lets its
// call through. It replaces what is left of an earlier script, so nil clears that.
func (s *Server) Script(answers []sender.Answer) {
	s.locked(func() { s.script = slices.Clone(answers) })
}

// DeleteObject makes an object give 404 until a newer event about it comes.
// Noting its latest event once more does not bring it back. An object that the
// Server has not been told of gives 404 already, and is left alone.
func (s *Server) DeleteObject(objectType, id string) {
	s.locked(func() { s.feed.deleteObject(objectKey{objectType, id}) })
}

// SetFeedPage changes Config.FeedPage while the Server runs.
func (s *Server) SetFeedPage(n int) {
	s.locked(func() { s.feedPage = max(n, 0) })
}

// scriptedFailure takes the next answer off the script, and returns it as an
// error unless it lets the call through.
func (s *Server) scriptedFailure(c *call) error {
	next := sender.Answer{Status: http.StatusOK}
	s.locked(func() {
		if len(s.script) > 0 {
			next, s.script = s.script[0], s.script[1:]
		}
	})
	if next.Status < http.StatusMultipleChoices {
		return nil
	}
	if wait := next.RetryAfterHeader(); wait != "" {
		c.w.Header().Set("Retry-After", wait)
	}
	if next.Status == http.StatusUnauthorized {
		c.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	return codeOf(next.Status).errorf("sursa-sim was told to answer this call with %d", next.Status)
}

// isSursaCall reports whether the call is to Sursa's own API, and not to one of
// the simulator's controls.
func (c *call) isSursaCall() bool { return strings.HasPrefix(c.URL.Path, "/v1/") }
