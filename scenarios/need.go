package scenarios

import (
	"slices"
)

// Need is something that a flag gives a run.
type Need string

// The needs.
const (
	NeedHandled    Need = "handled"
	NeedState      Need = "state"
	NeedExec       Need = "exec"
	NeedReconcile  Need = "reconcile"
	NeedDependency Need = "dependency"
	// NeedBreakable is met by a dependency, or by the hooks break and mend.
	NeedBreakable Need = "breakable"
	NeedOutbound  Need = "outbound"
	NeedHook      Need = "hook"
	NeedWorker    Need = "worker"
	NeedInstances Need = "instances"
	// NeedURLSafe is met by a secret that has - or _, or by --exec, which can set one.
	NeedURLSafe Need = "base64url"
	// NeedService is met by whatever a step can break: those, or an outbound service.
	NeedService Need = "service"
)

var allNeeds = []Need{
	NeedHandled, NeedState, NeedExec, NeedReconcile, NeedDependency, NeedBreakable, NeedOutbound, NeedHook, NeedWorker, NeedInstances, NeedService, NeedURLSafe,
}

// Flag returns the flag that meets the need.
func (n Need) Flag() string {
	if n == NeedBreakable || n == NeedService {
		return NeedDependency.Flag()
	}
	if n == NeedURLSafe {
		return NeedExec.Flag()
	}
	return "--" + string(n)
}

// Uses lists what a run must have to verify the whole scenario. A step with
// needs of its own adds nothing, since a run that lacks them passes it over.
func (sc *Scenario) Uses() []Need {
	used := slices.Clone(sc.Needs)
	for _, s := range sc.Steps {
		if len(s.Needs) == 0 {
			used = append(used, s.uses()...)
		}
	}
	var inOrder []Need
	for _, need := range allNeeds {
		if slices.Contains(used, need) {
			inOrder = append(inOrder, need)
		}
	}
	return inOrder
}

// ActionNeeds lists what a run must have to act on the step at all.
func (s *Step) ActionNeeds() []Need {
	if s.Secret == SecretURLSafe {
		return []Need{NeedURLSafe}
	}
	var used []Need
	if need := effects[s.Action].need; need != "" {
		used = append(used, need)
	}
	if s.Worker > 0 {
		used = append(used, NeedWorker)
	}
	if s.Rolling {
		used = append(used, NeedInstances)
	}
	if s.Fault != nil {
		used = append(used, s.Fault.uses()...)
	}
	return used
}

func (s *Step) uses() []Need {
	used := s.ActionNeeds()
	for _, x := range s.Expect {
		if x.Handled != nil && !x.IfObserved {
			used = append(used, NeedHandled)
		}
		if x.State != "" || x.StateIs != "" {
			used = append(used, NeedState)
		}
		if x.Calls != nil {
			used = append(used, NeedOutbound)
		}
	}
	return used
}
