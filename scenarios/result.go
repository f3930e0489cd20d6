package scenarios

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// report turns a trial into a result.
func (r *Runner) report(t *trial) {
	sc := t.sc
	result := &record.Result{
		ID: sc.ID, Status: record.Pass, Name: sc.Name, File: sc.File, Advised: sc.Advised, Known: r.Known[sc],
		Rule: sc.Rule, DurationMS: float64(t.took.Microseconds()) / 1000, Output: t.lastWords,
	}
	for _, f := range t.findings {
		result.Findings = append(result.Findings, f.Finding)
	}
	if worst := t.worst(); worst != nil {
		result.Status, result.Cause, result.Fix = worst.Status, worst.cause, worst.fix
		result.Needs = t.missingFlags()
		r.partial = r.partial || slices.ContainsFunc(t.findings, func(f finding) bool { return f.Status == record.Unverified })
		switch flags := strings.Join(result.Needs, " and "); {
		case r.roots[worst.root] != nil:
			root := r.roots[worst.root]
			result.Follows, result.Cause, result.Fix, result.Cost = root.ID, "It follows from "+root.ID+". "+root.Cause, root.Fix, sc.Cost
		case worst.Status != record.Unverified:
			result.Cause = cmp.Or(result.Cause, "Expected "+worst.Expected+"; got "+worst.Actual+".")
			result.Cost = cmp.Or(worst.cost, sc.Cost)
		case result.Cause == "":
			result.Cause, result.Fix = "Part of it cannot be observed without "+flags+".", "Run it with "+flags+"."
		}
	}
	if t.skipped != "" && !t.failed() {
		result.Status, result.Cause, result.Fix, result.Cost, result.Needs, result.Findings = record.Skip, t.skipped, "", "", nil, nil
	}
	// Only the plainest forgery shows that nothing is verified.
	if worst := t.worst(); sc.File == "" && worst != nil && worst.root == sc.ID && (sc.ID != rootForgeries || worst.Line <= sc.steps[0].expects[0].line) {
		r.roots[sc.ID] = result
	}
	r.grade(result, slices.ContainsFunc(t.findings, func(f finding) bool { return f.grave }))
	if r.Repeat != nil && result.Status != record.Pass && result.Status != record.Skip {
		result.Repeat = r.hide(r.Repeat(sc))
	}
	for _, flag := range result.Needs {
		if result.Status != record.Fail && !slices.Contains(r.needs, flag) {
			r.needs = append(r.needs, flag)
		}
	}
	r.results.Add(result.Status)
	r.engine.Emit(result)
}

// grade applies advised, --strict and --known-failure.
func (r *Runner) grade(result *record.Result, grave bool) {
	switch {
	case result.Known && result.Status == record.Pass:
		result.Status, result.Cause, result.Fix = record.Fail, "It passes, and is listed as a known failure.", "Remove it from --known-failure."
	case result.Status != record.Fail && result.Status != record.Warn:
	case result.Known, result.Advised && !r.Strict && !grave:
		result.Status = record.Warn
	case r.Strict:
		result.Status = record.Fail
	}
}

// missingFlags lists the flags that would verify the rest of the trial.
func (t *trial) missingFlags() []string {
	given := map[string]bool{flagHandled: t.Handled != nil, flagState: t.State != nil, flagExec: t.Process != nil, flagReconcile: t.Reconcile != nil}
	flags := slices.DeleteFunc(t.sc.Needs(), func(flag string) bool { return given[flag] })
	for _, f := range t.findings {
		if f.needs != "" && !slices.Contains(flags, f.needs) {
			flags = append(flags, f.needs)
		}
	}
	return flags
}

func (r *Runner) skipAll(all []*Scenario, why string) {
	for _, sc := range all {
		t := r.newTrial(sc)
		t.skipped, r.partial = why, true
		r.report(t)
	}
}
