package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// picture is the diagram of the paths that have the same points.
type picture struct {
	*diagram
	paths []*record.Path
	// Status is the gravest of its points, and Counts says how many have each.
	Status, Counts string
	Open           bool
}

// pointFinding is a finding as its point shows it.
type pointFinding struct {
	*entry
	Section *describe.Section
	// Target is its id on the page.
	Target string
}

// Title names the picture's paths.
func (p *picture) Title() string {
	var fresh, known []string
	for _, path := range p.paths {
		if path.KnownCard {
			known = append(known, path.EventType)
		} else {
			fresh = append(fresh, path.EventType)
		}
	}
	switch {
	case len(p.paths) == 1:
		return describe.PathTitle(p.paths[0])
	case slices.Equal(fresh, known):
		return oneLine(strings.Join(fresh, ", "))
	}
	var parts []string
	if len(fresh) > 0 {
		parts = append(parts, strings.Join(fresh, ", ")+" for a new card")
	}
	if len(known) > 0 {
		parts = append(parts, strings.Join(known, ", ")+" for a known card")
	}
	return oneLine(strings.Join(parts, "; "))
}

// pictures draws the paths. It also returns the Target of each finding.
func (p *points) pictures() ([]*picture, map[*describe.Section]string) {
	var pictures []*picture
	for _, path := range p.paths {
		i := slices.IndexFunc(pictures, func(other *picture) bool { return samePoints(other.paths[0], path) })
		if i < 0 {
			i, pictures = len(pictures), append(pictures, &picture{})
		}
		pictures[i].paths = append(pictures[i].paths, path)
	}
	targets := map[*describe.Section]string{}
	drawn := 0
	for _, pic := range pictures {
		p.draw(pic)
		for _, a := range pic.Arrows {
			for i, f := range a.Findings {
				drawn++
				a.Findings[i].Target = fmt.Sprint("p", drawn)
				targets[f.Section] = cmp.Or(targets[f.Section], a.Findings[i].Target)
			}
		}
	}
	openFirst(pictures)
	return pictures, targets
}

func samePoints(a, b *record.Path) bool {
	return slices.EqualFunc(a.Points, b.Points, func(p, q record.Point) bool {
		return p.Kind == q.Kind && p.Process == q.Process && p.In == q.In && p.Words == q.Words
	})
}

// draw gives a picture its diagram, with the trials of all its paths.
func (p *points) draw(pic *picture) {
	path := pic.paths[0]
	request := record.Point{Kind: pointRequest, At: atRequest, Words: "POST " + path.EventType}
	if len(pic.paths) > 1 {
		request.Words = "POST the event"
	}
	all := slices.Concat([]record.Point{request}, path.Points)
	// The request goes to the instance that answers it.
	for i, point := range all {
		if point.Kind == record.PointAnswer {
			all[i].Process = cmp.Or(point.Process, webProcess(path))
			all[0].Process = all[i].Process
		}
	}
	pic.diagram, pic.Status = newDiagram(all), record.Skip
	pic.Arrows[0].Lead = "0 ms"
	var counts record.Results
	for i, a := range pic.Arrows {
		a.Status = record.Skip
		for _, path := range pic.paths {
			for _, t := range p.trials[placeOf(kindOf(path), all[i])] {
				a.add(t)
			}
		}
		pic.Status = gravest(pic.Status, a.Status)
		counts.Add(a.Status)
	}
	pic.Counts = counted(counts.Fail, "broken", counts.Warn, "warned", counts.Pass, "held", counts.Unverified, "with no verdict", counts.Skip, "not tried")
}

// webProcess returns the first process of a path that is no worker, if there is one.
func webProcess(path *record.Path) string {
	for _, point := range path.Points {
		if from, _ := endsOf(point); from.Role == roleWeb && point.Process != "" {
			return point.Process
		}
	}
	return ""
}

func (a *arrow) add(t trial) {
	a.Status = gravest(a.Status, t.status)
	i, found := slices.BinarySearchFunc(a.Faults, t.do, func(f triedFault, do string) int { return strings.Compare(f.Do, do) })
	if !found {
		a.Faults = slices.Insert(a.Faults, i, triedFault{Do: t.do})
	}
	a.Faults[i].Status = gravest(a.Faults[i].Status, t.status)
	// One finding of each probe is enough for a point, which a new card and a known one may share.
	if t.finding != nil && !slices.ContainsFunc(a.Findings, func(f pointFinding) bool { return f.entry == t.entry }) {
		a.Findings = append(a.Findings, pointFinding{entry: t.entry, Section: t.finding})
	}
}

// openFirst unfolds the pictures in which something broke, each at its first broken
// point, or else the first picture.
func openFirst(pictures []*picture) {
	opened := false
	for _, pic := range pictures {
		if pic.Status == record.Fail || pic.Status == record.Warn {
			pic.Open, opened = true, true
			pic.Arrows[slices.IndexFunc(pic.Arrows, func(a *arrow) bool { return a.Status == pic.Status })].Open = true
		}
	}
	if !opened && len(pictures) > 0 {
		pictures[0].Open = true
	}
}
