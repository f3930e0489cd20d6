package judge

import (
	"testing"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

func TestAFaultMayCostAnEventOnlyItsCard(t *testing.T) {
	const (
		before = "control first 204; handled first=1; state first=1; deliver a 204; "
		cut    = "fired a cut DB; mended a; played; ended; control s 204; handled a=1 s=1; state s=1; "
	)
	judgeEach(t, observing(), "invariants: true\nsteps: [{send: default, fault: {do: cut, at: 2}}]", []judged{
		{"written", before + cut + "state a=1; observed s", "pass"},
		{"never written", before + cut + "observed s late", "fail part-lost: expect: { state: newest }"},
		{"only the card is written", before + "fired a cut DB; mended a; played; ended; control s 204; handled s=1; state a=1 s=1; left a finished done; observed s late", "fail lost-by-worker: skipped the rest"},
		{"a state that forgets", before + cut + "state first=0; observed s", "pass"},
		{"no event writes its card", "control first 204; handled first=1; deliver a 204; fired a cut DB; mended a; played; ended; control s 204; handled a=1 s=1; observed s", "pass"},
	})
}

func TestAFaultMayCostAKnownCardOneOfItsCalls(t *testing.T) {
	s := observing()
	s.Sources = []string{"CHAT", "MAIL"}
	const (
		first   = "control first 204; call first CHAT 200; control x.1 204; "
		example = "make x.2 card.archived; request x.2 204; call x.2 CHAT 200; call x.2 MAIL 200; "
		aimed   = "deliver a.1 204; call a.1 CHAT 200; make a.2 card.archived; deliver a.2 204; call a.2 CHAT 200; fired a.2 503 MAIL; mended a.2; "
		end     = "played; ended; control s 204; call s CHAT 200; observed s"
		inTurn  = first + "call x.1 CHAT 200; " + example
	)
	judgeEach(t, s, "invariants: true\nsteps: [{send: card.archived, after: default, fault: {do: 503}}]", []judged{
		{"made again", inTurn + aimed + "call a.2 MAIL 200; " + end, "pass"},
		{"dropped", inTurn + aimed + end + " late", "fail call-dropped: MAIL"},
		{"the example's calls came before its answer", first + "call x.1 CHAT 200; make x.2 card.archived; call x.2 CHAT 200; call x.2 MAIL 200; request x.2 204; " + aimed + end + " late", "fail call-dropped: MAIL"},
		{"only an event that overtook its card's first has sent mail", first + example + "call x.1 CHAT 200; " + aimed + end, "pass"},
	})
}

func TestAnAlertAboutOneFaultIsNotOwedAfterAnother(t *testing.T) {
	s := observing()
	s.Sources = []string{"CHAT", "MAIL"}
	const (
		alerted = "control first 204; call first CHAT 200; deliver a 204; fired a cut DB; mended a; call a MAIL 200; call a CHAT 200; "
		quiet   = "deliver b 204; fired b cut DB; mended b; call b CHAT 200; played; ended; control s 204; call s CHAT 200; observed s"
	)
	judgeEach(t, s, "invariants: true\nsteps: [{send: default, fault: {do: cut, at: 2}}]", []judged{{"one alert", alerted + quiet, "pass"}})
}

func TestACardsOwnJobThatIsLostAtItsPopOnlyWarns(t *testing.T) {
	tr := newTranscript(t, observing())
	trial := tr.play("invariants: true\nsteps: [{send: default, fault: {do: kill, at: 2}}]", "control first 204; handled first=1; state first=1; deliver a 204")
	tr.fault = record.Fault{Change: record.Fired, EventID: "a", Do: "kill", In: "REDIS", At: "2", HandOver: true}
	tr.Add(new(tr.fault))
	tr.feed("mended a; played; ended; control s 204; handled a=1 s=1; state s=1; observed s late")
	if got := outcome(tr.report(trial)); got != "warn lost-at-pop" {
		t.Error(got)
	}
}

func TestAFaultMayCostAnEventOneOfItsCallsToAService(t *testing.T) {
	s := observing()
	s.Sources = []string{"CHAT"}
	const (
		before = "control first 204; call first CHAT 200 - one; call first CHAT 200 - two; deliver a 204; call a CHAT 200 - one; fired a 429 CHAT; mended a; "
		end    = "played; ended; control s 204; call s CHAT 200 - one; call s CHAT 200 - two; observed s"
	)
	judgeEach(t, s, "invariants: true\nsteps: [{send: default, fault: {do: 429}}]", []judged{
		{"made again", before + "call a CHAT 200 - two; " + end, "pass"},
		{"dropped", before + end + " late", "fail call-dropped: only 1 of its 2 calls"},
	})
}
