package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// root is a result that later ones may follow from.
type root struct {
	result  *record.Result
	problem diagnosis.Problem
	// alone is set if it explains no other probe that lists it.
	alone bool
}

// Result grades a trial, and counts it towards the verdict. A result can follow
// only from an earlier one.
func (j *Judge) Result(trial int) *record.Result {
	t := j.trials[trial]
	return j.grade(t.scenario, t.findings)
}

// Lacking is the result of a scenario that was not played for want of flags.
func (j *Judge) Lacking(sc *scenarios.Scenario, needs []scenarios.Need) *record.Result {
	var findings []finding
	for _, need := range needs {
		findings = append(findings, lacking(need, cmp.Or(sc.Name, sc.ID)))
	}
	return j.grade(sc, findings)
}

// NotStarted is the result of the scenario for which the receiver did not start.
func (j *Judge) NotStarted(sc *scenarios.Scenario) *record.Result {
	return j.grade(sc, []finding{notStarted(j.health.notStarted)})
}

// Skip says why a scenario was not played.
type Skip int

// The reasons for a skip, by what each does to the verdict.
const (
	// NotMeant: it is not meant for this receiver, and nothing is missing.
	NotMeant Skip = iota
	// Pointless: it could show nothing, which leaves the run partly verified.
	Pointless
	// Blocked: the receiver could not be tested any further.
	Blocked
)

// Skipped is the result of a scenario that was not played.
func (j *Judge) Skipped(sc *scenarios.Scenario, kind Skip, why string) *record.Result {
	result := j.newResult(sc)
	result.Status, result.Cause = record.Skip, why
	j.tally.partial = j.tally.partial || kind == Pointless
	j.tally.undecided = j.tally.undecided || kind == Blocked
	j.tally.results.Add(result.Status)
	return result
}

func (j *Judge) newResult(sc *scenarios.Scenario) *record.Result {
	return &record.Result{
		ID: sc.ID, Name: sc.Name, File: sc.File, Rule: sc.Rule,
		Status: record.Pass, Advised: sc.Advised, Known: j.Known[sc],
	}
}

var gravity = map[string]int{record.Fail: 0, record.Warn: 1, record.Unverified: 2}

func (j *Judge) grade(sc *scenarios.Scenario, findings []finding) *record.Result {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f finding) bool {
		return j.Probing && f.problem.Reach() == diagnosis.Habit && j.tally.habits[f.problem]
	})
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(gravity[a.Status], gravity[b.Status]) })
	if j.Probing && len(findings) == 1 && findings[0].problem == diagnosis.PassedOver {
		return j.Skipped(sc, NotMeant, findings[0].Cause)
	}
	result := j.newResult(sc)
	for _, f := range findings {
		f.Problem = string(f.problem)
		result.Findings = append(result.Findings, f.Finding)
		j.tally.count(f)
	}
	if len(findings) > 0 {
		j.explain(result, sc, findings[0])
	}
	j.applyLevel(result, slices.ContainsFunc(findings, func(f finding) bool { return f.grave }))
	j.tally.add(result)
	return result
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
	if !j.Probing {
		return
	}
	if from := j.rootOf(sc, worst); from != nil {
		result.Follows, result.Fix = from.ID, from.Fix
		result.Cause = "It follows from " + from.ID + ". " + from.Cause
	}
	j.tally.roots = append(j.tally.roots, root{result, worst.problem, worst.step != nil && worst.step.Alone})
}

// rootOf returns the earlier result that has the same cause as a finding, if any has.
func (j *Judge) rootOf(sc *scenarios.Scenario, f finding) *record.Result {
	for _, r := range j.tally.roots {
		listed := slices.Contains(sc.Follows, r.result.ID) && !r.alone
		shared := f.general || f.problem.Reach() == diagnosis.Shared
		// Two sources, or two variables, are two causes.
		if shared && f.Status == record.Unverified {
			shared = r.result.Cause == f.Cause
		}
		if r.problem == f.problem && (listed || shared) && !r.result.Known {
			return j.tally.origin(r.result)
		}
	}
	return nil
}

// applyLevel applies advised, --strict and --known-failure.
func (j *Judge) applyLevel(result *record.Result, grave bool) {
	switch {
	case result.Known && result.Status == record.Pass:
		result.Status, result.Cause, result.Fix = record.Fail, "It passes, and is listed as a known failure.", "Remove it from --known-failure."
	case result.Status != record.Fail && result.Status != record.Warn:
	case result.Known, result.Advised && !j.Strict && !grave:
		result.Status = record.Warn
	case j.Strict:
		result.Status = record.Fail
	}
}

// missingFlags lists the flags that would verify the rest of a scenario.
func (j *Judge) missingFlags(sc *scenarios.Scenario, findings []record.Finding) []string {
	var flags []string
	add := func(flag string) {
		if flag != "" && !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	for _, need := range sc.Uses() {
		if !j.Has[need] {
			add(need.Flag())
		}
	}
	for _, f := range findings {
		add(f.Needs)
	}
	return flags
}
