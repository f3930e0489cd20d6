package scenarios

import "slices"

// effect is what an action asks of a run, and does to it.
type effect struct {
	need Need
	// disturbs is set if it may interrupt the receiver's work, or bring an earlier event back.
	disturbs bool
}

// effects lists the actions that have one. The player, the judge and the soak all go by it.
var effects = map[Action]effect{
	Restart:   {need: NeedExec, disturbs: true},
	Reconcile: {need: NeedReconcile, disturbs: true},
	Break:     {need: NeedService, disturbs: true},
	Mend:      {need: NeedService, disturbs: true},
	Hook:      {need: NeedHook, disturbs: true},
	API:       {disturbs: true},
	Elapse:    {disturbs: true},
}

// The hooks that have a meaning of their own.
const (
	HookBreak = "break"
	HookMend  = "mend"
	HookHurry = "hurry"
)

// Disturbs reports whether the step may interrupt the receiver's work on other events.
func (s *Step) Disturbs() bool {
	return effects[s.Action].disturbs || s.Fault != nil || s.Tamper.Body == BodyHalf
}

// Disturbs reports whether any step does, so that the scenario must be played alone.
func (sc *Scenario) Disturbs() bool { return slices.ContainsFunc(sc.Steps, (*Step).Disturbs) }

// Reviews reports whether the scenario expects one of these of the whole run, or
// anything of it if none is given.
func (sc *Scenario) Reviews(what ...WholeRun) bool {
	return slices.ContainsFunc(sc.Steps, func(s *Step) bool {
		return slices.ContainsFunc(s.Expect, func(x *Expectation) bool {
			return x.WholeRun != "" && (len(what) == 0 || slices.Contains(what, x.WholeRun))
		})
	})
}
