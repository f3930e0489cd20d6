package api

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/sursa-sim/sursa-sim/sender"
)

// initialFlags holds the settings that the initial webhook was last started with.
// A restart applies only those that differ, and so keeps changes made through the API.
type initialFlags struct {
	URL          string `json:"url"`
	SecretDigest string `json:"secret_digest"`
	Thin         bool   `json:"thin,omitempty"`
}

// initial returns the initial webhook, or nil.
func (s *Server) initial() *webhook {
	for _, w := range s.webhooks {
		if w.Initial != nil {
			return w
		}
	}
	return nil
}

// addInitial registers the initial webhook, or brings a stored one up to date.
func (s *Server) addInitial() error {
	wanted := s.config.Initial
	if wanted == nil {
		return nil
	}
	digest := sha256.Sum256([]byte(wanted.Secret.Reveal()))
	now := &initialFlags{wanted.Target.URL, hex.EncodeToString(digest[:]), wanted.Thin}
	var id string
	var before *initialFlags
	s.locked(func() {
		if w := s.initial(); w != nil {
			id, before, w.Initial = w.id, w.Initial, now
		}
	})
	switch {
	case before == nil:
		_, err := s.register(*wanted, func(d *details) { d.Description, d.Initial = "Registered by serve --to", now })
		return err
	case *before == *now:
		return nil
	}
	return s.engine.Update(id, func(w *sender.Webhook) {
		if before.URL != now.URL {
			w.Target = wanted.Target
		}
		if before.Thin != now.Thin {
			w.Thin = now.Thin
		}
		if before.SecretDigest != now.SecretDigest && w.Secret.Reveal() != wanted.Secret.Reveal() {
			w.Secret, w.Previous = wanted.Secret, nil
		}
	})
}
