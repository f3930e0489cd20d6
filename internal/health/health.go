// Package health folds a run's records into the present state of the receiver. The
// player and the judge both read this one fold, so they cannot disagree about it.
package health

import (
	"net/http"
	"strings"

	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Moment is the place of a record in the run. Zero is never.
type Moment int

// State is what the records so far say of the receiver. Its zero value has seen none.
type State struct {
	Now Moment
	// Each of these is the latest time that it took a connection, answered a request,
	// accepted a genuine event, was sent a forgery, was started, and was stopped by us.
	Reached, Answered, Accepted, Forged, Started, Killed Moment
	// Disturbed is the latest thing that may have interrupted its work: a fault, a
	// kill, its own death, a hook, or a scripted error of the API.
	Disturbed Moment
	// Held is the latest harmless hold. It interrupts nothing, but may put work off until a retry.
	Held Moment

	// Last is its latest answer, and Delivery the latest attempt of a queued delivery.
	Last, Delivery *record.Attempt
	// Refusal is the attempt of the latest control event, unless that was accepted.
	Refusal *record.Attempt
	// Starting holds the 502s and 503s between its latest start and its first 2xx.
	Starting []*record.Attempt
	// HighestSequence is the highest that it has accepted.
	HighestSequence int64
	// Requests counts those since it was started. UntilTrouble is what that count was
	// at the first wrong answer after its latest 2xx, or zero.
	Requests, UntilTrouble int

	// Death is the process that ended by itself, and NotStarted the one that did not
	// come up, each until the next start.
	Death, NotStarted *record.Process
	// Output is the latest that it was seen to write.
	Output string

	// Broken counts the faults that have not been mended.
	Broken int
	// Faulted is set for the rest of a round in which something behind it has failed.
	Faulted bool
	// Recovering is set from the end of a fault until it accepts an event again.
	Recovering bool
	// Unrecovered and Throttled are set once the player has stopped waiting for it to
	// recover, or for a rate limiter or a proxy to let requests through.
	Unrecovered, Throttled bool
	// Secretless is set while it runs, or refuses to, without a secret.
	Secretless bool
}

// Served reports whether it has ever accepted a genuine event.
func (s *State) Served() bool { return s.Accepted > 0 }

// Serving reports whether it has accepted a genuine event since it was last started.
func (s *State) Serving() bool { return s.Accepted > s.Started }

// Ready reports whether it has answered HTTP since it was last started. An open port
// is not enough: gunicorn opens its port long before the app has loaded.
func (s *State) Ready() bool { return s.Answered > s.Started }

// JustServed reports whether its latest answer was a 2xx to a genuine request.
func (s *State) JustServed() bool { return s.Last != nil && s.Last.Accepted() && Genuine(s.Last) }

// Genuine reports whether a request reached the receiver as one that it may act on.
func Genuine(a *record.Attempt) bool {
	switch a.Injected {
	case record.ByStep:
		return !a.Counterfeit
	case "", record.ByControl, sender.Duplicate, sender.Reorder, sender.LostAnswer:
		return true
	}
	return false
}

// Add takes the next record.
func (s *State) Add(r record.Record) {
	s.Now++
	switch r := r.(type) {
	case *record.Attempt:
		s.addAttempt(r)
	case *record.Process:
		s.addProcess(r)
	case *record.Fault:
		s.addFault(r)
	case *record.Progress:
		s.addProgress(r)
	case *record.Call:
		if r.Scripted {
			s.Disturbed, s.Recovering = s.Now, true
		}
	}
}

func (s *State) addAttempt(a *record.Attempt) {
	if !a.Extra() {
		s.Delivery = a
	}
	if a.Simulated() {
		return
	}
	s.Last = a
	s.Requests++
	if a.Error != record.ErrRefused {
		s.Reached = s.Now
	}
	if a.Error == "" && a.Status != http.StatusBadGateway {
		s.Answered = s.Now
	}
	if a.Counterfeit {
		s.Forged = s.Now
	}
	if !s.Serving() && (a.Status == http.StatusBadGateway || a.Status == http.StatusServiceUnavailable) {
		s.Starting = append(s.Starting, a)
	}
	if a.Accepted() && a.EventType != sender.TestType {
		s.HighestSequence = max(s.HighestSequence, a.Sequence)
	}
	if a.Injected == record.ByControl {
		s.Refusal = a
		if a.Accepted() {
			s.Refusal = nil
		}
	}
	switch {
	case a.Accepted() && Genuine(a):
		s.Accepted, s.UntilTrouble = s.Now, 0
		s.Recovering, s.Unrecovered, s.Throttled = false, false, false
	case a.Outcome != record.Right && s.UntilTrouble == 0:
		s.UntilTrouble = s.Requests
	}
}

func (s *State) addProcess(p *record.Process) {
	switch p.Change {
	case record.Started:
		s.Started = s.Now
		s.Death, s.NotStarted, s.Refusal, s.Starting = nil, nil, nil, nil
		s.Requests, s.UntilTrouble = 0, 0
		s.Output, s.Throttled = "", false
	case record.Killed, record.Terminated:
		s.Killed, s.Disturbed = s.Now, s.Now
	case record.Died:
		s.Death, s.Disturbed = p, s.Now
	case record.NotStarted:
		s.NotStarted = p
	case record.Wrote:
		s.Output = p.Output
	case record.Finished:
		// We cannot know what a hook has done to the receiver.
		if name, isHook := strings.CutPrefix(p.Name, "hook "); isHook {
			s.Disturbed = s.Now
			s.Recovering = s.Recovering || name != scenarios.HookHurry
		}
	}
}

func (s *State) addFault(f *record.Fault) {
	if f.Harmless {
		s.Held = s.Now
		return
	}
	switch f.Change {
	case record.Fired:
		s.Disturbed = s.Now
		s.Broken++
		s.Faulted = s.Faulted || f.Do != scenarios.FaultKill
	case record.Mended:
		s.Broken = max(s.Broken-1, 0)
		s.Recovering = true
	}
}

func (s *State) addProgress(p *record.Progress) {
	switch p.Stage {
	case record.RoundEnded:
		s.Faulted = false
	case record.Unrecovered:
		s.Unrecovered = true
	case record.Throttled:
		s.Throttled = true
	case record.Secretless:
		s.Secretless = true
	case record.SecretGiven:
		s.Secretless = false
	case record.Afresh:
		s.Secretless, s.Unrecovered = false, false
	}
}
