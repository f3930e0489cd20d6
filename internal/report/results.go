package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// results prints the verdicts of check, run and soak: each as it comes, and then a summary.
type results struct {
	explainer
	run      *record.Run
	activity describe.Activity
	overview overview
	records  map[*outcome]*record.Result
	// deferred holds the results that follow from one which has not come yet.
	deferred overview
}

// Results returns the plain view of a run of probes or scenarios.
func Results(c *Console) record.Sink {
	v := newResults(c)
	return func(r record.Record) error { return c.locked(func() { v.add(r) }) }
}

func newResults(c *Console) *results {
	return &results{explainer: explainer{c, map[cause]string{}}, run: &record.Run{}, records: map[*outcome]*record.Result{}}
}

func (v *results) checking() bool { return v.run.Command == "check" }

func (v *results) add(r record.Record) {
	v.activity.Add(r, time.Now())
	switch r := r.(type) {
	case *record.Run:
		v.run, v.overview = r, nil
		v.progress(v.status)
		if !v.Quiet {
			v.start()
		}
	case *record.Result:
		s := outcomeOf(r)
		v.overview = append(v.overview, s)
		v.records[s] = r
		if !v.Quiet {
			v.result(s)
		}
	case *record.Summary:
		if !v.Quiet {
			v.list()
		}
		v.summary(r)
	}
}

func (v *results) status() []string {
	what, why := v.activity.Wait(time.Now())
	return []string{v.activity.Words(time.Now()), what, why}
}

// start says what is being tested.
func (v *results) start() {
	v.printf("Testing %s (seed %d%s)", text.Safe(v.run.URL), v.run.Seed, prefixed(", with ", text.Safe(v.run.Config)))
	for _, d := range v.run.Dependencies {
		v.field("", "Uses", describe.Dependency(d))
	}
	v.gap()
}

// result prints what cannot wait for the list of topics.
func (v *results) result(s *outcome) {
	// The summary names the flags that probes lack. A user's scenario asked for what
	// it lacks, so it is explained.
	explained := s.troubled() || s.Status == record.Unverified && !v.checking()
	switch {
	case !explained && v.checking():
	case !explained || v.overview.root(s) != s:
		v.resultLine("", s)
	case s.follows != "":
		v.deferred = append(v.deferred, s)
	default:
		v.explainApart(s)
	}
}

func (v *results) explainApart(s *outcome) {
	v.gap()
	v.explain(v.records[s])
	v.gap()
}

var statusColours = map[string]text.Ink{record.Pass: text.Green, record.Fail: text.Red, record.Warn: text.Yellow, record.Unverified: text.Cyan, record.Skip: text.Dim}

// statusWord is loud for what needs attention.
func statusWord(status string) string {
	if status == record.Fail || status == record.Warn {
		return strings.ToUpper(status)
	}
	return text.Safe(status)
}

// line writes a status, the name of what has it, and a remark.
func (v *results) line(indent, status, name, remark string) {
	v.printf("%s%s  %s %s", indent, v.paint(statusColours[status], fmt.Sprintf("%-10s", statusWord(status))), name, v.paint(text.Dim, text.Excerpt(remark, 80)))
}

func (v *results) resultLine(indent string, s *outcome) {
	v.line(indent, s.Status, fmt.Sprintf("%-28s", s.ID), describe.Remark(v.records[s]))
}

// topicLine gives a topic the gravest status of its probes.
func (v *results) topicLine(topic overview) {
	status := record.Skip
	for _, graver := range []string{record.Pass, record.Unverified, record.Warn, record.Fail} {
		if len(topic.having(graver)) > 0 {
			status = graver
		}
	}
	var flags []string
	for _, f := range topic.wantedFlags(nil) {
		flags = append(flags, f.name)
	}
	remark := topic.counts() + prefixed("; needs ", strings.Join(flags, ", "))
	v.line("", status, fmt.Sprintf("%-11s", topic[0].topic), remark)
}

// list writes the results that were deferred, and then the topics.
func (v *results) list() {
	for _, s := range v.deferred {
		if v.overview.root(s) == s {
			v.explainApart(s)
		} else {
			v.resultLine("", s)
		}
	}
	v.gap()
	if v.checking() && (v.Full || !v.overview.blocked()) {
		v.topics()
		v.gap()
	}
}

func (v *results) topics() {
	for _, topic := range v.overview.byTopic() {
		if !v.Full {
			v.topicLine(topic)
			continue
		}
		v.printf("%s", v.paint(text.Bold, topic[0].topic))
		for _, s := range topic {
			v.resultLine("  ", s)
		}
	}
	if !v.Full {
		v.skips()
	}
}

// skips gives each reason for which probes were skipped, once.
func (v *results) skips() {
	var reasons []string
	skipped := map[string]overview{}
	for _, s := range v.overview.having(record.Skip) {
		why := v.records[s].Cause
		if skipped[why] == nil {
			reasons = append(reasons, why)
		}
		skipped[why] = append(skipped[why], s)
	}
	v.gap()
	for _, why := range reasons {
		which := skipped[why].ids()
		if n := len(skipped[why]); n > 3 {
			which = fmt.Sprintf("%d probes", n)
		}
		v.field("", "Skipped", which+prefixed(". ", why))
	}
}
