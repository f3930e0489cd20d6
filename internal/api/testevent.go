package api

import (
	"net/http"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/ledger"
	"github.com/sursa-sim/sursa-sim/sender"
)

// postTest sends a test event outside the queue, and answers with what the receiver said.
func (s *Server) postTest(c *call) (reply, error) {
	if err := c.read(maxBody); err != nil {
		return reply{}, err
	}
	template, err := s.config.Catalog.Get(sender.TestType)
	if err != nil {
		return reply{}, err
	}
	e := template.Event(sender.NewEventID(), c.webhookID(), time.Now())
	e.Test = true
	a, err := s.engine.Test(c.Context(), c.webhookID(), e)
	if err != nil {
		return reply{}, err
	}
	kept := annotate(ledger.Brief(a), a)
	return reply{http.StatusOK, struct {
		EventID   string `json:"event_id"`
		Succeeded bool   `json:"succeeded"`
		answerJSON
	}{e.ID, a.Accepted(), answerOf(kept)}}, nil
}
