package judge

import (
	"slices"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

func withChat() Settings {
	s := observing()
	s.Sources, s.Handles = []string{"CHAT"}, []string{"card.published", "card.updated"}
	return s
}

func TestEachTypeHasItsOwnWork(t *testing.T) {
	const (
		sent  = "make a card.updated; request a 204; played; ended; control s 204; call s CHAT 200; state s=1; "
		twice = `make u card.updated; request u 204; call u CHAT 200 - one; call u CHAT 200 - two; played
			make a card.updated; request a 204; played; request a 204; played; ended; control s 204; call s CHAT 200
			call a CHAT 200 - one; call a CHAT 200 - two;`
	)
	judgeEach(t, withChat(), "invariants: true\nsteps: [{request: card.updated}]", []judged{
		{"only its card's state", sent + "state a=1; observed s", "pass"},
		{"none at all", sent + "observed s late", "fail lost"},
		{"the same call twice", sent + "call a CHAT 200; call a CHAT 200; observed s", "warn same-call"},
	})
	judgeEach(t, withChat(), "steps: [{request: card.updated}, {request: card.updated, as: e}, {request: e, expect: {handled: 1}}]", []judged{
		{"two calls are once", twice + "observed s", "pass"},
		{"and four are twice", twice + "call a CHAT 200 - one; call a CHAT 200 - two; observed s late", "fail repeated"},
	})
}

func TestTheTableOfWork(t *testing.T) {
	tr := newTranscript(t, withChat())
	tr.play("steps: [{request: every}]", `control s 204; call s CHAT 200; make a card.updated; request a 204; state a=1
		make b card.verified; request b 204; make c question.unanswered; request c 204`)
	var got []string
	for _, work := range tr.Work() {
		got = append(got, work.EventType+": "+work.Words)
	}
	want := []string{"card.published: 1 call to CHAT", "card.updated: the card's state", "card.verified: nothing seen"}
	if !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
}

func TestANewerTitleInAnOlderEventsWorkIsNoRepeat(t *testing.T) {
	for calls, want := range map[int]string{2: "pass", 3: "fail repeated"} {
		tr := newTranscript(t, withChat())
		trial := tr.play("steps: [{request: default}, {request: default, as: e}, {request: e, expect: {handled: 1}}]",
			"request c.1 204; played; request c.2 204; played; request c.2 204; played; ended; control s 204; call s CHAT 200")
		for range calls {
			tr.Add(&record.Call{Service: "CHAT", Status: 200, EventIDs: []string{"c.2"}, ByTitle: true})
		}
		tr.feed("observed s late")
		if got := outcome(tr.report(trial)); got != want {
			t.Errorf("%d calls: %s", calls, got)
		}
	}
}

func TestAFaultExcusesOnlyWhatCameBeforeTheDuplicate(t *testing.T) {
	const scenario = "steps: [{request: default, as: e}, {restart: true}, {request: e, expect: {handled: 1}}]"
	for _, fault := range []string{"process killed; process started", "process finished hook flush"} {
		before := "request a 204; played; " + fault + "; played; control x 204; handled x=1; "
		const after = "observed x; request a 204; played; ended; control s 204; handled s=1; "
		judgeEach(t, observing(), scenario, []judged{
			{"the duplicate repeats it", before + "handled a=1;" + after + "handled a=2; observed s late", "fail repeated"},
			{"the fault had", before + "handled a=2;" + after + "observed s", "warn repeats-after-fault"},
			{"both have", before + "handled a=2;" + after + "handled a=3; observed s late", "fail repeated"},
		})
	}
}

func TestARepeatedWriteHasItsOwnCause(t *testing.T) {
	s := observing()
	s.Sources, s.Has = []string{record.SourceHandled, "CHAT"}, append(s.Has, "breakable")
	const sent = `control first 204; handled first=1; call first CHAT 200; deliver a 204; fired a cut DB; mended a
		played; ended; control s 204; call s CHAT 200; call a CHAT 200; handled a=1 s=1;`
	judgeEach(t, s, "steps: [{send: default, fault: {do: cut, at: 2}, expect: {handled: 1}}]", []judged{
		{"a row", sent + "handled a=2; observed s", "warn repeats-in-store: one transaction"},
		{"a call", sent + "call a CHAT 200; observed s", "warn repeats-after-fault: --idempotent"},
	})
}

func TestAControlEventIsAPromiseToo(t *testing.T) {
	const end = "played; ended; control s 204; handled a=1 s=1; observed s late"
	judgeEach(t, observing(), "invariants: true\nsteps: [{request: default}, {restart: true}]", []judged{
		{"lost in the restart", "control first 204; handled first=1; control c 204; request a 204; played; process terminated; process started;" + end, "fail lost-in-crash: as a control"},
		{"lost for no reason", "control first 204; handled first=1; request a 204; played; process terminated; process started; control c 204;" + end, "fail lost-at-random"},
		{"overtaken by a newer one for its card", "control first 204; handled first=1; control c.1 204; control c.2 204; handled c.2=1; request a 204; played; process terminated; process started;" + end, "pass"},
		{"kept", "control c 204; request a 204; played; process terminated; process started; handled c=1;" + end, "pass"},
	})
}

func TestWhatDidNotHappenStaysOpen(t *testing.T) {
	const forged = "forged a 401; played; ended; control s 204; handled s=1; observed s; "
	judgeEach(t, observing(), forgedProbe, []judged{
		{"and never does", forged + "closed", "pass"},
		{"and a slow worker does it", forged + "handled a=1; closed", "fail refused-yet-handled"},
	})
	const repeated = "request a 204; played; request a 204; played; ended; control s 204; handled a=1 s=1; observed s; "
	judgeEach(t, observing(), duplicate, []judged{
		{"a late repeat", repeated + "handled a=2; process killed; closed", "fail repeated"},
		{"is not the duplicate's after a kill", repeated + "process killed; handled a=2; closed", "pass"},
	})
}

func TestABreakMustBreakSomething(t *testing.T) {
	const broken = "control first 204; handled first=1; process finished hook break; played; "
	judgeEach(t, observing(), "steps: [{hook: break}, {request: default, expect: {status: [2xx, 5xx]}}, {hook: mend}]", []judged{
		{"a refusal", broken + "request a 500; played; mending; played; ended", "pass"},
		{"work that waits", broken + "request a 204; played; mending; played; ended", "pass"},
		{"nothing", broken + "request a 204; played; handled a=1; state a=1; mending; played; ended", "unverified broke-nothing"},
	})
}

func TestARefusalAfterARotationIsBlamedOnTheSecret(t *testing.T) {
	const rotated = "request a 204; played; played; process killed; process started; played; "
	judgeEach(t, Settings{}, "steps: [{request: default}, {rotate: true}, {restart: true}, {request: default}]", []judged{
		{"an error", rotated + "request b 500; played; control c 500; halted; suspected", "fail new-secret turned-away: new secret"},
		{"a refusal", rotated + "request b 401; played; control c 401; halted; suspected", "fail new-secret turned-away"},
	})
}

func TestTheSummaryNamesAServiceThatNoEventWasSeenIn(t *testing.T) {
	settings := withChat()
	settings.Sources, settings.Focused = []string{"CHAT", "MAIL"}, true
	tr := newTranscript(t, settings)
	tr.play("steps: [{request: default}]", "control s 204; call s CHAT 200; anonymous MAIL")
	var s record.Summary
	tr.Summarise(&s)
	if notes := strings.Join(s.Notes, " "); !strings.Contains(notes, "No call to MAIL") || strings.Contains(notes, "CHAT") {
		t.Errorf("%q", s.Notes)
	}
}
