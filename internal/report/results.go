package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// results prints the verdicts of check and run.
type results struct {
	*Console
	run      *record.Run
	activity describe.Activity
	overview overview
	records  map[*standing]*record.Result
}

// Results returns the plain view of a run of probes or scenarios.
func Results(c *Console) record.Sink {
	v := &results{Console: c, run: &record.Run{}, records: map[*standing]*record.Result{}}
	return func(r record.Record) error { return c.locked(func() { v.add(r) }) }
}

func (v *results) checking() bool { return v.run.Command == "check" }

func (v *results) add(r record.Record) {
	v.activity.Add(r, time.Now())
	switch r := r.(type) {
	case *record.Run:
		v.run, v.overview = r, nil
		v.progress(func() string { return v.activity.Words(time.Now()) })
		if !v.Quiet {
			v.printf("Testing %s (seed %d%s)\n", text.Safe(r.URL), r.Seed, prefixed(", with ", text.Safe(r.Config)))
		}
	case *record.Result:
		s := standingOf(r)
		v.overview = append(v.overview, s)
		v.records[s] = r
		// Probes wait for the end, since they are listed by topic.
		if !v.Quiet && !v.checking() {
			v.resultLine("", s)
		}
	case *record.Summary:
		if !v.Quiet {
			v.list()
		}
		v.summary(r)
	}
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

func (v *results) resultLine(indent string, s *standing) {
	r := v.records[s]
	remark := r.Name
	switch {
	case r.Status == record.Unverified && len(s.needs) > 0:
		remark = "needs " + strings.Join(s.needs, " and ")
	case r.Status == record.Skip:
		remark = r.Cause
	case r.Follows != "":
		remark = "follows from " + r.Follows
	case r.Known:
		remark = "known failure"
	}
	v.line(indent, r.Status, fmt.Sprintf("%-28s", s.ID), remark)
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

// list writes the topics, and then all that went wrong, failures last.
func (v *results) list() {
	if v.checking() {
		v.topics()
	}
	followers := v.overview.followers()
	for _, status := range []string{record.Unverified, record.Warn, record.Fail} {
		for _, s := range v.overview.having(status) {
			// The summary names the flags that probes lack. A user's scenario asked for
			// what it lacks, so it is explained.
			if v.overview.root(s) == s && (s.troubled() || !v.checking()) {
				v.printf("")
				v.explain(v.records[s], followers[s])
			}
		}
	}
	v.printf("")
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
	if len(reasons) > 0 {
		v.printf("")
	}
	for _, why := range reasons {
		which := skipped[why].ids()
		if n := len(skipped[why]); n > 3 {
			which = fmt.Sprintf("%d probes", n)
		}
		v.field("", "Skipped", which+prefixed(". ", why))
	}
}
