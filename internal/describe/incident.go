// Package describe puts records into the words that the console, the UI and the
// reports share. What it returns may quote outside text, and is not yet Safe.
package describe

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Tone says how an incident bears on the receiver.
type Tone string

// The tones of an incident.
const (
	// Harm is what we did to it, and Trouble what went wrong by itself.
	Harm    Tone = "harm"
	Trouble Tone = "trouble"
	Relief  Tone = "relief"
	Neutral Tone = "neutral"
)

// Happening is an incident as a timeline shows it.
type Happening struct {
	// Sign is one character, and Label one word.
	Sign, Label string
	Words       string
	Tone        Tone
}

// Incident describes a fault, a change of a process or a call.
func Incident(r record.Record) Happening {
	switch r := r.(type) {
	case *record.Fault:
		return fault(r)
	case *record.Process:
		return process(r)
	case *record.Call:
		return call(r)
	}
	return Happening{}
}

func fault(f *record.Fault) Happening {
	place := cmp.Or(f.In, "the receiver")
	what := cmp.Or(f.Words, strings.TrimSpace(f.Do+" "+place+" "+f.At))
	switch f.Change {
	case record.Fired:
		return Happening{"↯", "fault", what, Harm}
	case record.Mended:
		return Happening{"↺", "mended", "the fault in " + place + " is over", Relief}
	case record.Missed:
		what = "the event's handling never came to this point: " + what
	case record.Unused:
		what = cmp.Or(f.Words, "an ordinary event caused no traffic to "+place)
	case record.Pointless:
		what = "no traffic to " + place + " held the event's id or mark"
	case record.Encrypted:
		return Happening{"·", "note", cmp.Or(f.Words, "the traffic to "+place+" is encrypted"), Neutral}
	case record.LeftOut:
		what = cmp.Or(f.Words, text.Count(f.Cases, "kill", "kills")+" left out, since restarts are slow")
	}
	return Happening{"·", "no fault", what, Neutral}
}

func process(p *record.Process) Happening {
	h := Happening{"·", string(p.Change), p.Name, Neutral}
	switch p.Change {
	case record.Started:
		h.Sign, h.Tone = "↑", Relief
	case record.Killed, record.Terminated:
		h.Sign, h.Tone = "↓", Harm
	case record.Died, record.Failed, record.NotStarted:
		h.Sign, h.Tone = "!", Trouble
	}
	if p.How != "" {
		h.Words += ": " + p.How
	}
	return h
}

func call(c *record.Call) Happening {
	answer := record.Attempt{Status: c.Status}
	if c.Status == 0 {
		answer.Error = record.ErrClosed
	}
	h := Happening{"→", "call", fmt.Sprintf("%s to %s: %s", strings.TrimSpace(c.Method+" "+c.Path), c.Service, answer.Answer()), Neutral}
	if !answer.Accepted() {
		h.Tone = Harm
	}
	return h
}
