//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/receiver/demodb"
	"github.com/sursa-sim/sursa-sim/internal/testserver"
)

// app is the folder of a Node.js app, as the guide and the README imagine it. The
// reference receiver does its work, behind a stand-in for npm.
type app struct {
	*testing.T
	dir, bin, address string
}

// npm gives the reference receiver the app's variables under its own names.
const npm = `#!/bin/sh
export SURSA_WEBHOOK_SECRET="$KB_WEBHOOK_SECRET" SURSA_DEMO_DB="$DATABASE_URL" SURSA_DEMO_CHAT="$SLACK_WEBHOOK_URL"
case "$*" in
start) exec sursa-sim receive --quiet $(cat flaws) ;;
"run worker") exec sleep 600 ;;
"run reconcile") exec sursa-sim receive --reconcile ;;
esac
exit 1
`

func newApp(t *testing.T) app {
	db, err := demodb.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	a := app{t, t.TempDir(), t.TempDir(), testserver.Address(t)}
	a.write(filepath.Join(a.bin, "npm"), npm)
	a.write(filepath.Join(a.dir, "flaws"), "")
	a.write(filepath.Join(a.dir, "package.json"), `{"scripts": {"start": "node server.js", "worker": "node worker.js"}}`)
	a.write(filepath.Join(a.dir, ".env"), "DATABASE_URL="+db.Address()+"\nSLACK_WEBHOOK_URL=\nKB_WEBHOOK_SECRET=\n")
	return a
}

func (a app) write(path, content string) {
	a.Helper()
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		a.Fatal(err)
	}
}

func (a app) read(name string) string {
	a.Helper()
	return read(a.T, filepath.Join(a.dir, name))
}

func (a app) says(out, want string) {
	a.Helper()
	if !strings.Contains(strings.ToLower(out), want) {
		a.Errorf("%q is missing from\n%s", want, out)
	}
}

// run runs a line of the manual, and expects an exit code.
func (a app) run(code int, line string, variables ...string) string {
	a.Helper()
	cmd := exec.Command("sh", "-ec", strings.ReplaceAll(line, "localhost:3000", a.address))
	cmd.Dir = a.dir
	cmd.Env = append(os.Environ(), "PATH="+a.bin+":"+os.Getenv("PATH"), "SURSA_WEBHOOK_SECRET=", "SURSA_SIM_TO=", "DATABASE_URL=", "GITHUB_ACTIONS=")
	cmd.Env = append(cmd.Env, variables...)
	out, err := cmd.CombinedOutput()
	if exitCode(err) != code {
		a.Fatalf("%s: %v, want exit code %d\n%s", line, err, code, out)
	}
	return string(out)
}

// blocks returns the code blocks of a page that are in one language.
func blocks(t *testing.T, page, language string) []string {
	var found []string
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, page), -1) {
		found = append(found, block[1])
	}
	return found
}

func TestTheGuideLeadsFromALostEventToAFullVerdict(t *testing.T) {
	t.Parallel()
	commands, settings := blocks(t, "docs/guide.md", "sh"), blocks(t, "docs/guide.md", "yaml")
	if len(commands) != 8 || len(settings) != 2 {
		t.Fatalf("the guide has %d commands and %d blocks of settings, which this test does not know", len(commands), len(settings))
	}
	initialise, trace, check, checkAgain, checkAll, soak, run, inCI := commands[0], commands[1], commands[2], commands[3], commands[4], commands[5], commands[6], commands[7]
	// The guide's parts mostly wait, so each has an app of its own and they run side by side.
	part := func(name string, follow func(a app)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newApp(t)
			a.run(0, initialise)
			follow(a)
		})
	}
	// We cannot read the demo's database as we would a real one, so the receiver shows its cards.
	complete := func(a app) {
		a.write(filepath.Join(a.dir, "sursa-sim.yaml"), a.read("sursa-sim.yaml")+settings[1]+"state: http://127.0.0.1:$PORT/state\nfor: 2s\n")
	}
	// The demo database has no times to move, so each outage would take 15 real seconds.
	const withoutOutage = " --skip outbound/outage"

	part("a lost event", func(a app) {
		written := regexp.MustCompile(`(?m)^(#.*)?\n`).ReplaceAllString(a.read("sursa-sim.yaml"), "")
		if strings.ReplaceAll(written, a.address, "localhost:3000") != settings[0] {
			a.Fatalf("init wrote\n%s", written)
		}
		a.says(a.run(0, trace), "1 call to slack_webhook_url")

		a.write(filepath.Join(a.dir, "flaws"), "--flaw seen-before-store")
		a.says(a.run(1, strings.TrimSpace(check)+" --only dependency/cut --settle 5s"), "taken for a duplicate")
		a.says(a.read("sursa-check.html"), "taken for a duplicate")
		a.write(filepath.Join(a.dir, "flaws"), "")
		a.says(a.run(0, checkAgain), "1 passed, in")
		a.says(a.run(0, strings.TrimSpace(check)+withoutOutage), "partly verified")
	})
	part("a full verdict", func(a app) {
		complete(a)
		a.run(0, checkAll)
	})
	part("soak, run and CI", func(a app) {
		complete(a)
		a.run(0, soak)
		a.run(0, run)

		// CI has the variable, and no .env.
		variable, _, _ := strings.Cut(a.read(".env"), "\n")
		a.run(0, "rm .env; "+strings.TrimSpace(inCI)+withoutOutage, variable)
		a.says(a.read("sursa-check.xml"), "dependency/cut")
		a.says(read(a.T, "examples/github-actions/sursa.yml"), "run: "+inCI)
	})
}
