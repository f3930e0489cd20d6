package report

import (
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// outcome is the part of a result that places it among the others.
type outcome struct {
	ID, Status string
	// topic is the first part of a probe's id, and "" for a user's scenario.
	topic   string
	follows string
	// needs lists the flags that would let more of it be tried.
	needs []string
	gap   record.Gap
	// lacksOnlyFlags is set if it is unverified for no other reason.
	lacksOnlyFlags bool
}

func outcomeOf(r *record.Result) *outcome {
	s := &outcome{ID: oneLine(r.ID), Status: r.Status, gap: r.Gap, follows: oneLine(r.Follows), needs: describe.Needs(r), lacksOnlyFlags: describe.LacksOnlyFlags(r)}
	if topic, _, ok := strings.Cut(s.ID, "/"); ok && (r.File == "" || r.Saved) {
		s.topic = topic
	}
	return s
}

// partial reports whether some of it has no verdict.
func (s *outcome) partial() bool {
	return s.gap != "" || s.Status == record.Unverified || s.Status == record.Skip
}

// troubled reports whether there is something to explain, beyond a flag to add.
func (s *outcome) troubled() bool {
	return s.Status != record.Pass && s.Status != record.Skip && !s.lacksOnlyFlags
}

// overview is a run's results, in the order in which they came.
type overview []*outcome

// root returns the troubled result that explains s, which may be s itself.
func (o overview) root(s *outcome) *outcome {
	root := s
	for range o {
		if root.follows == "" {
			return root
		}
		i := slices.IndexFunc(o, func(other *outcome) bool { return other.ID == root.follows && other.troubled() })
		if i < 0 {
			return root
		}
		root = o[i]
	}
	return s // they follow each other in a circle, so none explains the rest
}

// followers returns the results that each root explains.
func (o overview) followers() map[*outcome]overview {
	found := map[*outcome]overview{}
	for _, s := range o {
		if root := o.root(s); root != s {
			found[root] = append(found[root], s)
		}
	}
	return found
}

// byTopic returns the results of each topic, the topics in the order of topicWords.
// Results come as probes end, which differs from run to run.
func (o overview) byTopic() []overview {
	var topics []overview
	for _, s := range o {
		i := slices.IndexFunc(topics, func(topic overview) bool { return topic[0].topic == s.topic })
		if i < 0 {
			topics = append(topics, overview{s})
		} else {
			topics[i] = append(topics[i], s)
		}
	}
	slices.SortStableFunc(topics, func(a, b overview) int { return topicRank(a[0].topic) - topicRank(b[0].topic) })
	return topics
}

// having returns the results that have one of the statuses.
func (o overview) having(statuses ...string) overview {
	return slices.DeleteFunc(slices.Clone(o), func(s *outcome) bool { return !slices.Contains(statuses, s.Status) })
}

// blocked reports whether a failure, such as the control's, kept everything else
// from being tried. To count what was skipped would then tell nothing.
func (o overview) blocked() bool {
	keptBack := func(s *outcome) bool { return s.Status == record.Skip && s.gap == record.Undecided }
	others := slices.DeleteFunc(slices.Clone(o), keptBack)
	return len(others) < len(o) && len(others) > 0 && len(others.having(record.Fail)) == len(others)
}

func (o overview) ids() string {
	var ids []string
	for _, s := range o {
		ids = append(ids, s.ID)
	}
	return strings.Join(ids, ", ")
}

// counts says how many have each status, as in "5 passed, 1 failed".
func (o overview) counts() string {
	var n record.Results
	for _, s := range o {
		n.Add(s.Status)
	}
	return resultCounts(n)
}

func resultCounts(n record.Results) string {
	return counted(n.Pass, "passed", n.Fail, "failed", n.Warn, "warned", n.Unverified, "unverified", n.Skip, "skipped")
}
