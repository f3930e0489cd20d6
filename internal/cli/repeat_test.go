//go:build unix

package cli

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestARepeatHidesTheCredentialsOfAnyFlag(t *testing.T) {
	flags := pflag.NewFlagSet("check", pflag.ContinueOnError)
	flags.SortFlags = false
	for _, name := range []string{"env", "hook", "worker", "dependency", "secret"} {
		flags.StringArray(name, nil, "")
	}
	setKind(flags, variableKind, "env")
	setKind(flags, hookKind, "hook")
	err := flags.Parse([]string{
		"--env", "DB_PASSWORD=open sesame", "--env", "MODE=test", "--hook", "rotate-key=redis-cli -a hunter save",
		"--worker", "node worker.js --token abc", "--dependency", "DATABASE_URL", "--secret", "whsec_abcd",
	})
	if err != nil {
		t.Fatal(err)
	}
	a := &app{}
	want := strings.Join([]string{
		"--env 'DB_PASSWORD=[hidden]'", "--env MODE=test", "--hook 'rotate-key=redis-cli -a [hidden] save'",
		"--worker 'node worker.js --token [hidden]'", "--dependency DATABASE_URL", "--seed 7",
	}, " ")
	if got := a.repeatable(flags, 7); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	if got := a.hider.Text("wrong password: open sesame"); got != "wrong password: [hidden]" {
		t.Errorf("later output says %q", got)
	}
}
