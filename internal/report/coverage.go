package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// topicWords says what the probes of each topic try.
var topicWords = []struct{ topic, words string }{
	{"delivery", "ordinary deliveries"},
	{"order", "events out of order"},
	{"duplicate", "duplicates"},
	{"rotation", "a rotated secret"},
	{"body", "unusual bodies"},
	{"signature", "forgeries"},
	{"timestamp", "stale requests"},
	{"secret", "keeping the secret"},
	{"feed", "recovery of lost events"},
	{"thin", "thin payloads"},
	{"dependency", "a failing database or queue"},
	{"outbound", "a failing outside service"},
	{"crash", "crashes and deployments"},
}

// outOfReach is what no probe does to a store, so that a pass is not taken to cover it.
const outOfReach = "a lagging replica, a store that loses its data, a silent connection, ids that expire inside a process"

// topicRank returns a topic's place in topicWords. Others come last.
func topicRank(topic string) int {
	for i, t := range topicWords {
		if t.topic == topic {
			return i
		}
	}
	return len(topicWords)
}

// coverage says what a check that did not fail has tried, and what it has not.
// It is empty for any other run.
func (o overview) coverage(run *record.Run, s *record.Summary) []fact {
	green := s.Verdict == record.VerdictPassed || s.Verdict == record.VerdictPartly
	if run.Command != "check" || !green || ending(s) != "" {
		return nil
	}
	all := slices.Clone(o)
	for _, id := range run.LeftOut {
		all = append(all, outcomeOf(&record.Result{ID: id, Status: record.Skip}))
	}
	topics := map[string]overview{}
	for _, topic := range all.byTopic() {
		topics[topic[0].topic] = topic
	}
	var whole, part, none []string
	for _, t := range topicWords {
		probes := topics[t.topic]
		left := slices.DeleteFunc(slices.Clone(probes), func(s *outcome) bool { return !s.partial() })
		switch {
		case len(probes.having(record.Pass, record.Warn)) == 0:
			none = append(none, t.words)
		case len(left) == 0:
			whole = append(whole, t.words)
		case len(left) == 1 && left[0].Status == record.Skip:
			part = append(part, t.words+" (not "+left.ids()+")")
		case len(left) == 1:
			part = append(part, t.words+" ("+left.ids()+" is not verified)")
		default:
			part = append(part, fmt.Sprintf("%s (%d of %d probes)", t.words, len(probes)-len(left), len(probes)))
		}
	}
	if len(run.Dependencies) > 0 {
		none = append(none, outOfReach)
	}
	return facts("Covers", strings.Join(whole, ", "), "In part", strings.Join(part, ", "), "Not tried", strings.Join(none, ", "))
}

// workTable has a line for each type of event, with what the receiver was seen to do for it.
func workTable(s *record.Summary) []string {
	var rows [][]string
	for _, w := range s.Work {
		rows = append(rows, []string{oneLine(w.EventType), oneLine(w.Words)})
	}
	return describe.Columns(rows)
}

// figures says how much a soak has played, and how fast a backlog was drained.
func figures(s *record.Summary) []fact {
	played := ""
	if s.Soak != nil {
		played = describe.Soaked(s.Soak) + "."
	}
	return facts("Played", played, "Backlog", describe.Backlog(s.Backlog), "Delay", describe.Delay(s.Backlog))
}

// flagHelp holds each flag's argument, and what the flag is for.
var flagHelp = map[string]struct{ argument, purpose string }{
	"--handled":    {"SOURCE", "a file, URL or cmd:COMMAND that lists the handled events"},
	"--state":      {"SOURCE", "a file, URL or cmd:COMMAND that shows each card's current title"},
	"--exec":       {"'COMMAND'", "starts the receiver, so that it can be crashed"},
	"--reconcile":  {"'COMMAND'", "runs your reconciliation with the event feed. If you have none, give --skip feed"},
	"--real-wait":  {"DURATION", "waits out a longer Retry-After"},
	"--dependency": {"NAME", "breaks the database or queue whose address is in the variable NAME"},
	"--outbound":   {"NAME", "stands in for the service whose URL is in the variable NAME"},
	"--hook":       {"NAME=COMMAND", "runs your own command to break or mend a store that has no socket"},
	"--worker":     {"'COMMAND'", "starts a worker of the receiver, so that it can be crashed too"},
}

// wantedFlag is a flag, with the number of results that lack it.
type wantedFlag struct {
	name    string
	results int
}

// wantedFlags returns the flags that would let more be tried, the most wanted
// first. It adds to those that the summary names.
func (o overview) wantedFlags(named []string) []wantedFlag {
	var flags []wantedFlag
	for _, name := range named {
		flags = append(flags, wantedFlag{name: name})
	}
	for _, s := range o {
		if s.Status == record.Fail {
			continue
		}
		for _, name := range s.needs {
			i := slices.IndexFunc(flags, func(f wantedFlag) bool { return f.name == name })
			if i < 0 {
				flags = append(flags, wantedFlag{name, 1})
			} else {
				flags[i].results++
			}
		}
	}
	slices.SortStableFunc(flags, func(a, b wantedFlag) int { return cmp.Compare(b.results, a.results) })
	return flags
}

// advice explains the flag that would try the most, and names the others.
func (o overview) advice(run *record.Run, s *record.Summary) []fact {
	flags := o.wantedFlags(s.Needs)
	if len(flags) == 0 {
		return nil
	}
	best, help := flags[0], flagHelp[flags[0].name]
	first := best.name + prefixed(" ", help.argument)
	if best.results > 0 && run.Command == "check" {
		first += ", for " + text.Count(best.results, "probe", "probes")
	}
	var others []string
	for _, f := range flags[1:] {
		other := f.name + prefixed(" ", flagHelp[f.name].argument)
		if f.results > 0 {
			other += fmt.Sprintf(" (%d)", f.results)
		}
		others = append(others, other)
	}
	return facts("Add", first+prefixed(": ", help.purpose), "Then", strings.Join(others, ", "))
}
