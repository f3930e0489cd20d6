package scenarios

import (
	"slices"
)

// Scenario is a scenario file as plain data. Parse fills in the fields that are
// marked as derived, and YAML passes over them.
type Scenario struct {
	ID, Name, Description string
	// File is empty for a built-in scenario. Derived.
	File string
	// Source is the text that it was parsed from. Derived.
	Source string
	// Comment is written above the scenario, and not read back.
	Comment string
	// Rule is the requirement, and Cost what breaking it does in production.
	Rule, Cause, Fix, Cost string
	// Advised makes a failure only warn, unless the run is strict.
	Advised bool
	// Plain writes the built-in fixtures in ASCII.
	Plain bool
	// Invariants holds every event to what must always be so, where a source can
	// show it: accepted means handled, and once unless it met a fault.
	Invariants bool
	// Focused keeps it to its own subject. It waits out a rate limiter, spares a small
	// server, and leaves other trouble to the scenarios that expect whole_run.
	Focused bool
	// Optional skips it, if the receiver gave it nothing to test.
	Optional bool
	// OnlyWith is the payload, "full" or "thin", or "instances" or "stores". Without that it is skipped.
	OnlyWith string
	// Needs is what the run must have for it to be played at all.
	Needs []Need

	// Stage and Order place a probe in a check. Those of one stage share their waits.
	Stage, Order int
	// Control marks the probe that must pass before any other is sent.
	Control bool
	// Follows lists the probes whose failure, if of the same kind, explains this one's.
	Follows []string
	// Requires lists the probes after whose failure this one could show nothing.
	Requires []string
	// Suspect marks a probe that is known to leave receivers broken.
	Suspect bool
	// ThenFormats has a check forge each signature by itself afterwards, to learn which are verified.
	ThenFormats bool

	// Webhooks has one called "main" if the file lists none.
	Webhooks []Webhook
	Steps    []*Step
}

// Webhook is one of a scenario's webhooks.
type Webhook struct {
	Name, Path string
	Events     []string
	Payload    string
	// OtherSecret starts it on a secret that the receiver does not hold.
	OtherSecret bool
}

// Has reports whether any step does one of actions.
func (sc *Scenario) Has(actions ...Action) bool {
	return slices.ContainsFunc(sc.Steps, func(s *Step) bool { return slices.Contains(actions, s.Action) })
}
