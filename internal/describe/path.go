package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Sursa is the name that a path gives to our side.
const Sursa = "Sursa"

// FirstEvent is the Event of a race's points that belong to the event which was held.
const FirstEvent = "first"

// mostPointLetters is more than the words of any point that we record.
const mostPointLetters = 120

// PathTitle names a path, as in "card.updated, for a known card". It is Safe.
func PathTitle(p *record.Path) string {
	if p.KnownCard {
		return Line(p.EventType) + ", for a known card"
	}
	return Line(p.EventType) + ", for a new card"
}

// PointWords says what a point does, in one Safe line.
func PointWords(p record.Point) string {
	return text.Excerpt(cmp.Or(p.Words, "an operation that cannot be read"), mostPointLetters)
}

// PointEnds names who made a point, and to whom. Both are Safe.
func PointEnds(p record.Point) (from, to string) {
	from = text.Excerpt(cmp.Or(p.Process, "receiver"), mostPointLetters)
	if p.Kind == record.PointAnswer {
		return from, Sursa
	}
	return from, text.Excerpt(p.In, mostPointLetters)
}

// raceLines writes a race with a line for each operation. The rival's are set in.
func raceLines(race []record.Point) string {
	const setIn = "    "
	severalProcesses := slices.ContainsFunc(race, func(p record.Point) bool { return p.Process != race[0].Process })
	var rows [][]string
	for _, p := range race {
		process, _ := PointEnds(p)
		if !severalProcesses {
			process = ""
		}
		words := PointWords(p)
		if p.Kind == record.PointAnswer {
			words = "answers " + words
		}
		if p.Event != FirstEvent {
			words = setIn + words
		}
		rows = append(rows, []string{Line(p.Event), process, words})
	}
	return strings.Join(Columns(rows), "\n")
}

// Columns joins the cells of each row, padded so that they line up. A column that
// is empty throughout is left out.
func Columns(rows [][]string) []string {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], len([]rune(cell)))
		}
	}
	var lines []string
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] > 0 {
				fmt.Fprintf(&line, "%-*s  ", widths[i], cell)
			}
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	return lines
}
