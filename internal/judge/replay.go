package judge

import (
	"errors"
	"io"

	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Replay judges the journal of a check or a run again. It returns a new result in the
// place of each stored one, without its duration and its command, and the verdict.
// The library must have the run's fixtures.
func Replay(library scenarios.Library, journal *record.Reader) ([]*record.Result, *record.Summary, error) {
	j := New()
	var results []*record.Result
	for {
		r, err := journal.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		switch stored := r.(type) {
		case *record.Settings:
			library.Control = stored.Control
		case *record.Scenario:
			stored.Parsed, err = parse(library, stored)
		case *record.Result:
			results = append(results, j.Result(stored.Trial))
			r = results[len(results)-1]
		}
		if err != nil {
			return nil, nil, err
		}
		j.Add(r)
	}
	var summary record.Summary
	j.Summarise(&summary)
	return results, &summary, nil
}

func parse(library scenarios.Library, r *record.Scenario) (*scenarios.Scenario, error) {
	sc, err := library.Parse(r.ID, []byte(r.YAML))
	if err == nil {
		sc.ID, sc.File, sc.Name = r.ID, r.File, r.Name
	}
	return sc, err
}
