package judge

import (
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func TestAnswersToAForgery(t *testing.T) {
	judgeEach(t, Settings{}, "steps: [{request: default, signature: forged}]", []judged{
		{"refused", "forged a 401; played; ended", "pass"},
		{"accepted", "forged a 204; played; ended", "fail accepted-forgery"},
		{"gone", "forged a 410; played; ended", "fail gone: disable"},
		{"an exception", "forged a 500; process wrote; played; ended", "warn throws: last words"},
		{"closed", "forged a closed; played; ended", "warn closes"},
		{"silence", "forged a timeout; played; ended", "fail hangs"},
		{"a redirect", "forged a 302; played; ended", "fail no-refusal"},
		{"too long a wait", "forged a 429:60000; played; ended", "unverified asked-for-time: Retry-After: 60000"},
	})
}

func TestCopies(t *testing.T) {
	judgeEach(t, Settings{}, "steps: [{request: default, signature: forged, copies: 2}]", []judged{
		{"every forged copy must be refused", "forged a 401; forged a 204; played; ended", "fail accepted-forgery"},
	})
	judgeEach(t, Settings{}, "steps: [{request: [card.published, card.updated], copies: 2}]", []judged{
		{"one of each is enough", "request a 409; request a 204; request b 204; request b 500; played; ended", "pass"},
		{"another event's copy is no excuse", "request a 204; request a 204; request b 500; request b 500; played; ended", "fail turned-away turned-away"},
		{"none may be dropped", "request a 204; request a closed; request b 204; request b 204; played; ended", "fail turned-away"},
	})
}

func TestADeliveryMustSucceedInTheEnd(t *testing.T) {
	judgeEach(t, Settings{}, "steps: [{send: default, wait: false}, {advance: 1h}]", []judged{
		{"it does", "deliver a 500; played; deliver a 204; played; ended", "pass"},
		{"it does not", "deliver a 500; played; deliver a 500; played; ended", "fail turned-away: pending, after attempt 2"},
	})
}

func TestOneCauseIsReportedOnce(t *testing.T) {
	const forgery = "\nsteps: [{request: default, signature: forged}, {request: default, signature: empty-key, alone: true}]"
	for _, c := range []struct{ name, first, second, want, follows string }{
		{"a listed probe with the same problem", "forged a 204; played; forged b 401", "forged c 204", record.Fail, "root"},
		{"not from a step that stands alone", "forged a 401; played; forged b 204", "forged c 204", record.Fail, ""},
		{"not from another problem", "forged a 500; played; forged b 401", "forged c 204", record.Fail, ""},
		{"a habit only the first time", "forged a closed; played; forged b closed", "forged c closed", record.Pass, ""},
	} {
		tr := newTranscript(t, Settings{Focused: true})
		tr.report(tr.play("id: root"+forgery, c.first+"; played; ended"))
		if got := tr.report(tr.play("follows: root"+forgery, c.second+"; played; ended")); got.Status != c.want || got.Follows != c.follows {
			t.Errorf("%s: %+v", c.name, got)
		}
	}
}

func TestLevelsAndVerdicts(t *testing.T) {
	const (
		plain   = "steps: [{request: default}]"
		watched = "steps: [{request: default, expect: {handled: 1}}]"
	)
	for _, c := range []struct {
		settings                 Settings
		known                    bool
		scenario, answer, wanted string
	}{
		{Settings{Focused: true}, false, plain, "204", "pass, passed"},
		{Settings{Focused: true}, false, "advised: true\n" + plain, "500", "warn, passed"},
		{Settings{Settings: record.Settings{Strict: true}}, false, "advised: true\n" + plain, "500", "fail, failed"},
		{Settings{Settings: record.Settings{Strict: true}}, true, plain, "500", "warn, passed"},
		{Settings{Focused: true}, true, plain, "204", "fail, failed"},
		{Settings{Focused: true}, false, watched, "204", "unverified, partly verified"},
		{Settings{Settings: record.Settings{Complete: true}}, false, watched, "204", "unverified, not verified"},
		{Settings{Focused: true}, false, plain, "429:3600", "unverified, not verified"},
	} {
		tr := newTranscript(t, c.settings)
		tr.known = c.known
		trial := tr.play(c.scenario, "request a "+c.answer+"; played; ended")
		if got := strings.Join([]string{tr.report(trial).Status, tr.verdict()}, ", "); got != c.wanted {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAForgeryThatGetsAPageMayNotHaveReachedTheHandler(t *testing.T) {
	for body, suspected := range map[string]bool{"<html>Please sign in</html>": true, "ok": false} {
		a := &record.Attempt{Status: 200, Counterfeit: true, Response: &record.Response{Status: 200, Body: body}}
		f := explainAnswer(a, &scenarios.Expectation{}, diagnosis.Advice{Cause: "It does not verify."})
		if strings.Contains(f.Cause, "CSRF") != suspected || !strings.Contains(f.Cause, "It does not verify.") {
			t.Errorf("%s: %s", body, f.Cause)
		}
	}
}
