package judge

import (
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

const duplicate = "steps: [{request: default, as: e}, {request: e, expect: {handled: 1}}]"

func TestADuplicate(t *testing.T) {
	const sent = "request a 204; played; request a 204; played; ended; control s 204; "
	judgeEach(t, observing(), duplicate, []judged{
		{"once", sent + "handled a=1 s=1; observed s", "pass"},
		{"twice", sent + "handled a=2 s=1; observed s late", "fail repeated: handled twice"},
		{"once is learnt from the control", sent + "handled a=3 s=3; observed s", "pass"},
		{"and twice too", sent + "handled a=6 s=3; observed s late", "fail repeated"},
		{"never", sent + "handled s=1; observed s late", "fail lost: not handled within 10s (--settle)"},
		{"identical lines", sent + "lines a a|a; lines s s|s; observed s", "warn same-lines: --once 2"},
		{"different lines", sent + "lines a got a|did a; lines s got s|did s; observed s", "pass"},
		{"a log of requests", sent + "lines a got a1|did a1|got a1; lines s got s1|did s1; observed s late", "unverified logs-requests: did a1"},
		{"a line for the duplicate", sent + "lines a did a1|skipped a1; lines s did s1; observed s late", "unverified logs-requests"},
		{"a log of repeated work", sent + "lines a got a1|did a1|got a1|did a1; lines s got s1|did s1; observed s late", "fail repeated"},
		{"a table whose padding changes", sent + "lines a 9 : a1|10: a1; lines s 11: s1; observed s late", "fail repeated"},
		{"pieces of one long list", sent + "lines a …x evt_1 evt_2…|…evt_3 evt_2…; lines s …evt_4 evt_5…; observed s late", "fail repeated"},
		{"long lines of a log of requests", sent + "lines a …got a1|…did a1|…got a1; lines s …got s1|…did s1; observed s late", "unverified logs-requests"},
		{"a source that shrinks", sent + "handled a=1; handled a=0 s=1; observed s", "unverified shrank"},
		{"a worker that stops", "control first 204; handled first=1;" + sent + "observed s late", "fail stalled unobserved"},
	})
	given := observing()
	given.Once = 1
	judgeEach(t, given, duplicate, []judged{{"with --once 1", sent + "handled a=2 s=2; observed s late", "fail doubled"}})
}

func TestOneDuplicateThatShowsALogOfRequestsSpeaksForAnotherWithTooManyLines(t *testing.T) {
	const (
		scenario = "steps: [{request: default, as: e, count: 2}, {request: e, expect: {handled: 1}}]"
		sent     = `request a 204; request b 204; played; request a 204; request b 204; played; ended; control s 204
			lines s got s1|did s1; handled b=10;`
	)
	judgeEach(t, observing(), scenario, []judged{
		{"it does", sent + "lines a got a1|did a1|got a1; observed s late", "unverified logs-requests"},
		{"it shows the work once", sent + "lines a got a1|did a1; observed s late", "fail repeated"},
	})
}

func TestCallsCountAsWork(t *testing.T) {
	const sent = "request a 204; played; request a 204; played; ended; control s 204; call s CHAT 200; "
	s := observing()
	s.Sources = []string{"CHAT"}
	judgeEach(t, s, duplicate, []judged{
		{"one call", sent + "call a CHAT 200; observed s", "pass"},
		{"two", sent + "call a CHAT 200; call a CHAT 200; observed s late", "fail repeated"},
		{"two with one key", sent + "call a CHAT 200 k; call a CHAT 200 k; observed s late", "fail repeated"},
		{"one that failed", sent + "call a CHAT 503; observed s late", "fail lost: --outbound CHAT"},
		{"calls that name no event", "request a 204; played; request a 204; played; ended; control s 204; anonymous CHAT; observed s late", "unverified anonymous-calls"},
		{"every call twice", sent + "call s CHAT 200; call a CHAT 200; call a CHAT 200; observed s", "warn same-call: --outbound CHAT=URL"},
		{"a client that keeps calling", sent + "call s CHAT 200; call s CHAT 200;" + strings.Repeat("call a CHAT 200;", 4) + "observed s late", "unverified stand-in"},
	})
	s.Idempotent = []string{"CHAT"}
	judgeEach(t, s, duplicate, []judged{
		{"a key that is honoured", sent + "call a CHAT 200 k; call a CHAT 200 k; observed s", "pass"},
		{"another key", sent + "call a CHAT 200 k; call a CHAT 200 other; observed s late", "fail repeated"},
		{"the same key with another body", sent + "call a CHAT 200 k; call a CHAT 200 k later; observed s late", "fail repeated"},
	})
}

func TestARefusedEventIsNotHandled(t *testing.T) {
	const sent = "forged a 401; played; ended; control s 204; "
	judgeEach(t, observing(), forgedProbe, []judged{
		{"it is not", sent + "handled s=1; observed s", "pass"},
		{"a log names it", sent + "lines a refused a1; lines s did s1; observed s late", "unverified logs-requests: refused a1"},
		{"it is", sent + "handled a=1 s=1; observed s late", "fail refused-yet-handled"},
	})
}

func TestAnEventThatFollowsItsForgeryDidNotComeOnce(t *testing.T) {
	const (
		scenario = `steps:
- {request: default, as: e, signature: forged, expect: {status: [2xx, 4xx]}}
- {request: e, expect: {handled: 1}, cause: It acts before it verifies.}`
		rest = "played; request a 204; played; ended; control s 204; "
	)
	judgeEach(t, observing(), scenario, []judged{
		{"a log of requests", "forged a 401;" + rest + "lines a got a1|got a1|did a1; lines s got s1|did s1; observed s late", "unverified logs-requests"},
		{"refused, and acted on", "forged a 401;" + rest + "handled a=2 s=1; observed s late", "fail repeated: before it verifies"},
		{"accepted, and acted on", "forged a 204;" + rest + "handled a=2 s=1; observed s late", "fail repeated: before it verifies"},
	})
}

func TestEvery2xxIsAPromise(t *testing.T) {
	const end = "; played; ended; control s 204; handled s=1; observed s late"
	judgeEach(t, observing(), "invariants: true\nsteps: [{request: [default, default]}]", []judged{
		{"kept", "request a 204; handled a=1" + end, "pass"},
		{"broken", "request a 204; request b 204; request c 204; handled a=1" + end, "fail lost: that holds for 2 of 3 events"},
		{"not for a type that it need not handle", "make a card.archived; request a 204" + end, "pass"},
		{"not for an event that a newer one has overtaken", "request a.1 204; request a.2 204; handled a.2=1" + end, "pass"},
	})
}

func TestADuplicateAfterARestart(t *testing.T) {
	const (
		scenario = "steps: [{request: default, as: e, expect: {handled: 1}}, {restart: true}, {request: e, expect: {handled: 1}}]"
		before   = "request a 204; played; control twin 204; handled a=1 twin=1; observed twin; process killed; "
		after    = "played; request a 204; played; ended; control s 204; "
	)
	judgeEach(t, observing(), scenario, []judged{
		{"skipped", before + "process started;" + after + "handled s=1; observed s", "pass"},
		{"handled again", before + "process started;" + after + "handled a=2 s=1; observed s late", "fail repeated"},
		{"the kill brought back others too", before + "process started;" + after + "handled a=2 twin=2 s=1; observed s", "warn repeats-after-fault"},
		{"a log that is begun anew", before + "handled; process started; handled a=0 twin=0;" + after + "handled s=1; observed s", "pass"},
		{"and shows it again", before + "handled; process started; handled a=0 twin=0;" + after + "handled a=1 s=1; observed s late", "fail repeated"},
		{"a log in memory shows it again", before + "process started; handled a=0 twin=0;" + after + "handled a=1 s=1; observed s late", "fail repeated"},
	})
}

func TestAKillExcusesNoCallOfALaterDuplicate(t *testing.T) {
	s := observing()
	s.Sources = []string{"CHAT"}
	const (
		before = "control first 204; call first CHAT 200; request a 204; played; process killed; process started; call a CHAT 200; played; "
		end    = "played; ended; control s 204; call s CHAT 200; observed s"
	)
	judgeEach(t, s, "steps: [{request: default, as: e}, {restart: true}, {request: e, expect: {handled: 1}}]", []judged{
		{"after its answer", before + "request a 204; call a CHAT 200; " + end, "fail repeated"},
		{"before its answer", before + "dialled; call a CHAT 200; request a 204; " + end, "fail repeated"},
		{"before it was sent", before + "call a CHAT 200; request a 204; " + end, "warn repeats-after-fault"},
	})
}

func TestFaults(t *testing.T) {
	const (
		scenario = "invariants: true\nsteps: [{send: default, fault: {do: cut, at: 2}}]"
		before   = "control first 204; handled first=1; "
		lost     = "; played; ended; control s 204; handled s=1; observed s late"
		kept     = "; played; ended; control s 204; handled a=1 s=1; observed s"
		cut      = "fired a cut DB; mended a; "
	)
	judgeEach(t, observing(), scenario, []judged{
		{"refused, and handled on the retry", before + cut + "deliver a 500; deliver a 204" + kept, "pass"},
		{"done again on the retry, before the next fault", before + cut + "deliver a 500; deliver a 204; handled a=2; fired b cut DB; mended b; played; ended; control s 204; handled s=1; observed s", "pass"},
		{"done again on a connection that was left dead", before + cut + "deliver a 204; deliver b 500; deliver b 204; handled b=2" + kept, "pass"},
		{"swallowed", before + cut + "deliver a 204" + lost, "fail swallowed: fault: { do: cut, in: DB, at: 2 }"},
		{"marked as seen", before + cut + "deliver a 500; deliver a 204" + lost, "fail lost-on-retry: at the point"},
		{"dropped by the worker", before + "deliver a 204;" + cut + lost, "fail lost-by-worker"},
		{"it may be under a lease", before + "deliver a 204;" + cut + lost, "fail lost-by-worker: lost, or waiting for a lease"},
		{"left as running", before + "deliver a 204;" + cut + "left a pending running" + lost, "fail lost-by-worker: still in `jobs` (DB), state running, after 1h"},
		{"marked as done", before + "deliver a 204;" + cut + "left a finished done" + lost, "fail lost-by-worker: the worker marks it done"},
		{"given up", before + "deliver a 204;" + cut + "left a given-up dead" + lost, "fail lost-by-worker: it has no retries"},
		{"nowhere", before + "deliver a 204;" + cut + "left a nothing" + lost, "fail lost-by-worker: nowhere in the receiver's stores"},
		{"lost in a crash", before + "deliver a 204; fired a kill; process killed; process started; mended a" + lost, "fail lost-in-crash"},
		{"gone", before + cut + "deliver a 410; played; ended; observed", "fail gone-on-error"},
		{"claimed for good", before + cut + "deliver a 500; control c 204; deliver a 409; played; ended; observed", "fail refused-for-good"},
		{"never connects again", before + cut + "deliver a 500; control c 500; played; ended; observed", "fail never-recovers"},
		{"it stays down", before + cut + "deliver a refused; control c refused; played; ended; observed", "fail stays-down"},
		{"the worker's loop ends", before + "deliver a 204;" + cut + "played; ended; control s 204; observed s late", "fail never-resumes"},
		{"it dies and loses nothing", before + cut + "process died; deliver a closed; process started; deliver a 204" + kept, "warn ends-on-error"},
		{"no traffic", before + "unused cut DB; played; ended; observed", "unverified no-traffic: DB"},
		{"the point never comes", before + "deliver a 204; missed a" + kept, "unverified never-fired"},
	})
}

func TestAKnownCardMayHaveNoPointLeftToTry(t *testing.T) {
	const (
		scenario = "invariants: true\nsteps: [{send: default, fault: {do: cut, at: every}}, {send: default, after: default, fault: {do: cut, at: every}}]"
		before   = "control first 204; handled first=1; deliver a 204; "
		after    = "; played; deliver b 204; missed b; played; ended; control s 204; handled a=1 b=1 s=1; observed s"
	)
	judgeEach(t, observing(), scenario, []judged{
		{"those of a new card were tried", before + "fired a cut DB; mended a" + after, "pass"},
		{"none was", before + "missed a" + after, "unverified never-fired"},
	})
}

func TestAnEventThatMetAFaultMustShowWhereverTheControlDoes(t *testing.T) {
	s := observing()
	s.Sources = []string{record.SourceHandled, "CHAT"}
	const (
		before = "control first 204; handled first=1; call first CHAT 200; deliver a 204; "
		failed = "fired a 503 CHAT; call a CHAT 503; mended a; played; ended; control s 204; call s CHAT 200; handled a=1 s=1; "
	)
	judgeEach(t, s, "invariants: true\nsteps: [{send: default, fault: {do: 503}}]", []judged{
		{"made again", before + failed + "call a CHAT 200; observed s", "pass"},
		{"given up", before + failed + "observed s late", "fail call-dropped: CHAT"},
	})
}

func TestRepeatsAfterAFaultAreOneProbes(t *testing.T) {
	s := observing()
	s.Focused = true
	for _, scenario := range []string{
		"invariants: true\nsteps: [{send: default, fault: {do: kill}}]",
		"steps: [{send: default, fault: {do: kill}, expect: {handled: 1}}]",
	} {
		tr := newTranscript(t, s)
		own := tr.play(scenario,
			"control first 204; deliver a 204; fired a kill; mended a; played; ended; control s 204; handled first=1 a=2 s=1; observed s")
		review := tr.play("steps: [{expect: {whole_run: no-repeats}}]", "played; ended")
		if a, b := outcome(tr.report(own)), outcome(tr.report(review)); a != "pass" || b != "warn repeats-after-fault" {
			t.Errorf("%s: %s, and %s", scenario, a, b)
		}
	}
}

func TestAReconcilerMayFailOnlyIfTheAPIDid(t *testing.T) {
	const before = "make a; played; played; "
	judgeEach(t, observing(), "steps: [{send: default, lost: true}, {api: [500]}, {reconcile: true}]", []judged{
		{"it says so", before + "api webhook-events 500; process failed reconcile; played; ended", "pass"},
		{"it tries again", before + "api webhook-events 500; api webhook-events 200; process finished reconcile; played; ended", "pass"},
		{"it hides it", before + "api webhook-events 500; process finished reconcile; played; ended", "fail ignores-feed-error: 500"},
		{"it fails by itself", before + "process failed reconcile; played; ended", "fail reconcile-failed"},
	})
}

func TestAWaitEndsAsSoonAsAllHasShown(t *testing.T) {
	tr := newTranscript(t, observing())
	w := Wait{Trial: tr.play(duplicate, "request a 204; played; request a 204; played; ended; control s 204"), Step: 2, Sentinel: "s"}
	for _, c := range []struct {
		reading string
		want    Status
	}{{"handled", Awaited}, {"handled a=1", Awaited}, {"handled s=1", Met}, {"handled a=2", Wrong}} {
		tr.feed(c.reading)
		if o := tr.WaitState(w); o.Status != c.want || !o.Sentinel || o.Patient {
			t.Errorf("after %q: %+v", c.reading, o)
		}
	}
}

func TestACallThatAKillRepeatsIsNoHabit(t *testing.T) {
	s := observing()
	s.Sources = []string{"CHAT"}
	const (
		before = "control first 204; call first CHAT 200; make a card.updated; deliver a 204; call a CHAT 200; "
		killed = "fired a kill; process killed; process started; mended a; "
		end    = "played; ended; control s 204; call s CHAT 200; observed s"
	)
	judgeEach(t, s, "invariants: true\nsteps: [{send: card.updated, fault: {do: kill}}]", []judged{
		{"again after the kill", before + killed + "call a CHAT 200; " + end, "pass"},
		{"twice before it", before + "call a CHAT 200; " + killed + end, "warn same-call"},
	})
}
