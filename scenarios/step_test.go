package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sursa-sim/sursa-sim/sender"
)

// lastStep parses steps that follow a send called a.
func lastStep(t *testing.T, steps ...string) *Step {
	t.Helper()
	sc := parse(t, "steps:\n- {send: default, as: a}\n- "+strings.Join(steps, "\n- "))
	return sc.Steps[len(sc.Steps)-1]
}

func TestSettingsOfSteps(t *testing.T) {
	answers := []sender.Answer{{Status: 500}, {Status: 429, RetryAfter: 2 * time.Second}}
	for source, want := range map[string]Step{
		"restart: true":    {Action: Restart},
		"restart: sigterm": {Action: Restart, Gently: true},
		"restart: worker":  {Action: Restart, Worker: 1},
		"restart: {worker: true, signal: SIGKILL}":             {Action: Restart, Worker: 1},
		"restart: {worker: 2, signal: SIGTERM, secret: empty}": {Action: Restart, Worker: 2, Gently: true, Secret: "empty"},
		"api: []":                                      {Action: API},
		"api: {answers: [500, 429:2s], page: 2}":       {Action: API, Answers: answers, Page: 2},
		"delete: a":                                    {Action: Delete, Of: "a"},
		"break: DB":                                    {Action: Break, Name: "DB"},
		"sleep: 1h":                                    {Action: Sleep, Length: time.Hour},
		"say: one\ttwo":                                {Say: "one\ttwo"},
		"{request: a, order: every}":                   {Action: Request, Of: "a", EveryOrder: true},
		"{send: default, card: NEW}":                   {Action: Send, Card: NewCard, OwnCards: true},
		"{send: default, card: mine}":                  {Action: Send, Card: "mine"},
		"{send: default, fault: {do: [cut, down]}}":    {Action: Send, OwnCards: true, Fault: &Fault{Do: []string{"cut", "down"}, At: AtStart}},
		"{send: default, fault: {do: kill}}":           {Action: Send, OwnCards: true, Fault: &Fault{Do: []string{"kill"}, At: AtAnswer}},
		"{send: default, fault: {do: [hold, 429:1s]}}": {Action: Send, OwnCards: true, Fault: &Fault{Do: []string{"hold", "429:1s"}}},
	} {
		if diff := cmp.Diff(&want, lastStep(t, source), cmpopts.IgnoreFields(Step{}, "Line", "Count", "Events", "Stories", "Expect")); diff != "" {
			t.Errorf("%s: %s", source, diff)
		}
	}
}

func TestStories(t *testing.T) {
	for source, want := range map[string]string{
		"{send: [card.published, card.updated], count: 2}": "[[card.published card.updated]]",
		"test: true": "[[webhook.test]]",
		"request: a": "[]",
		"{send: [card.updated, question.unanswered], after: default, set: {title: T}}": "[[card.published card.updated, titled] [question.unanswered, titled]]",
		"{send: default, vary: [null, empty], set: {data: {card: {id: x, title: ''}, n: null}}}": "[" +
			"[card.published, titled, data.card.title null]]",
		"{request: default, vary: absent, after: card.updated, set: {data: {card: {id: x}, n: 1}}}": "[[card.updated card.published, titled, data.n absent]]",
	} {
		var got [][]string
		for _, story := range lastStep(t, source).Stories {
			var words []string
			for _, d := range story {
				word := d.Template.Type()
				if d.Titled {
					word += ", titled"
				}
				words = append(words, strings.TrimSuffix(word+", "+d.Note, ", "))
			}
			got = append(got, words)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s\n got %v\nwant %s", source, got, want)
		}
	}
}

// A player that put its mark into such a title would undo the variation.
func TestAVariedTitleCountsAsChosen(t *testing.T) {
	for _, story := range lastStep(t, "{send: default, vary: [null, empty, absent]}").Stories {
		d := story[0]
		if d.Titled != strings.HasPrefix(d.Note, "data.card.title ") || d.TitlePath != "data.card.title" {
			t.Errorf("%+v", d)
		}
	}
}

func TestWhatExpectationsAreAbout(t *testing.T) {
	for _, c := range []struct {
		steps []string
		want  Expectation
	}{
		{[]string{"{send: default, wait: false}"}, Expectation{About: 1, Delivery: "succeeded", Implied: true, AtEnd: true}},
		{[]string{"{request: a, signature: forged}"}, Expectation{About: 1, Status: Statuses{"refused"}, Implied: true}},
		{[]string{"send: default", "{delete: a, expect: {state: none}}"}, Expectation{About: 1, StateIs: StateNone}},
		{[]string{"send: default", "{to: main, expect: {event: a, calls: 0}}"}, Expectation{Event: "a", To: []string{"main"}, Calls: new(0)}},
		{[]string{"{send: default, as: newest}", "expect: {state: newest}"}, Expectation{About: 1, State: "newest"}},
		{[]string{"{create: default, expect: {state: none}, as: none}"}, Expectation{About: 1, State: "none"}},
	} {
		if diff := cmp.Diff([]*Expectation{&c.want}, lastStep(t, c.steps...).Expect, sameMeaning); diff != "" {
			t.Errorf("%s: %s", c.steps, diff)
		}
	}
	if x := parse(t, "steps: [expect: {whole_run: serving}]").Steps[0].Expect[0]; x.About != -1 || x.WholeRun != KeptServing {
		t.Errorf("%+v", x)
	}
}

func TestUses(t *testing.T) {
	for step, want := range map[string]string{
		"expect: {handled: if-observed, intact: true}": "[]",
		"expect: {calls: 1, state: none, handled: 0}":  "[handled state outbound]",
		"restart: worker":                                    "[exec worker]",
		"restart: true, needs: exec":                         "[]",
		"break: DB":                                          "[service]",
		"hook: hurry":                                        "[hook]",
		"send: default, fault: {do: down}":                   "[breakable]",
		"send: default, fault: {do: down, at: 2}":            "[dependency]",
		"send: default, fault: {do: [cut, kill], at: every}": "[exec dependency]",
		"send: default, fault: {do: close}":                  "[outbound]",
	} {
		if got := fmt.Sprint(parse(t, "steps:\n- test: true\n- {"+step+"}").Uses()); got != want {
			t.Errorf("%s: got %s, want %s", step, got, want)
		}
	}
	if used := parse(t, "needs: breakable\nsteps: [test: true]").Uses(); len(used) != 1 || used[0].Flag() != "--dependency" {
		t.Error(used)
	}
}

func TestProbesAreOrderedByTheirFiles(t *testing.T) {
	got := idsInOrder(fstest.MapFS{
		"builtin/probes/a/late.yaml":   {Data: []byte("stage: 2")},
		"builtin/probes/a/second.yaml": {Data: []byte("stage: 1\norder: 20")},
		"builtin/probes/c/tied.yaml":   {Data: []byte("stage: 1\norder: 3")},
		"builtin/probes/b/tied.yaml":   {Data: []byte("stage: 1\norder: 3")},
	})
	if want := []string{"b/tied", "c/tied", "a/second", "a/late"}; !slices.Equal(got, want) {
		t.Error(got)
	}
}

func TestProbesNameOnlyProbesThatExist(t *testing.T) {
	probes, err := Library{}.Probes()
	if err != nil || len(probes) == 0 {
		t.Fatal(len(probes), err)
	}
	for _, sc := range probes {
		if _, err := Matching(probes, slices.Concat(sc.Follows, sc.Requires)); err != nil {
			t.Errorf("%s: %v", sc.ID, err)
		}
	}
	if _, err := ProbeSource("../stories/tour"); err == nil {
		t.Error("a story was taken for a probe")
	}
}
