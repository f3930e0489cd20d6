package describe

import (
	"strings"
	"testing"
)

func TestOutputKeepsTheErrorAndTheUsersFrames(t *testing.T) {
	const library = "  File \"/usr/lib/python3/dist-packages/django/db.py\", line 1, in get\n    return x()\n           ^^^\n"
	const own = "  File \"/app/views.py\", line 25, in hook\n    save(card)\n"
	for output, want := range map[string]string{
		"Traceback:\n" + strings.Repeat(library, 9) + own + strings.Repeat(library, 9) + "KeyError: 'title'":   "Traceback:\n" + own + "KeyError: 'title'",
		"Error: no\n    at q (/app/node_modules/pg/a.js:1)\n    at node:internal/b:2\n    at /app/server.js:3": "Error: no\n    at /app/server.js:3",
		"Error: cut {\n" + strings.Repeat("  a,\n  b,\n  c,\n  d,\n", 25) + "}":                                "Error: cut {\n  a,\n  b,\n  c,\n  d,\n  a,\n  b,\n  …\n}",
		"\x1b[1m\x1b[36mLoad\x1b[0m 1 \x1b[2J":                                                                 "Load 1 \x1b[2J",
		strings.Repeat("in\nout\n", 30) + "last":                                                               "in\nout\n(those 2 lines, 30 times)\nlast",
		strings.Repeat("a\nb\nc\nd\n", 30) + "last":                                                            "…\nc\nd\n" + strings.Repeat("a\nb\nc\nd\n", 4) + "last",
		"up\n" + strings.Repeat("reset\n", 30) + "down":                                                        "up\nreset (30 times)\ndown",
	} {
		if got := briefOutput(output); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
