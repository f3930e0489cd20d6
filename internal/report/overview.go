package report

import (
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// standing is the part of a result that places it among the others.
type standing struct {
	ID, Status string
	// topic is the first part of a probe's id, and "" for a user's scenario.
	topic   string
	follows string
	// needs lists the flags that would let more of it be tried.
	needs []string
	// lacksOnlyFlags is set if it is unverified for no other reason.
	lacksOnlyFlags bool
}

func standingOf(r *record.Result) *standing {
	s := &standing{ID: oneLine(r.ID), Status: r.Status, follows: oneLine(r.Follows), needs: slices.Clone(r.Needs)}
	if topic, _, ok := strings.Cut(s.ID, "/"); ok && (r.File == "" || r.Saved) {
		s.topic = topic
	}
	otherReason := false
	for _, f := range r.Findings {
		if f.Needs == "" {
			otherReason = true
		} else if !slices.Contains(s.needs, f.Needs) {
			s.needs = append(s.needs, f.Needs)
		}
	}
	s.lacksOnlyFlags = r.Status == record.Unverified && len(s.needs) > 0 && !otherReason
	return s
}

// troubled reports whether there is something to explain, beyond a flag to add.
func (s *standing) troubled() bool {
	return s.Status != record.Pass && s.Status != record.Skip && !s.lacksOnlyFlags
}

// overview is a run's results, in the order in which they came.
type overview []*standing

// root returns the troubled result that explains s, which may be s itself.
func (o overview) root(s *standing) *standing {
	root := s
	for range o {
		if root.follows == "" {
			return root
		}
		i := slices.IndexFunc(o, func(other *standing) bool { return other.ID == root.follows && other.troubled() })
		if i < 0 {
			return root
		}
		root = o[i]
	}
	return s // they follow each other in a circle, so none explains the rest
}

// followers returns the results that each root explains.
func (o overview) followers() map[*standing]overview {
	found := map[*standing]overview{}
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
	return slices.DeleteFunc(slices.Clone(o), func(s *standing) bool { return !slices.Contains(statuses, s.Status) })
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
