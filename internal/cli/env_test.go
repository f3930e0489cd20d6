package cli

import (
	"os"
	"strings"
	"testing"
)

// withDotenv returns an app in a folder whose .env holds source.
func withDotenv(t *testing.T, source, envFile string) *app {
	t.Chdir(t.TempDir())
	t.Setenv("T_EXPORTED", "outside")
	t.Setenv(envTo, "")
	if err := os.WriteFile(".env", []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return &app{envFile: envFile}
}

func TestAVariableIsReadAsDotenvLoadersReadIt(t *testing.T) {
	for source, want := range map[string]string{
		"T_URL=a#b # c # d":                        "a#b",
		"\ufeffexport T_URL = \"a # b\" # c\r\n":   "a # b",
		"T_URL= # nothing":                         "",
		"T_URL=old\nT_BAD=\"\nT_URL: new":          "new",
		"T_URL2=other\n#T_URL=off":                 "",
		`T_URL="a\"b\\c\$T_EXPORTED"`:              `a"b\c$T_EXPORTED`,
		`T_URL=C:\new`:                             `C:\new`,
		"T_URL='${T_EXPORTED}'":                    "${T_EXPORTED}",
		"T_A=1\nT_B=${T_A}2\nT_URL=\"$T_B/$T_A\"":  "12/1",
		"T_EXPORTED=inside\nT_URL=${T_EXPORTED}":   "outside",
		"T_A=\nT_URL=${T_A:-1}${T_A-2}${T_B-3}":    "13",
		"T_A=\nT_URL=db://u:pa$t_word${T_A}@h/a?b": "db://u:pa$t_word@h/a?b",
		"T_URL=\"a\r\nT_URL=b\" # c\r\nT_A=1":      "a\nT_URL=b",
		"T_URL=a\nT_URL=${T_URL}b":                 "ab",
	} {
		got, from, err := withDotenv(t, source, "").variable("T_URL")
		if got != want || want != "" && from != "T_URL in .env" || err != nil {
			t.Errorf("%q gave %q from %q, %v; want %q", source, got, from, err, want)
		}
	}
}

func TestAVariableThatCannotBeReadIsNotQuoted(t *testing.T) {
	for source, want := range map[string]string{
		`T_URL="hunter2`:                                        "sets T_URL: check its quotation marks",
		"T_A='hunter2\nT_URL=${T_A}":                            "sets T_A: check its quotation marks",
		"T_URL=hunter2${T_LATER}\nT_LATER=1":                    "T_URL refers to ${T_LATER}",
		strings.Repeat("T_URL=hunter2$T_URL$T_URL$T_URL\n", 99): "over the limit",
	} {
		_, _, err := withDotenv(t, source, "").variable("T_URL")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestOnlyANamedFileWinsOverTheEnvironment(t *testing.T) {
	for _, tc := range []struct{ source, envFile, want, from string }{
		{"T_EXPORTED=inside", "", "outside", "$T_EXPORTED"},
		{"T_EXPORTED=inside", ".env", "inside", "T_EXPORTED in .env"},
		{"T_EXPORTED=", ".env", "outside", "$T_EXPORTED"},
	} {
		got, from, err := withDotenv(t, tc.source, tc.envFile).variable("T_EXPORTED")
		if got != tc.want || from != tc.from || err != nil {
			t.Errorf("%+v: got %q from %q, %v", tc, got, from, err)
		}
	}
}

func TestTheLayersForDevelopmentAreReadInTheirOrder(t *testing.T) {
	a := withDotenv(t, "T_PORT=1\nT_URL=db:${T_PORT}\nT_USER=me\nT_OFF=on\nT_A=base\nT_B=base\nT_C=base", "")
	for name, source := range map[string]string{
		".env.development.local": "T_A=development.local",
		".env.local":             "T_A=local\nT_B=local\nT_PORT=2\nT_LOGIN=${T_USER}@\nT_OFF=\nT_EXPORTED=inside",
		".env.development":       "T_A=development\nT_B=development\nT_C=development",
		".env.production":        "T_A=production\nT_OTHER=production",
	} {
		if err := os.WriteFile(name, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{
		"T_A": "development.local", "T_B": "local", "T_C": "development", "T_URL": "db:2", "T_LOGIN": "me@",
		"T_OFF": "", "T_OTHER": "", "T_EXPORTED": "outside",
	} {
		if got, _, err := a.variable(name); got != want || err != nil {
			t.Errorf("%s is %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestAVariableThatIsBuiltFromAChangedOneFollowsIt(t *testing.T) {
	a := withDotenv(t, "T_PORT=1\nT_HOST=db:$T_PORT\nT_URL=redis://${T_HOST}/0\nT_OTHER=1", "")
	if err := a.readDotenv(); err != nil {
		t.Fatal(err)
	}
	got := a.dotenv.BuiltFrom(map[string]string{"T_PORT": "2"})
	if len(got) != 2 || got["T_URL"] != "redis://db:2/0" {
		t.Error(got)
	}
}
