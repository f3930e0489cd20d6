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

// A test that is meant to fail has to run in a process of its own.
func TestFlawsFailTheirSubtests(t *testing.T) {
	if os.Getenv("SURSATEST_INNER") != "" {
		secret := sursatest.Secret()
		handler := newHandler(secret, "accept-future", "first-signature-only")
		sursatest.Check(t, handler, secret, sursatest.Skip("rotation"))
		sursatest.Run(t, handler, secret, "../../examples/scenarios/duplicate.yaml")
		return
	}
	inner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	inner.Env = append(os.Environ(), "SURSATEST_INNER=1")
	out, err := inner.CombinedOutput()
	var failed []string
	for _, m := range regexp.MustCompile(`--- FAIL: \w+/(\S+)`).FindAllSubmatch(out, -1) {
		failed = append(failed, string(m[1]))
	}
	if err == nil || !slices.Equal(failed, []string{"timestamp/future", "duplicate"}) || !strings.Contains(string(out), "without sursatest.Handled") {
		t.Errorf("%v\n%s", err, out)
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
