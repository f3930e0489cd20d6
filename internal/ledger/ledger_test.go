package ledger

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

func queue(scenario string, id int64, event string) record.Record {
	return &record.Delivery{WebhookID: scenario, DeliveryID: id, EventID: event, State: record.Pending}
}

func try(scenario string, id int64, event, outcome string) record.Record {
	return &record.Attempt{WebhookID: scenario, Scenario: scenario, DeliveryID: id, EventID: event, Outcome: outcome}
}

func fault(scenario, event string) record.Record {
	return &record.Fault{Change: record.Fired, Scenario: scenario, EventID: event}
}

func call(events ...string) record.Record { return &record.Call{EventIDs: events} }

func TestIncidentsFindTheirPlace(t *testing.T) {
	killed := &record.Process{Change: record.Killed}
	for name, c := range map[string]struct {
		records []record.Record
		want    []string
	}{
		"a fault comes before the attempt that it strikes, and takes the kill with it": {
			[]record.Record{try("a", 1, "x", record.Succeeded), queue("a", 2, "y"), fault("a", "y"), killed, try("a", 2, "y", record.Retry), killed, try("a", 2, "y", record.Succeeded)},
			[]string{"succeeded", "fault process retry process succeeded"},
		},
		"a kill between two deliveries shows on both": {
			[]record.Record{try("a", 1, "x", record.Succeeded), killed, try("b", 2, "y", record.Succeeded), try("a", 3, "z", record.Succeeded), try("a", 4, "w", record.Succeeded)},
			[]string{"succeeded process", "succeeded", "process succeeded", "succeeded"},
		},
		"a kill that was aimed at a delivery's answer is that delivery's alone": {
			[]record.Record{try("a", 1, "x", record.Succeeded), fault("a", "x"), killed, try("a", 2, "y", record.Succeeded)},
			[]string{"succeeded fault process", "succeeded"},
		},
		"a progress record says whose turn it is": {
			[]record.Record{try("a", 1, "x", record.Succeeded), try("b", 2, "y", record.Succeeded), &record.Progress{Scenario: "a"}, killed},
			[]string{"succeeded process", "succeeded"},
		},
		"a late call goes to each event that it names": {
			[]record.Record{try("a", 1, "x", record.Succeeded), try("a", 2, "y", record.Succeeded), try("b", 3, "z", record.Succeeded), call("x", "y")},
			[]string{"succeeded call", "succeeded call", "succeeded"},
		},
		"a call during an extra request is that request's alone": {
			[]record.Record{try("a", 1, "x", record.Right), call("y"), try("b", 2, "y", record.Right), try("a", 3, "z", record.Right)},
			[]string{"right", "call right", "right"},
		},
		"a call goes to the delivery being tried, and not to a redelivery behind it": {
			[]record.Record{queue("a", 1, "x"), queue("a", 2, "x"), call("x"), try("a", 1, "x", record.Succeeded)},
			[]string{"call succeeded", ""},
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := New()
			l.Add(&record.Webhook{WebhookID: "a", Scenario: "a"})
			for _, r := range c.records {
				l.Add(r)
			}
			var got []string
			for _, d := range l.Deliveries {
				var words []string
				for a, incident := range d.Timeline() {
					if a != nil {
						words = append(words, a.Outcome)
					} else {
						words = append(words, incident.Record.Kind())
					}
				}
				got = append(got, strings.Join(words, " "))
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAStoredAttemptKeepsEveryField(t *testing.T) {
	const stored = `{"ended":1800000000,"elapsed_s":60,"status":429,"error":"e","duration_ms":1.5,"outcome":"retry","wait_s":9,` +
		`"nominal_s":5,"jittered_s":4,"retry_after_s":9,"injected":"reorder","failures":2,"text":"slow down"}`
	var a Attempt
	var before, after map[string]any
	if err := json.Unmarshal([]byte(stored), &a); err != nil {
		t.Fatal(err)
	}
	again, _ := json.Marshal(a)
	_ = json.Unmarshal([]byte(stored), &before)
	_ = json.Unmarshal(again, &after)
	if len(before) == 0 || fmt.Sprint(before) != fmt.Sprint(after) {
		t.Errorf("it is stored again as %s", again)
	}
}
