package scenarios

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// TestMain fixes the seed of the property tests; -rapid.seed chooses another.
func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// sameMeaning passes over where and how a thing was spelt.
var sameMeaning = cmp.Options{
	cmpopts.IgnoreFields(Scenario{}, "File", "Source"),
	cmpopts.IgnoreFields(Step{}, "Line"),
	cmpopts.IgnoreFields(Expectation{}, "Line"),
	cmpopts.IgnoreFields(Span{}, "Words"),
	cmp.Transformer("body", func(t *fixtures.Template) string {
		return t.Event("evt_1", "card_1", time.Unix(1, 0)).Body(1, false)
	}),
}

func TestShippedFilesSurviveWriting(t *testing.T) {
	for file, source := range shipped(t) {
		sc := parse(t, string(source))
		if diff := cmp.Diff(sc, parse(t, string(sc.YAML())), sameMeaning); diff != "" {
			t.Errorf("%s: %s", file, diff)
		}
	}
}

func TestAHandBuiltScenarioIsWrittenBriefly(t *testing.T) {
	sc := &Scenario{
		Comment: "Found by seed 7.\r\n\nsteps: x", Name: "Lost: one event", Invariants: true,
		Steps: []*Step{
			{Action: Send, Events: []string{"card.published"}, As: "a", Fault: &Fault{Do: []string{FaultKill}, At: AtAnswer}},
			{Action: Restart, Gently: true},
			{Action: API, Answers: []sender.Answer{{Status: 500}, {Status: 429, RetryAfter: 2 * time.Second}}, Page: 2},
			{Action: Sleep, Length: 1250 * time.Millisecond},
			{Action: Request, Of: "a", Tamper: Tamper{Shift: -time.Minute}, Expect: []*Expectation{
				{Status: Statuses{"2xx"}, Implied: true},
				{Handled: new(1), StateIs: StateNewest},
			}},
		},
	}
	const want = `# Found by seed 7.
#
# steps: x
name: "Lost: one event"
invariants: true
steps:
  - send: card.published
    as: a
    fault: { do: kill }
  - restart: { signal: term }
  - api: { answers: [500, 429:2s], page: 2 }
  - sleep: 1.25s
  - request: a
    timestamp: -1m
    expect: { handled: 1, state: newest }
`
	if got := string(sc.YAML()); got != want {
		t.Errorf("got\n%s", got)
	}
	parse(t, want)
}

// drawing makes scenarios that are valid, with none of their derived fields.
type drawing struct {
	*rapid.T
	// sent has the names of the sends so far.
	sent    []string
	created int
}

func pick[V any](d *drawing, choices ...V) V { return rapid.SampledFrom(choices).Draw(d.T, "choice") }

// maybe returns one of choices, or more often the zero value.
func maybe[V any](d *drawing, choices ...V) (zero V) {
	if pick(d, false, false, true) {
		return pick(d, choices...)
	}
	return zero
}

func (d *drawing) text() string {
	return maybe(d, strings.TrimSpace(rapid.String().Draw(d.T, "text")), "yes", "12", "a: b # c", "null")
}

func (d *drawing) length(most time.Duration) time.Duration {
	unit := pick(d, time.Nanosecond, time.Millisecond, time.Second, time.Minute)
	return time.Duration(rapid.Int64Range(0, int64(most/unit)).Draw(d.T, "length")) * unit
}

func (d *drawing) scenario() *Scenario {
	sc := &Scenario{
		ID: d.text(), Name: d.text(), Description: d.text(), Rule: d.text(), Cause: d.text(), Fix: d.text(), Cost: d.text(),
		Advised: maybe(d, true), Plain: maybe(d, true), Invariants: maybe(d, true), Control: maybe(d, true), Suspect: maybe(d, true),
		OnlyWith: maybe(d, "thin"), Needs: maybe(d, allNeeds, allNeeds[:1]), Stage: maybe(d, 2), Order: maybe(d, 30),
		Follows: maybe(d, []string{"a/b", "c/d"}), Requires: maybe(d, []string{"a/b"}),
		Webhooks: pick(d, defaultWebhooks(), []Webhook{
			{Name: "main", Path: "/a?b=c", Events: []string{"*", "card.*"}, Payload: "thin", OtherSecret: true}, {Name: "2"},
		}),
	}
	sc.Steps = []*Step{{Action: Send, Events: []string{"default"}, Count: 1, As: "first"}}
	d.sent = []string{"first"}
	for range pick(d, 1, 3, 6) {
		sc.Steps = append(sc.Steps, d.step())
	}
	return sc
}

func (d *drawing) step() *Step {
	s := &Step{
		Action: Action(pick(d, append(actionKeys.names(), "send", "send", "request", "request")...)), Count: 1,
		Say: d.text(), Cause: d.text(), Fix: d.text(), To: maybe(d, []string{"main"}), Needs: maybe(d, allNeeds[2:4]), Alone: maybe(d, true),
	}
	answers := maybe(d, []sender.Answer{{Status: 500}, {Status: 429, RetryAfter: d.length(time.Hour)}})
	switch s.Action {
	case Send:
		d.send(s)
	case Request:
		d.request(s)
	case Create:
		d.newEvents(s)
		d.created++
		s.As = fmt.Sprint("made", d.created)
	case Redeliver, Delete:
		s.Of = pick(d, d.sent...)
	case Outage, Advance, Sleep:
		s.Length = d.length(time.Hour)
	case Elapse:
		s.Length = time.Second + d.length(maxElapse-time.Second)
	case Rotate:
		s.Length, s.ToReceiver = pick(d, sender.DefaultOverlap, d.length(sender.MaxOverlap)), maybe(d, true)
	case Answers:
		s.Answers = answers
	case API:
		s.Answers, s.Page = answers, maybe(d, 2)
	case Resume:
		s.NoWait = maybe(d, true)
	case Restart:
		s.Worker, s.Gently, s.Secret = maybe(d, 1, 2), maybe(d, true), maybe(d, "unset", "empty")
	case Break, Mend, Hook:
		s.Name = "DB" + d.text()
	}
	first := maybe(d, true)
	for _, advised := range pick(d, nil, []bool{first}, []bool{first, first, !first}) {
		s.Expect = append(s.Expect, d.expectation(s, advised))
	}
	return s
}

func (d *drawing) newEvents(s *Step) {
	s.Events = pick(d, []string{"default"}, []string{"Card.Updated", "every"})
	s.Pad, s.Gap, s.Age = maybe(d, 100, 2048), maybe(d, 3), maybe(d, new(d.length(100*time.Hour)))
	s.SameSecond = maybe(d, d.sent...)
	switch pick(d, "card", "count", "after", "vary") {
	case "card":
		s.Card, s.SameData = maybe(d, NewCard, "7"), maybe(d, d.sent...)
	case "count":
		s.Count = 3
	case "after":
		s.After = "card.published"
	case "vary":
		s.Events, s.Vary = s.Events[:1], pick(d, fixtures.Ways(), []string{"null"})
	}
	values := []string{fixtures.Quote(d.text()), `1.50`, `null`, `{"a":[1,{"b":"007"}],"c":{}}`}
	s.Changes = append(s.Changes, maybe(d, []Change{{Path: "title", JSON: values[0]}, {Path: "data.x", JSON: pick(d, values...)}})...)
	s.Changes = append(s.Changes, maybe(d, []Change{{Path: "trace", JSON: pick(d, values...), Add: true}})...)
	s.Changes = append(s.Changes, maybe(d, []Change{{Path: "data.x", JSON: pick(d, `"\u00e9"`, `[1, 2]`, `3`)}})...)
}

func (d *drawing) send(s *Step) {
	s.Fault = maybe(d,
		&Fault{Do: []string{"cut", "down"}, At: pick(d, AtStart, AtEvery, "3"), In: maybe(d, "DATABASE_URL")},
		&Fault{Do: []string{"kill"}, At: pick(d, AtAnswer, AtEvery, "3", "2ms")},
		&Fault{Do: []string{"503", "429:1s", "close", "hold"}})
	if s.Fault != nil {
		s.Events = []string{"default"}
		return
	}
	d.newEvents(s)
	s.Lost, s.NoWait = maybe(d, true), maybe(d, true)
	if !s.Lost {
		s.Inject = maybe(d, sender.Injections{"duplicate": 1, "stale": rapid.Float64Range(0, 1).Draw(d.T, "share")})
		s.As = fmt.Sprint("sent", len(d.sent))
		d.sent = append(d.sent, s.As)
	}
}

func (d *drawing) request(s *Step) {
	s.Of = maybe(d, d.sent...)
	if s.Of == "" {
		d.newEvents(s)
	}
	s.EveryOrder = maybe(d, true)
	s.Tamper = pick(d, Tamper{}, Tamper{Shift: d.length(time.Hour) - 30*time.Minute}, Tamper{Milliseconds: true}, Tamper{Literal: new(maybe(d, "1e9"))})
	t := &s.Tamper
	t.Standard, t.Legacy = maybe(d, "forged", "first"), maybe(d, "forged", "missing")
	t.Headers, t.Drop = maybe(d, record.Headers{{Name: "A", Value: newID}, {Name: "B"}}), maybe(d, []string{"C"})
	t.HeaderCase, t.Body = maybe(d, "upper"), maybe(d, sortedKeys(bodyKinds)...)
	t.Copies, t.Attempt, t.NewDelivery = maybe(d, 1, 8), maybe(d, 9), maybe(d, true)
}

func (d *drawing) expectation(s *Step, advised bool) *Expectation {
	x := &Expectation{
		Advised: advised, To: s.To, Event: maybe(d, d.sent...), Serving: true,
		Status: maybe(d, Statuses{"204"}, Statuses{"2xx", "refused"}), Statuses: maybe(d, Statuses{"500", "timeout"}),
		Latency: maybe(d, new(d.length(time.Minute))), Webhook: maybe(d, "paused"), Signatures: maybe(d, 2),
		Handled: maybe(d, new(0), new(2), new(AtLeastOnce)), Calls: maybe(d, new(0), new(1)),
		Intact: maybe(d, true), WholeRun: maybe(d, KeptServing, KeptSecret, NoRepeats), State: maybe(d, d.sent...),
	}
	x.IfObserved = x.Handled != nil && *x.Handled == AtLeastOnce && maybe(d, true)
	if x.State == "" {
		x.StateIs = maybe(d, StateNone, StateNewest)
	}
	if x.Event != "" {
		least, most := withJitter(d.length(time.Hour))
		x.Waits = maybe(d, []Span{{Least: least, Most: most}, {Least: least, Most: 2 * time.Hour}})
		x.Delivery, x.Attempts = maybe(d, "none", "pending"), maybe(d, new(0), new(9))
	}
	return x
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	notDerived := cmp.Options{
		sameMeaning,
		cmpopts.IgnoreFields(Step{}, "Stories", "OwnCards"),
		cmpopts.IgnoreFields(Expectation{}, "About"),
		cmpopts.AcyclicTransformer("written", func(all []*Expectation) []*Expectation {
			return slices.DeleteFunc(append([]*Expectation{}, all...), func(x *Expectation) bool { return x.Implied })
		}),
	}
	rapid.Check(t, func(t *rapid.T) {
		built := (&drawing{T: t}).scenario()
		built.Comment = rapid.String().Draw(t, "comment")
		written := built.YAML()
		parsed, err := Library{}.Parse("f.yaml", written)
		if err != nil {
			t.Fatalf("%v in\n%s", err, written)
		}
		built.Comment = ""
		if diff := cmp.Diff(built, parsed, notDerived); diff != "" {
			t.Fatalf("%s\n%s", written, diff)
		}
		again, err := Library{}.Parse("f.yaml", parsed.YAML())
		if diff := cmp.Diff(parsed, again, sameMeaning); err != nil || diff != "" {
			t.Fatalf("%s\n%v %s", parsed.YAML(), err, diff)
		}
	})
}
