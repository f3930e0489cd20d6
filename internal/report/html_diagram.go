package report

import (
	"math"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// mostArrows bounds a diagram, as for a handler that writes a row for each word.
const mostArrows = 300

// pointRequest is the kind of the first arrow of a path, which no record holds.
const pointRequest record.PointKind = "request"

// diagram is a sequence diagram: a lifeline for each party, and an arrow for each point.
type diagram struct {
	Parties []party
	Arrows  []*arrow
	// Omitted counts the points past mostArrows.
	Omitted int
}

// party is a column of a diagram.
type party struct {
	Name string
	Role role
	// X is the place of its lifeline, in per cent of the width.
	X float64
}

// Words splits its name where a line may break.
func (p party) Words() []string { return strings.SplitAfter(p.Name, "_") }

// role gives a party its shape, and its place from the left.
type role string

const (
	roleSender  role = "sender"
	roleWeb     role = "web"
	roleStore   role = "store"
	roleWorker  role = "worker"
	roleService role = "service"
)

var roleOrder = []role{roleSender, roleWeb, roleStore, roleWorker, roleService}

// arrow is a row of a diagram.
type arrow struct {
	Kind    record.PointKind
	Durable bool
	// Lead stands before it: its time, or in a race its event.
	Lead, Words string
	// Title says all of it in words, for a pointer or a screen reader.
	Title    string
	From, To float64
	// Class sets apart the two events of a race.
	Class string

	// The rest is set on a path.
	Status   string
	Faults   []triedFault
	Findings []pointFinding
	Open     bool
}

// triedFault is a kind of fault, with the gravest that came of it at one point.
type triedFault struct{ Do, Status string }

// Left is where the arrow's words begin.
func (a *arrow) Left() float64 { return min(a.From, a.To) }

// Verdict is the word for what came of the faults at a point.
func (a *arrow) Verdict() string {
	return map[string]string{record.Pass: "held", record.Fail: "broken", record.Warn: "warned", record.Unverified: "no verdict", record.Skip: "not tried"}[a.Status]
}

func newDiagram(all []record.Point) *diagram {
	shown := all[:min(len(all), mostArrows)]
	d := &diagram{Parties: partiesOf(shown), Omitted: len(all) - len(shown)}
	x := map[party]float64{}
	for i, p := range d.Parties {
		x[p] = math.Round(1000*(float64(i)+0.5)/float64(len(d.Parties))) / 10
		d.Parties[i].X = x[p]
	}
	for _, p := range shown {
		from, to := endsOf(p)
		a := &arrow{Kind: p.Kind, Durable: p.Durable, Lead: record.Latency(p.AtMS), Words: describe.PointWords(p), From: x[from], To: x[to]}
		a.Title = from.Name + " to " + to.Name + ": " + a.Words
		if p.TookMS > 0 {
			a.Title += " (" + record.Latency(p.TookMS) + ")"
		}
		d.Arrows = append(d.Arrows, a)
	}
	return d
}

func endsOf(p record.Point) (from, to party) {
	process, in := describe.PointEnds(p)
	sender := party{Name: describe.Sursa, Role: roleSender}
	from = party{Name: process, Role: roleWeb}
	if strings.HasPrefix(process, "worker") {
		from.Role = roleWorker
	}
	switch p.Kind {
	case pointRequest:
		return sender, from
	case record.PointAnswer:
		return from, sender
	case record.PointCall:
		return from, party{Name: in, Role: roleService}
	}
	return from, party{Name: in, Role: roleStore}
}

func partiesOf(points []record.Point) []party {
	var parties []party
	for _, p := range points {
		from, to := endsOf(p)
		for _, one := range []party{from, to} {
			if !slices.Contains(parties, one) {
				parties = append(parties, one)
			}
		}
	}
	slices.SortStableFunc(parties, func(a, b party) int { return slices.Index(roleOrder, a.Role) - slices.Index(roleOrder, b.Role) })
	return parties
}

// raceDiagram draws the operations of two events, each in its own colour.
func raceDiagram(race []record.Point) *diagram {
	d := newDiagram(race)
	for i, a := range d.Arrows {
		a.Lead, a.Class = oneLine(race[i].Event), "rival"
		if race[i].Event == describe.FirstEvent {
			a.Class = "first"
		}
	}
	return d
}
