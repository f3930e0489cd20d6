package check

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func longScenario(steps int, extra string) string {
	var b strings.Builder
	b.WriteString("steps:\n")
	for i := range steps {
		fmt.Fprintf(&b, "- { send: card.updated, as: e%d, %s expect: { handled: 1, state: e%[1]d } }\n", i, extra)
	}
	return b.String()
}

func TestALongScenarioReadsItsSourcesInLinearMeasure(t *testing.T) {
	t.Parallel()
	for kind, scenario := range map[string]func(steps int) string{
		"one card":   func(steps int) string { return longScenario(steps, "") },
		"many cards": func(steps int) string { return longScenario(steps, "card: new,") },
		"newest": func(steps int) string {
			return "steps:\n" + strings.Repeat("- { send: card.updated, expect: { state: newest } }\n", steps)
		},
	} {
		bytesRead := func(steps int) (n int) {
			r := newRig(t)
			for source, read := range map[*subject.Source]func() string{&r.Subject.Handled: r.receiver.Handled, &r.Subject.State: r.receiver.State} {
				last := ""
				*source = subject.TextSource(func() string {
					shown := read()
					if shown != last { // how often one wait polls depends on the machine
						n, last = n+len(shown), shown
					}
					return shown
				})
			}
			if result := r.run(scenario(steps)); result.Status != record.Pass {
				t.Fatalf("%+v", result)
			}
			return n
		}
		if short, long := bytesRead(200), bytesRead(600); long > 4*short {
			t.Errorf("%q: %d bytes for 200 steps, %d for 600", kind, short, long)
		}
	}
}

func TestALongScenarioStillSeesALateFault(t *testing.T) {
	t.Parallel()
	for flaw, last := range map[string]string{
		"no-dedupe":       "- { redeliver: e120, expect: { handled: 1 } }",
		"last-write-wins": "- { request: old, expect: { state: new } }",
	} {
		source := longScenario(150, "") + "- { create: card.updated, as: old }\n- { send: card.updated, as: new, expect: { state: new } }\n" + last
		if result := newRig(t, flaw).run(source); result.Status != record.Fail || result.Findings[0].Line != 154 {
			t.Errorf("%s: %+v", flaw, result)
		}
	}
}

func TestNewestStillSeesAnOldEventThatComesLate(t *testing.T) {
	t.Parallel()
	source := `steps:
- { create: card.updated, as: old }
- { send: card.updated, expect: { state: newest } }
- { request: old, expect: { state: newest } }`
	if result := newRig(t, "last-write-wins").run(source); result.Status != record.Fail || result.Findings[0].Line != 4 {
		t.Errorf("%+v", result)
	}
}

func TestNewestSeesAnEarlierCardGoBack(t *testing.T) {
	t.Parallel()
	source := `steps:
- { create: card.updated, card: a, as: old }
- { send: card.updated, card: a, expect: { state: newest } }
- { send: card.updated, card: new, expect: { state: newest } }
- { request: old }
- { send: card.updated, card: new, expect: { state: newest } }`
	if result := newRig(t, "last-write-wins").run(source); result.Status != record.Fail || result.Findings[0].Line != 6 {
		t.Errorf("%+v", result)
	}
}

func TestTitlesAreComparedInThousandsOfEvents(t *testing.T) {
	t.Parallel()
	if result := newRig(t).run("steps: [{ send: card.updated, count: 2100, expect: { intact: true } }]"); result.Status != record.Pass {
		t.Errorf("%+v", result)
	}
}

func TestAStateThatTheSentinelOvertookIsAwaited(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Settle, r.Subject.Handled = 10*time.Second, nil
	var first string
	var since time.Time
	// The card's line lags behind the others, as with one slow worker of several.
	r.Subject.State = subject.TextSource(func() string {
		now := r.receiver.State()
		if first == "" {
			first, since = now, time.Now()
		}
		if latest := r.attempts[len(r.attempts)-1]; latest.Injected == record.ByControl && time.Since(since) < 2*time.Second {
			return first + latest.EventID
		}
		return now
	})
	if result := r.run(strings.ReplaceAll(longScenario(2, ""), "handled: 1,", "")); result.Status != record.Pass {
		t.Errorf("%+v", result)
	}
}

func BenchmarkRunObserved(b *testing.B) {
	for _, steps := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(steps, " steps"), func(b *testing.B) {
			for b.Loop() {
				if result := newRig(b).run(longScenario(steps, "")); result.Status != record.Pass {
					b.Fatal(result)
				}
			}
		})
	}
}
