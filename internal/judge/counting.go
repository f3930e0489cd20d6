package judge

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// effects returns the calls for an event that a service took, or all if service is
// empty. Those that share an Idempotency-Key count once.
func (w *work) effects(service string) []*record.Call {
	var effects []*record.Call
	for _, c := range w.calls {
		repeats := func(other *record.Call) bool {
			return c.Key != "" && c.Key == other.Key && c.Service == other.Service
		}
		if (service == "" || c.Service == service) && !slices.ContainsFunc(effects, repeats) {
			effects = append(effects, c)
		}
	}
	return effects
}

// times returns how often a source shows that an event was handled.
func (j *Judge) times(e *event, source string) int {
	byID := e.work.count(true) > 0
	count := func(e *event) int {
		if source == record.SourceHandled {
			return e.work.count(byID)
		}
		return len(e.work.effects(source))
	}
	n := count(e)
	if n == 0 {
		return 0
	}
	once := j.settings.Once
	if once == 0 || source != record.SourceHandled {
		once = j.sources.once(count)
	}
	return (n + once - 1) / once
}

// once returns how many appearances mean one handling. It takes the fewer of two
// controls', since the newest event may stand in one more place, as "last seen".
func (s *sources) once(count func(*event) int) int {
	once := 0
	for _, control := range []*event{s.firstControl, s.lastSentinel} {
		if control == nil {
			continue
		}
		if n := count(control); n > 0 && (once == 0 || n < once) {
			once = n
		}
	}
	return max(once, 1)
}

// mostTimes returns how often an event was handled, by the source that shows it most.
func (j *Judge) mostTimes(e *event) int {
	most := 0
	for _, source := range j.settings.Sources {
		most = max(most, j.times(e, source))
	}
	return most
}

// missingFrom returns a source that should show an event's work and does not, or "".
// A receiver may call a service for some events only, so any source will do, but
// an event that met a fault must show wherever a control like it does.
func (j *Judge) missingFrom(e *event) string {
	if j.mostTimes(e) == 0 {
		return j.settings.Sources[0]
	}
	control := j.sources.firstControl
	if !e.disturbed || control == nil || control.EventType != e.EventType || e.rank > 0 {
		return ""
	}
	for _, source := range j.settings.Sources {
		if j.times(control, source) > 0 && j.times(e, source) == 0 {
			return source
		}
	}
	return ""
}
