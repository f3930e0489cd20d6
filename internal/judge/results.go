package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

var gravity = map[string]int{record.Fail: 0, record.Warn: 1, record.Unverified: 2}

// Result grades a trial. It counts towards the verdict, and later results can follow
// from it, only once it has come back as a record.
func (j *Judge) Result(trial int) *record.Result {
	t := j.trials[trial]
	sc := t.scenario
	result := &record.Result{
		ID: sc.ID, Name: sc.Name, File: sc.File, Rule: sc.Rule, Trial: trial,
		Status: record.Pass, Advised: sc.Advised, Known: t.known,
	}
	findings := j.news(t)
	switch {
	case t.skip != nil:
		result.Status, result.Cause, result.Gap = record.Skip, t.skip.Why, t.skip.Gap
		return result
	case sc.Optional && len(findings) == 1 && findings[0].problem == diagnosis.PassedOver:
		result.Status, result.Cause = record.Skip, findings[0].Cause
		return result
	}
	for _, f := range findings {
		f.Problem = string(f.problem)
		result.Findings = append(result.Findings, f.Finding)
		if f.Status == record.Unverified && result.Gap != record.Undecided {
			result.Gap = cmp.Or(f.gap, record.Undecided)
		}
	}
	if len(findings) > 0 {
		j.explain(result, sc, findings[0])
	}
	if d := t.diagnosis; d != nil {
		result.Cause, result.Fix, result.Output = d.Cause, d.Fix, cmp.Or(d.Output, result.Output)
	}
	j.applyLevel(result, slices.ContainsFunc(findings, func(f finding) bool { return f.grave }))
	return result
}

// news returns a trial's findings, the worst first. A focused scenario does not
// repeat a habit of the receiver that an earlier result has reported.
func (j *Judge) news(t *trial) []finding {
	var news []finding
	for _, f := range t.findings {
		// A receiver that has stopped leaves much unseen, which is no news beside that.
		if t.has(diagnosis.NeverResumes) && f.Status == record.Unverified {
			continue
		}
		f = j.weigh(t, f)
		if !t.scenario.Focused || f.problem.Reach() != diagnosis.Habit || !j.totals.has(f.problem) {
			news = append(news, f)
		}
	}
	// A process that ends matters less than anything that has become of an event.
	ended := map[diagnosis.Problem]int{diagnosis.EndsOnError: 1}
	slices.SortStableFunc(news, func(a, b finding) int {
		return cmp.Or(gravity[a.Status]-gravity[b.Status], ended[a.problem]-ended[b.problem])
	})
	return news
}

// explain gives a result the status and the words of its worst finding.
func (j *Judge) explain(result *record.Result, sc *scenarios.Scenario, worst finding) {
	result.Status, result.Cause, result.Fix = worst.Status, worst.Cause, worst.Fix
	result.Output, result.Reproduce = worst.output, worst.reproduce
	if slices.ContainsFunc(result.Findings, func(f record.Finding) bool { return f.Needs != "" }) {
		result.Needs = j.missingFlags(sc, result.Findings)
	}
	if worst.problem == diagnosis.LacksFlag {
		advice := worst.problem.Explain(strings.Join(result.Needs, " and "))
		result.Cause, result.Fix = advice.Cause, advice.Fix
		return
	}
	if worst.Status != record.Unverified {
		result.Cause = cmp.Or(result.Cause, "Expected "+worst.Expected+"; got "+worst.Actual+".")
		result.Cost = cmp.Or(worst.Cost, sc.Cost)
	}
	if from := j.rootOf(sc, worst); from != nil {
		result.Follows, result.Fix = from.ID, from.Fix
		result.Cause = "It follows from " + from.ID + ". " + from.Cause
	}
}

// rootOf returns the earlier result that has the same cause as a finding, if any has.
func (j *Judge) rootOf(sc *scenarios.Scenario, f finding) *record.Result {
	for _, r := range j.totals.findings {
		listed := slices.Contains(sc.Follows, r.ID) && !j.standsAlone(r)
		shared := sc.Focused && (f.general || f.problem.Reach() == diagnosis.Shared)
		// Two sources, or two variables, are two causes.
		if shared && f.Status == record.Unverified {
			shared = r.Cause == f.Cause
		}
		// The stores may show one cause behind losses that came about in different ways.
		isSameLoss := sc.Focused && f.missing && r.Cause == f.Cause
		// A receiver that forgets its ids also repeats what Sursa sends again after a fault.
		isSameRepeat := listed && problemOf(r) == diagnosis.Repeated && slices.Contains(reviewed[scenarios.NoRepeats], f.problem)
		if (problemOf(r) == f.problem && (listed || shared) || isSameLoss || isSameRepeat) && !r.Known {
			return j.totals.origin(r)
		}
	}
	return nil
}

// standsAlone reports whether a result failed at a step that explains no other scenario.
func (j *Judge) standsAlone(r *record.Result) bool {
	t := j.trials[r.Trial]
	if t == nil {
		return false
	}
	i := slices.IndexFunc(t.findings, is(problemOf(r)))
	return i >= 0 && t.findings[i].step != nil && t.findings[i].step.Alone
}

// problemOf returns the problem of a result's worst finding.
func problemOf(r *record.Result) diagnosis.Problem { return diagnosis.Problem(r.Findings[0].Problem) }

// applyLevel applies advised, --strict and --known-failure.
func (j *Judge) applyLevel(result *record.Result, grave bool) {
	switch {
	case result.Known && result.Status == record.Pass:
		result.Status, result.Cause, result.Fix = record.Fail, "It passes, and is listed as a known failure.", "Remove it from --known-failure."
	case result.Status != record.Fail && result.Status != record.Warn:
	case result.Known, result.Advised && !j.settings.Strict && !grave:
		result.Status = record.Warn
	case j.settings.Strict:
		result.Status = record.Fail
	}
}

// missingFlags lists the flags that would verify the rest of a scenario.
func (j *Judge) missingFlags(sc *scenarios.Scenario, findings []record.Finding) []string {
	var flags []string
	for _, need := range j.Lacks(sc.Uses()) {
		flags = appendNew(flags, need.Flag())
	}
	for _, f := range findings {
		flags = appendNew(flags, f.Needs)
	}
	return flags
}
