package cli

import (
	"time"

	"github.com/sursa-sim/sursa-sim/sender"
)

// controls are the actions of the UI that a server must store as well as do.
type controls interface {
	// Publish sends one event of each fixture name, all about one new card.
	Publish(names []string, inject sender.Injections) error
	Resume(webhookID string) error
	Redeliver(webhookID string, deliveryID int64) error
	Rotate(webhookID string, overlap time.Duration) error
}
