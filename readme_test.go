//go:build unix

package main

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/receiver"
	"github.com/sursa-sim/sursa-sim/scenarios"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// The README's commands run as written, in an empty folder. The reference
// receiver stands in for "npm start" and for the one on port 3000.
func TestReadmeCommands(t *testing.T) {
	handler, err := receiver.New(receiver.Config{Secrets: []string{testSecret}})
	if err != nil {
		t.Fatal(err)
	}
	running := httptest.NewServer(handler)
	defer running.Close()
	dir, bin := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "npm"), []byte("#!/bin/sh\nexec sursa-sim receive --store handled.log\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	// init would otherwise choose port 3000, which may be taken.
	free := httptest.NewServer(nil)
	free.Close()
	local := strings.NewReplacer("localhost:3000", running.Listener.Addr().String(), "go run . demo", "sursa-sim demo --pace instant",
		"sursa-sim init", "sursa-sim init --to "+free.URL)
	ran := 0
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(read(t, "README.md"), -1) {
		for line := range strings.Lines(local.Replace(block[1])) {
			if strings.HasPrefix(line, "go install") || strings.HasPrefix(line, "make test") {
				continue // scripts/check-dist.sh runs the first, and this is the second
			}
			cmd := exec.Command("sh", "-ec", line)
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "SURSA_WEBHOOK_SECRET="+testSecret, "SURSA_SIM_TO=")
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%s%v\n%s", line, err, out)
			}
			ran++
		}
	}
	if ran < 5 {
		t.Errorf("only %d commands were found", ran)
	}
}

func TestTheManualListsEveryProbe(t *testing.T) {
	page := read(t, "docs/probes.md")
	probes, err := scenarios.Library{}.Probes()
	if err != nil {
		t.Fatal(err)
	}
	for _, sc := range probes {
		topic, name, _ := strings.Cut(sc.ID, "/")
		id := "`" + name + "`"
		if sc.Advised {
			id = "*" + id + "*"
		}
		_, row, _ := strings.Cut(page, "\n| `"+topic+"/` |")
		if row, _, _ = strings.Cut(row, "\n"); !strings.Contains(row, " "+id) {
			t.Errorf("docs/probes.md lacks %s among the probes of %s", id, topic)
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	notInAnchors := regexp.MustCompile(`[^\w\n #-]`)
	for _, page := range append(pages, "README.md") {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(#[\w-]+)?\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" {
				headings := strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(read(t, target)), ""), " ", "-")
				if !strings.Contains(headings, "#-"+link[2][1:]+"\n") {
					t.Errorf("%s: there is no %s%s", page, target, link[2])
				}
			}
		}
	}
}
