package judge

import (
	"testing"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

func TestTheStateOfANamedEvent(t *testing.T) {
	const (
		scenario = "steps: [{create: default, as: old}, {request: default, as: new}, {request: old, expect: {state: new}}]"
		rest     = "request c.2 204; played; request c.1 204; played; ended; control s 204; "
		sent     = "make c.1; played;" + rest
		archived = "make c.1; played; make c.2 card.archived;" + rest
	)
	judgeEach(t, observing(), scenario, []judged{
		{"held", sent + "state c.2=1 s=1; observed s", "pass"},
		{"overwritten", sent + "state c.1=1 s=1; observed s late", "fail wrong-state: the state shows old"},
		{"both", sent + "state c.1=1 c.2=1 s=1; observed s late", "fail wrong-state"},
		{"a blind source", sent + "observed s late", "unverified blind: --state"},
		{"deleting is a way to archive", archived + "state s=1; observed s", "pass"},
		{"but not if a blind source says so", archived + "observed s late", "unverified blind"},
		{"back from the archive", archived + "state c.1=1 s=1; observed s late", "fail wrong-state"},
	})
}

func TestACardThatIsReadFromTheAPIIsJudgedByItsTitle(t *testing.T) {
	const sent = "make c.1; played; request c.2 204; played; request c.1 204; played; ended; control s 204; state s=1; "
	for _, state := range []string{"new", "newest"} {
		scenario := "steps: [{create: default, as: old}, {request: default, as: new}, {request: old, expect: {state: " + state + "}}]"
		for _, c := range []struct {
			name, api string
			shows     map[string]record.Showing
			want      string
		}{
			{"the old id beside the new title", "api cards/c 200", map[string]record.Showing{"c.1": {IDs: 1}, "c.2": {Marks: 1}}, "pass"},
			{"the same without a read", "", map[string]record.Showing{"c.1": {IDs: 1}, "c.2": {Marks: 1}}, "fail wrong-state"},
			{"the old title after a read", "api cards/c 200", map[string]record.Showing{"c.1": {IDs: 1, Marks: 1}}, "fail wrong-state"},
		} {
			tr := newTranscript(t, observing())
			trial := tr.play(scenario, sent+c.api)
			tr.Add(&record.Reading{Source: record.SourceState, Shows: c.shows})
			tr.feed("observed s late")
			if got := outcome(tr.report(trial)); got != c.want {
				t.Errorf("state: %s, %s: %s", state, c.name, got)
			}
		}
	}
}

func TestALifeInEveryOrder(t *testing.T) {
	const (
		scenario = "steps: [{request: [card.published, card.updated, card.verified], count: 2, order: every, expect: {state: newest}}]"
		sent     = `make a.1; make a.2 card.updated; make a.3 card.verified; make b.1; make b.2 card.updated; make b.3 card.verified
			request a.1 204; request a.2 204; request a.3 204; request b.2 204; request b.3 204; request b.1 204
			played; ended; control s 204; state s=1;`
	)
	judgeEach(t, observing(), scenario, []judged{
		{"the newest is held", sent + "state a.3=1 b.3=1; observed s", "pass"},
		{"the last to come is held", sent + "state a.3=1 b.1=1; observed s late", "fail wrong-state: card.updated (no. 2), card.verified (no. 3), card.published (no. 1)"},
		{"a type that leaves no trace even in order", sent + "state a.2=1 b.2=1; observed s", "pass"},
		{"does not excuse the others", sent + "state a.2=1 b.1=1; observed s late", "fail wrong-state"},
	})
}

func TestOneGarbledSourceBesideAWholeOneDecidesNothing(t *testing.T) {
	tr := newTranscript(t, observing())
	trial := tr.play("steps: [{request: default, expect: {intact: true}}]", "request a 204; played; ended; control s 204; state s=1; lines a mka ? ёлка")
	tr.events["a"].Title = "mka 🎄 ёлка"
	tr.Add(&record.Reading{Source: record.SourceState, Shows: map[string]record.Showing{"a": {IDs: 1, Lines: []string{"mka 🎄 ёлка"}}}})
	tr.feed("observed s")
	if got := outcome(tr.report(trial)); got != "unverified garbled-in-one-source" {
		t.Error(got)
	}
}

func TestATitleIsGarbledOnlyWhereThatShows(t *testing.T) {
	for shown, want := range map[string]string{
		`mka Возврат 🎄 ёлка`:                        "pass",
		`"mka \u0412\u043e \ud83c\udf84 \u0451"`:    "pass",
		`b'mka \xd0\x92\xd0\xbe'`:                   "pass",
		`MKA Возв…`:                                 "pass",
		`mka Ð’Ð¾Ð·Ð²`:                              "fail garbled",
		`mka \u00d0\u0092\u00d0\u00be`:              "fail garbled",
		"mka \ufffd\ufffdозврат":                    "fail garbled",
		`mka Возврат ? ёлка`:                        "fail garbled",
		`a line that has the event's id, not title`: "unverified no-title",
	} {
		tr := newTranscript(t, observing())
		trial := tr.play("steps: [{request: default, expect: {intact: true}}]", "request a 204; played; ended; control s 204; state s=1")
		tr.Add(&record.Reading{Source: record.SourceState, Shows: map[string]record.Showing{"a": {IDs: 1, Lines: []string{shown}}}})
		tr.feed("observed s")
		if got := outcome(tr.report(trial)); got != want {
			t.Errorf("%s: %s", shown, got)
		}
	}
}
