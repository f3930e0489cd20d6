package judge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	genuineProbe = "steps: [{request: default}]"
	forgedProbe  = "steps: [{request: default, signature: forged}]"
	endurance    = "steps: [{expect: {whole_run: serving}}]"
)

// Probes alternate between a forgery and a genuine request. From one request on,
// the receiver gives only one answer.
func TestABreakdownAtEveryPositionIsReportedOnceAndBlamesNoProbe(t *testing.T) {
	const probes = 8
	for _, c := range []struct{ answer, process, want, verdict string }{
		{"refused", "process died;", "fail died", record.VerdictFailed},
		{"closed", "", "fail died", record.VerdictFailed},
		{"502", "", "fail died", record.VerdictFailed},
		{"500", "", "fail worn-out", record.VerdictFailed},
		{"timeout", "", "fail worn-out", record.VerdictFailed},
		{"403", "", "unverified banned", record.VerdictUnverified},
		{"429", "", "unverified throttled", record.VerdictUnverified},
		{"429:3600", "", "unverified throttled", record.VerdictUnverified},
	} {
		for from := 1; from <= probes; from++ {
			tr := newTranscript(t, Settings{Focused: true})
			tr.report(tr.play(genuineProbe, "request first 204; played; ended"))
			var trials []int
			for i := 0; i < probes && (i == 0 || !tr.Doubts(trials[i-1])); i++ {
				scenario, verb, answer := forgedProbe, "forged", "401"
				if i%2 == 1 {
					scenario, verb, answer = genuineProbe, "request", "204"
				}
				if i >= from {
					answer = c.answer
				}
				trials = append(trials, tr.play(scenario, fmt.Sprintf("%s e%d %s; played; ended", verb, i, answer)))
			}
			tr.feed(c.process + "control c " + c.answer + "; halted")
			for i, trial := range trials {
				if !tr.Concluded(trial) {
					continue
				}
				if result := tr.report(trial); i >= from || result.Status != record.Pass {
					t.Errorf("%s from %d: probe %d is reported as %s", c.answer, from, i, outcome(result))
				}
			}
			result := tr.report(tr.play(endurance, "played; ended"))
			if outcome(result) != c.want || tr.verdict() != c.verdict {
				t.Errorf("%s from %d: %s, %s", c.answer, from, outcome(result), tr.verdict())
			}
			if served := fmt.Sprintf("after %d requests", from+1); c.answer == "500" && !strings.Contains(result.Cause, served) {
				t.Errorf("from %d: %s", from, result.Cause)
			}
		}
	}
}

func TestBlame(t *testing.T) {
	const served = "control first 204; "
	judgeEach(t, Settings{Focused: true}, "advised: true\n"+genuineProbe, []judged{
		{"an advised probe excuses a death that it surely caused", served + "request a closed; played; process died; halted; proven", "warn died-of-it turned-away: last words"},
		{"but not one that is only suspected", served + "request a closed; played; control c refused; halted; suspected", "fail died-during turned-away"},
		{"nor a receiver that is left broken", served + "request a 500; played; control c 500; halted; proven", "fail wedged turned-away: from here on"},
		{"a death after a right answer", served + "request a 204; played; ended; process died; halted; proven", "warn died-of-it"},
	})
}

func TestACrashLoopFailsTheRun(t *testing.T) {
	tr := newTranscript(t, Settings{Focused: true})
	tr.play(genuineProbe, "request a 204; played; ended; process died; halted; process started; process died; halted")
	if got := tr.report(tr.play(endurance, "played; ended")); outcome(got) != "fail died" || got.Output != "last words" {
		t.Errorf("%+v", got)
	}
	judgeEach(t, observing(), "steps: [{request: default}, {restart: true}]", []judged{
		{"it does not come up again", "request a 204; played; process killed; process not-started; played; ended", "fail not-started"},
		{"it had died just before", "request a 204; played; process died; process started; played; ended", "fail died: last words"},
		{"it is out of reach", "request a 204; played; process survived; played; ended", "unverified out-of-reach"},
	})
}

func TestADeathThatABlamedProbeExplainsIsNotReportedAgain(t *testing.T) {
	tr := newTranscript(t, Settings{Focused: true})
	tr.play(genuineProbe, "request a closed; played; process died; halted; proven")
	if got := tr.report(tr.play(endurance, "played; ended")); got.Status != record.Pass {
		t.Errorf("%+v", got)
	}
}

func TestALimiterIsNotTheProbesFault(t *testing.T) {
	for _, c := range []struct{ records, probe, run string }{
		{"request a 429; control c 429; resent; request a 204", "pass", "warn limiter: no Retry-After"},
		{"request a 429:0.5; control c 204; resent; request a 204", "pass", "warn limiter: Retry-After: 0.5"},
		{"request a 503; control c 503; resent; request a 204", "pass", "warn limiter: 503"},
		{"process started; request a 503; control c 503; resent; request a 204", "pass", "pass: "},
		{"process started; request a 502; control c 502; resent; request a 204", "pass", "pass: "},
		{"request a 429; control c 204; resent; request a 429; control d 204", "fail turned-away", "pass: "},
	} {
		tr := newTranscript(t, Settings{Focused: true})
		probe := tr.report(tr.play(genuineProbe, "control first 204;"+c.records+"; played; ended"))
		run := tr.report(tr.play(endurance, "played; ended"))
		want, words, _ := strings.Cut(c.run, ": ")
		if outcome(probe) != c.probe || outcome(run) != want || !strings.Contains(run.Cause, words) {
			t.Errorf("%s: %s, and %s: %s", c.records, outcome(probe), outcome(run), run.Cause)
		}
	}
}
