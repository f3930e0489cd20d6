package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/internal/ledger"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Collector gathers one run's records for the reports that are written at its
// end. It keeps only the start of each body, so large bodies do not make it
// large. The zero value is ready for use.
type Collector struct {
	// Workspace, if set, is the folder that annotations name files from.
	Workspace string

	run      record.Run
	summary  *record.Summary
	entries  []*entry
	overview overview
	counts   record.Results
	ledger   *ledger.Ledger
	points   points
	// tracks holds every timeline in the order in which they began, and latest that
	// of each scenario.
	tracks []*track
	latest map[string]*track
}

// Add is a record.Sink.
func (c *Collector) Add(r record.Record) error {
	if c.ledger == nil {
		c.ledger, c.latest, c.points = ledger.New(), map[string]*track{}, newPoints()
	}
	added := c.ledger.Add(r)
	if added.Incident != nil {
		c.track(added.Incident.Scenario).incident(added.Incident)
	}
	switch r := r.(type) {
	case *record.Run:
		c.run = *r
	case *record.Path:
		c.points.addPath(r)
	case *record.Event:
		c.points.addEvent(r)
	case *record.Fault:
		c.points.addFault(r, cmp.Or(r.Scenario, added.Incident.Scenario))
	case *record.Attempt:
		c.track(r.Scenario).attempt(r, added)
	case *record.Webhook:
		c.track(r.Scenario).webhook(r)
	case *record.Step:
		if c.run.Command == "soak" {
			c.beginHistory(r.Scenario)
		}
		// Two files may give their scenarios one name.
		if c.track(r.Scenario).judged {
			delete(c.latest, r.Scenario)
		}
		c.track(r.Scenario).step(r)
	case *record.Result:
		t := c.track(r.ID)
		t.judged = true
		e := newEntry(r, t)
		c.entries = append(c.entries, e)
		e.Anchor = len(c.entries)
		c.points.addResult(r, e)
		c.overview = append(c.overview, e.outcome)
		c.counts.Add(r.Status)
	case *record.Summary:
		c.summary = r
	}
	return nil
}

// beginHistory keeps only the latest timeline of each of a soak's results, so that
// the reports do not grow with its length.
func (c *Collector) beginHistory(scenario string) {
	c.ledger = ledger.New()
	c.points.forgetEvents()
	for _, name := range []string{scenario, record.ByControl, ""} {
		c.tracks = slices.DeleteFunc(c.tracks, func(t *track) bool { return t == c.latest[name] })
		delete(c.latest, name)
	}
	c.track(scenario).step(&record.Step{Caption: "The last of these histories that was played"})
}

func (c *Collector) track(scenario string) *track {
	t := c.latest[scenario]
	if t == nil {
		t = newTrack(scenario)
		c.latest[scenario] = t
		c.tracks = append(c.tracks, t)
	}
	return t
}

// explained returns the entries with the given statuses, but for those that
// follow from another. Each has a part that names its followers.
func (c *Collector) explained(statuses ...string) []*entry {
	followers := c.overview.followers()
	var found []*entry
	for _, e := range c.having(statuses...) {
		if c.overview.root(e.outcome) == e.outcome {
			found = append(found, e.explaining(followers[e.outcome]))
		}
	}
	return found
}

// headline is the verdict on a whole run.
type headline struct {
	Title, Word string
	// Status is a result's status, and gives the verdict its colour.
	Status string
	Counts string
	// Trouble says why the run proves less than its results suggest.
	Trouble string
	Notes   []string
	// Coverage says what was tried and what was not, and which flags would try more.
	Coverage []fact
	// Work is the table of what each type of event causes.
	Work string
}

func (c *Collector) headline() headline {
	n, s := c.counts, cmp.Or(c.summary, &record.Summary{})
	h := headline{
		Title: strings.TrimSpace("sursa-sim " + text.Safe(c.run.Command)), Status: record.Fail,
		Counts: cmp.Or(counted(n.Fail, "failed", n.Warn, "warned", n.Unverified, "unverified", n.Skip, "skipped", n.Pass, "passed"), "no results"),
	}
	h.Coverage = slices.Concat(figures(s), c.overview.coverage(&c.run, s), c.overview.advice(&c.run, s))
	h.Work = strings.Join(workTable(s), "\n")
	for _, d := range c.run.Dependencies {
		h.Coverage = append(h.Coverage, facts("Uses", describe.Dependency(d))...)
	}
	if n.Fail+n.Warn > 0 || s.Error != "" {
		h.Coverage = append(h.Coverage, facts("Logs", describe.OutputFiles(c.run.OutputFiles))...)
	}
	for _, note := range s.Notes {
		h.Notes = append(h.Notes, oneLine(note))
	}
	left := ""
	if missing := c.run.Scenarios - len(c.entries); missing > 0 {
		left = fmt.Sprintf(" %d of %d have no result.", missing, c.run.Scenarios)
	}
	switch {
	case c.summary == nil:
		h.Word, h.Trouble = "Incomplete", "The records end before the run did."+left
	case s.Interrupted:
		h.Word, h.Trouble = "Interrupted", "The run was interrupted."+left
	case s.Error != "":
		h.Word, h.Trouble = "Stopped", "The run stopped: "+strings.TrimSuffix(oneLine(s.Error), ".")+"."+left
	case n.Fail > 0:
		h.Word = "Failed"
	case s.Verdict == record.VerdictFailed:
		h.Word, h.Trouble = "Failed", "The run failed outside its results."
	case s.Verdict == record.VerdictUnverified:
		h.Word, h.Status, h.Trouble = "Not verified", record.Unverified, "The run could not observe what it had to."+c.wanted()
	case s.Verdict == record.VerdictPartly:
		h.Word, h.Status = "Partly verified", record.Unverified
	case n.Warn > 0:
		h.Word, h.Status = "Passed with warnings", record.Warn
	default:
		h.Word, h.Status = "Passed", record.Pass
	}
	return h
}

// wanted names, in a sentence, the flags that unverified results lack.
func (c *Collector) wanted() string {
	var flags []string
	for _, f := range c.overview.having(record.Unverified).wantedFlags(nil) {
		flags = append(flags, f.name)
	}
	if len(flags) == 0 {
		return ""
	}
	return " Add " + oneLine(strings.Join(flags, ", ")) + "."
}

// having returns the entries with the given statuses, one status after another.
func (c *Collector) having(statuses ...string) []*entry {
	var found []*entry
	for _, status := range statuses {
		for _, e := range c.entries {
			if e.Status == status {
				found = append(found, e)
			}
		}
	}
	return found
}

// about lists the settings of the run.
func (c *Collector) about() []fact {
	s, took := cmp.Or(c.summary, &record.Summary{}), ""
	if c.summary != nil {
		took = record.Latency(s.DurationMS)
	}
	if s.ElapsedS >= 1 {
		took += ", for " + record.Span(s.ElapsedS) + " of simulated time"
	}
	return facts("Receiver", c.run.URL, "Project file", c.run.Config, "Signature format", s.Verifies,
		"Started", c.run.StartedAt, "Took", took, "Seed", fmt.Sprint(c.run.Seed))
}
