package backlog

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// send plays count events, 10 ms apart, of which event i shows i ms after its answer.
func send(m *Meter, count int) {
	m.Add(&record.Progress{Stage: record.Began})
	for i := range count {
		id, answered := fmt.Sprint(i), float64(1000+10*(i+1))
		shown := record.Timed{AtMS: answered + float64(i)}
		m.Add(&record.Event{EventID: id, Trial: 1})
		m.Add(&record.Attempt{EventID: id, Status: 204, DurationMS: 10, Timed: record.Timed{AtMS: answered}})
		m.Add(&record.Call{EventIDs: []string{id}, Status: 503, Timed: record.Timed{AtMS: answered}})
		m.Add(&record.Reading{Shows: map[string]record.Showing{id: {IDs: 1}}, Timed: shown})
		m.Add(&record.Attempt{EventID: id, Status: 204, Timed: record.Timed{AtMS: 9000}})
	}
}

func TestTheLargestBacklogIsMeasured(t *testing.T) {
	var m Meter
	send(&m, Least-1)
	if got := m.Largest(); got != nil {
		t.Errorf("a few events are no backlog: %+v", got)
	}
	send(&m, 100)
	send(&m, 50)
	want := &record.Backlog{
		Events: 100, AcceptedPerS: 100, Handled: 100, DrainedPerS: 91,
		DelayMS: &record.Percentiles{P50: 49, P95: 94, P99: 98, Max: 99},
	}
	if got := m.Largest(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %+v", got, got.DelayMS)
	}
}
