package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// results prints the verdicts of check and run.
type results struct {
	*Console
	run *record.Run
	all []*record.Result
	// begun holds the scenarios that have started, and current the latest.
	begun   map[string]bool
	current string
	wait    countdown
}

// Results returns the plain view of a run of probes or scenarios.
func Results(c *Console) record.Sink {
	v := &results{Console: c, run: &record.Run{}, begun: map[string]bool{}}
	return func(r record.Record) error { return c.locked(func() { v.add(r) }) }
}

func (v *results) checking() bool { return v.run.Command == "check" }

func (v *results) add(r record.Record) {
	switch r := r.(type) {
	case *record.Run:
		v.run, v.all, v.begun = r, nil, map[string]bool{}
		v.progress(v.status)
		if !v.Quiet {
			v.printf("Testing %s (seed %d)\n", text.Safe(r.URL), r.Seed)
		}
	case *record.Step:
		v.current, v.begun[r.Scenario] = r.Scenario, true
	case *record.Wait:
		v.wait.start(r)
	case *record.Result:
		// Probes are listed by topic, which is not the order in which they run.
		if v.all = append(v.all, r); !v.Quiet && !v.checking() {
			v.line("", r)
		}
	case *record.Summary:
		if !v.Quiet {
			v.list()
		}
		v.summary(r)
	}
}

func (v *results) status() string {
	if len(v.begun) == 0 {
		return "Waiting for the receiver"
	}
	return fmt.Sprintf("%d of %d: %s", min(len(v.begun), v.run.Scenarios), v.run.Scenarios, v.current) + prefixed(", ", v.wait.words())
}

var statusColours = map[string]string{record.Pass: green, record.Fail: red, record.Warn: yellow, record.Unverified: cyan, record.Skip: dim}

// statusWord is loud for what needs attention.
func statusWord(status string) string {
	if status == record.Fail || status == record.Warn {
		return strings.ToUpper(status)
	}
	return text.Safe(status)
}

func (v *results) line(indent string, r *record.Result) {
	about := r.Name
	switch {
	case r.Status == record.Unverified && len(r.Needs) > 0:
		about = "needs " + strings.Join(r.Needs, " and ")
	case r.Status == record.Skip:
		about = r.Cause
	case r.Follows != "":
		about = "follows from " + r.Follows
	case r.Known:
		about = "known failure"
	}
	v.printf("%s%s  %-28s %s", indent, v.paint(statusColours[r.Status], fmt.Sprintf("%-10s", statusWord(r.Status))),
		text.Safe(r.ID), v.paint(dim, text.Excerpt(about, 80)))
}

// list writes the probes by topic, and then all that went wrong, failures last.
func (v *results) list() {
	if v.checking() {
		v.topics()
	}
	for _, status := range []string{record.Unverified, record.Warn, record.Fail} {
		for _, r := range v.all {
			if r.Status == status && v.worthExplaining(r) {
				v.printf("")
				v.explain(r)
			}
		}
	}
	v.printf("")
}

// worthExplaining leaves out what is said elsewhere: a failure that follows from
// another, and a probe that lacks only flags, which the summary lists.
func (v *results) worthExplaining(r *record.Result) bool {
	if r.Follows != "" {
		return false
	}
	return r.Status != record.Unverified || !v.checking() ||
		slices.ContainsFunc(r.Findings, func(f record.Finding) bool { return !strings.Contains(f.Actual, "without --") })
}

func (v *results) topics() {
	var topics []string
	byTopic, skips := map[string][]*record.Result{}, map[string]int{}
	for _, r := range v.all {
		if r.Status == record.Skip {
			skips[r.Cause]++
		}
	}
	const manySkips = 8 // for one reason, which is then said once
	for _, r := range v.all {
		topic, _, _ := strings.Cut(r.ID, "/")
		if r.Status == record.Skip && skips[r.Cause] >= manySkips {
			continue
		}
		if byTopic[topic] == nil {
			topics = append(topics, topic)
		}
		byTopic[topic] = append(byTopic[topic], r)
	}
	for _, topic := range topics {
		v.printf("%s", v.paint(bold, text.Safe(topic)))
		for _, r := range byTopic[topic] {
			v.line("  ", r)
		}
	}
	for why, n := range skips {
		if n >= manySkips {
			v.printf("%s", v.paint(dim, fmt.Sprintf("%d probes were skipped. %s", n, text.Safe(why))))
		}
	}
}

var formats = map[string]string{
	"standard": "The receiver verifies webhook-signature, the Standard Webhooks format.",
	"legacy":   "The receiver verifies X-KB-Signature, the legacy format.",
	"either":   "The receiver accepts a delivery when either signature is right.",
	"both":     "The receiver verifies both signatures.",
	"none":     "The receiver verifies neither signature.",
}

func (v *results) summary(s *record.Summary) {
	word := cmp.Or(ending(s), strings.ToUpper(text.Safe(s.Verdict)))
	colour := cmp.Or(map[string]string{"PASSED": green, "FAILED": red}[word], yellow)
	n := s.Results
	v.printf("%s  %s, in %s. Seed %d.", v.paint(bold, v.paint(colour, word)),
		cmp.Or(counted(n.Pass, "passed", n.Fail, "failed", n.Warn, "warned", n.Unverified, "unverified", n.Skip, "skipped"), "No results"),
		record.Latency(s.DurationMS), v.run.Seed)
	ids, needs := map[string][]string{}, map[string]int{}
	for _, r := range v.all {
		ids[r.Status] = append(ids[r.Status], r.ID)
		for _, flag := range r.Needs {
			needs[flag]++
		}
	}
	v.field("", "Failed", text.Clip(strings.Join(ids[record.Fail], ", "), 2000))
	v.field("", "Warned", text.Clip(strings.Join(ids[record.Warn], ", "), 2000))
	v.field("", "Format", formats[s.Verifies])
	if len(s.Needs) > 0 {
		v.printf("%s", v.paint(bold, "To verify what stayed unverified, add:"))
		for _, flag := range s.Needs {
			help := flagHelp[flag]
			v.printf("  %-22s %s %s", text.Safe(flag)+" "+help[0], help[1], v.paint(dim, fmt.Sprintf("(%d)", needs[flag])))
		}
	}
	for _, note := range s.Notes {
		v.field("", "Note", note)
	}
}

var flagHelp = map[string][2]string{
	"--handled":   {"SOURCE", "a file, URL or cmd:COMMAND that lists handled event ids"},
	"--state":     {"SOURCE", "the same for each card's current title or event id"},
	"--exec":      {"'COMMAND'", "starts the receiver, so that it can be crashed"},
	"--reconcile": {"'COMMAND'", "runs your reconciliation with the event feed"},
	"--real-wait": {"DURATION", "waits out a longer Retry-After"},
}
