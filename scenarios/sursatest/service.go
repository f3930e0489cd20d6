package sursatest

import (
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/subject"
)

// Service stands in for an HTTP service that a handler calls. It answers 200
// {"ok":true}, unless a probe or a scenario fails or holds the call.
type Service struct {
	// URL is for the handler to call, in place of the real service's.
	URL     string
	standIn subject.Outbound
}

// NewService starts a Service on loopback, which ends with the test. Findings and
// scenarios call it by that name.
func NewService(tb testing.TB, name string) *Service {
	tb.Helper()
	opened := must(subject.Open(tb.Context(), subject.Config{}))(tb)
	tb.Cleanup(opened.Close)
	url := must(opened.AddOutbound(name))(tb)
	return &Service{URL: url, standIn: opened.Outbound[0]}
}

// Outbound lets Check and Run count a Service's calls as the handler's work, and
// fail and hold them. A Service serves one Check or Run at a time.
func Outbound(service *Service) Option {
	return func(s *settings) { s.Subject.Outbound = append(s.Subject.Outbound, service.standIn) }
}

// Idempotent says that the real service behind an Outbound honours Idempotency-Key,
// so that calls with the same key and the same body count once.
func Idempotent(service *Service) Option {
	return func(s *settings) { s.Idempotent = append(s.Idempotent, service.standIn.Name()) }
}
