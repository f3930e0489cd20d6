package describe

import (
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

func TestOutputPicksTheErrorOutOfABusyLog(t *testing.T) {
	var others string
	for _, table := range strings.Fields("a b c d e f g h i j k l m n o p q r s t u v w") {
		others += "jid=2 INFO: done\nSELECT FROM " + table + "\n"
	}
	got := briefOutput(others + "jid=1 WARN: PG::Error: no\n  job.rb:3\n" + others)
	const want = "…\nSELECT FROM v\nSELECT FROM w\njid=1 WARN: PG::Error: no\n  job.rb:3\nSELECT FROM a\nSELECT FROM b\nSELECT FROM c\n…"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestLongLinesLeaveRoomForTheLast(t *testing.T) {
	var output string
	for letter := range 'z' - 'a' {
		output += strings.Repeat(string('a'+letter), 900) + "\n"
	}
	if got := passage(briefOutput(output + "last")); !strings.HasSuffix(got, "\nlast") {
		t.Error(got)
	}
}

func TestAPageShowsItsTitleOnce(t *testing.T) {
	const page = "<html><title>KeyError\n at /hook</title><h1>KeyError\n at /hook</h1><pre>webhook-id</pre>"
	got := answerGist(&record.Attempt{Response: &record.Response{Body: page}})
	if got != "KeyError\nat /hook\nwebhook-id" {
		t.Errorf("got %q", got)
	}
}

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
