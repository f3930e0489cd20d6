package shell

import "testing"

func TestWindowsQuoteLeavesNothingForPowerShellToExpand(t *testing.T) {
	for s, want := range map[string]string{
		`sursa\a.yaml`:       `sursa\a.yaml`,
		"":                   `""`,
		"a,b":                `"a,b"`,
		"node it's.js & run": `"node it's.js & run"`,
		"$(rm x) `n":         "\"`$(rm x) ``n\"",
		`say "a" ”`:          "\"say `\"a`\" `”\"",
		"a\n\x1b":            "\"a`u{a}`u{1b}\"",
	} {
		if got := windowsQuote(s); got != want {
			t.Errorf("%q gives %s, want %s", s, got, want)
		}
	}
}
