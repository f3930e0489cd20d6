//go:build unix

package main

import (
	"net/http/httptest"
	"os"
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

// The README's commands run as written: first in an app's folder, and then in an
// empty one, against a receiver that is running.
func TestReadmeCommands(t *testing.T) {
	t.Parallel()
	handler, err := receiver.New(receiver.Config{Secrets: []string{testSecret}})
	if err != nil {
		t.Fatal(err)
	}
	running := httptest.NewServer(handler)
	defer running.Close()
	// scripts/check-dist.sh runs the first block, which installs.
	all := blocks(t, "README.md", "sh")
	if len(all) < 4 {
		t.Fatalf("only %d blocks of commands were found", len(all))
	}
	a := newApp(t)
	a.run(0, all[1])

	a.dir, a.address = t.TempDir(), running.Listener.Addr().String()
	for line := range strings.Lines(strings.Join(all[2:], "")) {
		a.run(0, strings.Replace(line, "sursa-sim demo", "sursa-sim demo --pace instant", 1), "SURSA_WEBHOOK_SECRET="+testSecret)
	}
}

func TestTheManualListsEveryProbe(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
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
