package cli_test

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/cli"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func TestVerifyReadsWhatSendPrints(t *testing.T) {
	d := newDesk(t)
	d.write(".env", "SURSA_WEBHOOK_SECRET="+deskSecret)
	for _, format := range []string{"http", "json", "curl"} {
		printed := d.run(0, "", "send", "card.published", "card.updated", "--print", format)
		d.says(d.run(0, printed, "verify"), "pass standard signature matches", "pass legacy signature matches", "pass age", "2 requests: 2 valid")
		d.says(d.run(1, printed, "verify", "--at", "2020-01-01T03:00:00+03:00"), "pass standard signature matches", "fail age", "at 2020-01-01T00:00:00Z")
		d.says(d.run(1, strings.Replace(printed, "1.60.0", "1.61.0", 1), "verify", "-"), "fail standard signature", "1 valid, 1 invalid")

		var kinds []string
		for line := range strings.Lines(d.run(0, printed, "verify", "--json")) {
			r, err := record.Decode([]byte(line))
			if err != nil {
				t.Fatal(err)
			}
			kinds = append(kinds, r.Kind())
		}
		if !slices.Equal(kinds, []string{"run", "result", "result", "summary"}) {
			t.Errorf("--json printed %v", kinds)
		}
	}
}

func TestVerifyTakesABodyAsItsExactBytes(t *testing.T) {
	d := newDesk(t)
	d.Setenv("SURSA_WEBHOOK_SECRET", deskSecret)
	var r record.Request
	if err := json.Unmarshal([]byte(d.run(0, "{}", "send", "--raw", "-", "--print", "json")), &r); err != nil {
		t.Fatal(err)
	}
	args := []string{"verify", "--body", "-", "-H", "x-kb-signature: " + r.Headers.Get("X-KB-Signature")}
	d.says(d.run(0, "{}", args...), "VALID")
	d.says(d.run(1, "{}\n", args...), "INVALID", "newline added")
	d.says(d.run(1, "\ufeff{}", args...), "byte order mark")
	d.says(d.run(0, "{}\n", append(args, "-H", "Content-Length: 2")...), "VALID")
}

func TestVerifyCannotRun(t *testing.T) {
	d := newDesk(t)
	d.says(d.run(2, "", "verify"), "no secret")
	d.Setenv("SURSA_WEBHOOK_SECRET", deskSecret)
	d.says(d.run(2, "", "verify", "gone.http"), "gone.http")
	d.says(d.run(2, "", "verify", "--body", "-"), "go together")
	d.says(d.run(2, "", "verify", "a", "--body", "b"), "either")
	d.says(d.run(2, "", "verify", "--at", "1791194400000"), "not milliseconds")
}

func TestVerifyCanBeInterruptedWhileItWaitsForInput(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cli.Interrupt{})
	stdin, open := io.Pipe()
	defer open.Close()
	if code := cli.Main(ctx, []string{"verify", "--secret", deskSecret}, stdin, io.Discard, io.Discard); code != 130 {
		t.Errorf("exit %d", code)
	}
}
