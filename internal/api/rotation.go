package api

import (
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender"
)

func (s *Server) postRotate(c *call) (reply, error) {
	hours, most := sender.DefaultOverlap.Hours(), sender.MaxOverlap.Hours()
	if err := c.read(maxBody, field{"overlap_hours", &hours, "a number"}); err != nil {
		return reply{}, err
	}
	if hours < 0 || hours > most {
		return reply{}, invalid.errorf("overlap_hours must be from 0 to %g, not %g", most, hours)
	}
	secret := signature.Generate()
	return s.act(c, secret, func(id string) error {
		return s.engine.Rotate(id, secret, time.Duration(hours*float64(time.Hour)))
	})
}

// Rotate gives a webhook a new secret, and stores that.
func (s *Server) Rotate(webhookID string, secret *signature.Secret, overlap time.Duration) error {
	return s.change(func() error {
		return s.changeWebhook(webhookID, func(id string) error { return s.engine.Rotate(id, secret, overlap) })
	})
}

func (s *Server) postRevoke(c *call) (reply, error) {
	if err := c.read(maxBody); err != nil {
		return reply{}, err
	}
	return s.act(c, nil, s.engine.Revoke)
}
