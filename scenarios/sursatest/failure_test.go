package sursatest_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/scenarios/sursatest"
)

// failedSubtests runs what is meant to fail in a process of its own, where it does not return.
func failedSubtests(t *testing.T, fail func()) (failed []string, output string) {
	if os.Getenv("SURSATEST_INNER") != "" {
		fail()
		t.SkipNow()
	}
	inner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	inner.Env = append(os.Environ(), "SURSATEST_INNER=1")
	out, err := inner.CombinedOutput()
	if err == nil {
		t.Errorf("it passed:\n%s", out)
	}
	for _, m := range regexp.MustCompile(`--- FAIL: \w+/(\S+)`).FindAllSubmatch(out, -1) {
		failed = append(failed, string(m[1]))
	}
	return failed, string(out)
}

func TestFlawsFailTheirSubtests(t *testing.T) {
	failed, out := failedSubtests(t, func() {
		secret := sursatest.Secret()
		handler := newHandler(secret, "accept-future", "first-signature-only")
		sursatest.Check(t, handler, secret, sursatest.Skip("rotation"))
		sursatest.Run(t, handler, secret, "../../examples/scenarios/duplicate.yaml")
	})
	if !slices.Equal(failed, []string{"timestamp/future", "duplicate"}) || !strings.Contains(out, "without sursatest.Handled") {
		t.Error(out)
	}
}

func TestImportsStayLight(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if heavy := regexp.MustCompile(`cobra|charm|bbolt|websocket`).Find(out); err != nil || heavy != nil {
		t.Errorf("%v: sursatest imports %s", err, heavy)
	}
}

func BenchmarkNewRequest(b *testing.B) {
	secret := sursatest.Secret()
	for b.Loop() {
		sursatest.NewRequest(secret, "card.verified")
	}
}

func BenchmarkSend(b *testing.B) {
	secret := sursatest.Secret()
	sender := sursatest.NewSender(b, newHandler(secret), secret)
	for b.Loop() {
		sender.Send("card.updated")
	}
}
