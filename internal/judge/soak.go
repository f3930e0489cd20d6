package judge

// Trace is how the sources show an event.
type Trace struct {
	// Times is how often it shows as handled.
	Times int
	// Held is set if --state shows it as its card's current event.
	Held bool
}

// Traces returns, for each step of the latest trial, how the last event that it made shows.
func (j *Judge) Traces() map[int]Trace {
	traces := map[int]Trace{}
	for _, e := range j.current.events {
		traces[e.Step] = Trace{Times: j.mostTimes(e), Held: held{}.test(j, e) == Met}
	}
	return traces
}
